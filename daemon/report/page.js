// The data, the helpers that the other scripts share, the theme, and where the time went.
// Text from a test reaches the page only through textContent. A negative figure was not measured.
'use strict';

const $ = id => document.getElementById(id);
const data = JSON.parse($('data').textContent);

const batches = data.batches.map(([lane, pid, purpose, pass, start, end]) =>
  ({ lane, pid, purpose: data.purposes[purpose], pass: data.passKinds[pass], start, end, attempts: [] }));
const hosts = data.hosts.map(([lane, pid, purpose, start, end, startMs, peak]) =>
  ({ lane, pid, purpose: data.purposes[purpose], start, end, startMs, peak, samples: [] }));
for (const [host, at, bytes] of data.samples)
  hosts[host].samples.push({ at, bytes });
const NOTHING = {};
const tests = data.tests.map(([name, rank, extra = NOTHING]) =>
  ({ name, rank, verdict: data.verdicts[rank] ?? 'excluded', extra, ms: -1, attempts: [] }));
data.attempts.forEach(([test, batch, outcome, start, end, ms, error, output, superseded]) => {
  const attempt = { test: tests[test], batch: batches[batch], outcome: data.outcomes[outcome] ?? 'in flight',
                    start, end, ms, error, output, superseded, row: 0, from: start, to: end };
  attempt.test.attempts.push(attempt);
  attempt.batch.attempts.push(attempt);
  if (ms >= 0)
    attempt.test.ms = Math.max(attempt.test.ms, 0) + ms;
});

// Control characters would be invisible, so they are shown as their pictures.
const visible = text =>
  text.replace(/[\0-\b\v\f\x0e-\x1f]/g, character => String.fromCharCode(0x2400 + character.charCodeAt(0)));

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className)
    node.className = className;
  node.append(...children.filter(Boolean).map(child => typeof child === 'string' ? visible(child) : child));
  return node;
}

const number = count => count.toLocaleString('en');
const plural = (count, noun) => `${number(count)} ${noun}${count === 1 ? '' : 's'}`;

function duration(ms) {
  const pad = value => String(value).padStart(2, '0');
  const seconds = Math.round(ms / 1000);
  if (ms < 0) return '';
  if (ms < 999.5) return `${ms < 10 ? +ms.toFixed(1) : Math.round(ms)} ms`;
  if (ms < 59950) return `${(ms / 1000).toFixed(1)} s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m ${pad(seconds % 60)}s`;
  return `${Math.floor(seconds / 3600)}h ${pad(Math.floor(seconds / 60) % 60)}m`;
}

function size(bytes) {
  const unit = Math.min(Math.floor(Math.log10(Math.max(bytes, 1) / 0.9995) / 3), 4);
  const amount = bytes / 1000 ** unit;
  return `${+amount.toFixed(amount < 10 ? 1 : 0)} ${['B', 'kB', 'MB', 'GB', 'TB'][unit]}`;
}

// The verdict whose colour an attempt takes.
function toneOf(attempt) {
  switch (attempt.outcome) {
  case 'passed': return attempt.test.verdict === 'flaky' ? 'flaky' : 'passed';
  case 'skipped': return 'skipped';
  case 'interrupted': case 'in flight': return 'not-run';
  case 'missing': case 'crashed': return 'indeterminate';
  default: return 'failed';
  }
}

const purposeNames = {
  retry: 'retry', resume: 'resumed', 'after-crash': 'after a crash', 'after-stall': 'after a stall',
  'after-silence': 'after silence', isolated: 'isolated', exclusive: 'exclusive', discovery: 'discovery',
  standby: 'standby',
};

function placeOf({ lane, pid, purpose, pass }) {
  return [`lane ${lane}`, pid > 0 && `pid ${pid}`, purposeNames[purpose], pass && pass !== 'main' && `${pass} pass`]
    .filter(Boolean).join(' · ');
}

function setUpTheme() {
  const system = matchMedia('(prefers-color-scheme: dark)');
  const set = dark => {
    document.documentElement.classList.toggle('dark', dark);
    dispatchEvent(new Event('themechange'));
  };
  set(system.matches);
  system.onchange = () => set(system.matches);
  $('theme').onclick = () => set(!document.documentElement.classList.contains('dark'));
  $('theme').hidden = false;
}

function ranking(title, rows, format, share) {
  const row = ([id, value]) => {
    const link = element('a', '', tests[id].name);
    link.href = '#tests';
    link.title = tests[id].name;
    link.onclick = () => openTest(tests[id]);
    const bar = element('i');
    bar.style.width = `${100 * value / rows[0][1]}%`;
    return element('div', 'rank', link, bar, element('span', '', format(value)), element('small', '', share(value)));
  };
  return rows.length > 0 ? element('div', '', element('h3', '', title), ...rows.map(row)) : '';
}

function showTime() {
  const figure = (known, name, value, note) =>
    known ? element('div', '', element('small', '', name), element('b', '', value), element('small', '', note)) : '';
  $('figures').append(
    figure(true, 'Test time', duration(data.testMs), `in ${duration(data.ownMs)} of wall clock`),
    figure(data.efficiency >= 0, 'Speed-up', `${data.efficiency.toFixed(data.efficiency < 0.1 ? 2 : 1)}×`, `on ${plural(data.lanes, 'lane')}`),
    figure(data.floorMs >= 1, 'Ceiling', `${data.ceiling.toFixed(1)}×`, `largest group ${duration(data.floorMs)}`),
    figure(data.startMs >= 0, 'Host start-up', duration(data.startMs), `in all, for ${plural(batches.length, 'host')}`),
    figure(data.retries > 0, 'Retries', duration(data.retryMs), `${number(data.retries)} performed`),
    figure(data.peakBytes > 0, 'Peak memory', size(data.peakBytes), `in one host; ${size(data.peakTotalBytes)} in all`));
  $('rankings').append(
    ranking('Slowest tests, and their share of the wall clock', data.slowest.filter(([, ms]) => ms >= 1), duration,
            ms => data.ownMs > 0 ? `${Math.round(100 * ms / data.ownMs)}%` : ''),
    ranking('Memory growth while one test had a host to itself', data.growths, size, () => ''));
  $('time').hidden = data.testMs < 0;
}

setUpTheme();
showTime();
for (const count of document.querySelectorAll('.count b'))
  count.textContent = number(+count.textContent);
