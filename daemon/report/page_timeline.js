// The lanes and the hosts' memory, drawn on canvases over one axis of time.

const GUTTER = 58;
const MOST_ROWS = 6;
const REPORTING_DELAY_MS = 300;
const laneCount = [...hosts, ...batches].reduce((count, { lane }) => Math.max(count, lane + 1), 0);
const laneHeight = Math.max(Math.min(42, Math.floor(30000 / devicePixelRatio / laneCount), Math.max(20, Math.floor(560 / laneCount))), 2);
const marks = data.marks.filter(mark => mark.at >= 0);
const whole = { from: 0, to: Math.max(data.wallMs, 1) };
let shown = whole;
let colours = {};

// Hosts report in bursts, so a result arrives a little after its test has ended. Working back from the last,
// each test takes the first row in which it can have ended by then.
function layOut(batch) {
  const rows = [];
  for (const attempt of [...batch.attempts].reverse().sort((a, b) => b.end - a.end)) {
    const length = attempt.ms >= 0 ? attempt.ms : attempt.end - attempt.start;
    let row = rows.findIndex(free => free >= attempt.end - REPORTING_DELAY_MS);
    if (row < 0)
      row = rows.length < MOST_ROWS ? rows.push(attempt.end) - 1 : rows.indexOf(Math.max(...rows));
    const free = rows[row] >= attempt.end - REPORTING_DELAY_MS ? rows[row] : attempt.end;
    attempt.row = row;
    attempt.to = Math.max(Math.min(attempt.end, free), batch.start);
    attempt.from = Math.max(attempt.to - length, batch.start);
    rows[row] = attempt.from;
  }
  batch.rows = rows.length;
}

const plotWidth = () => $('axis').clientWidth - GUTTER;
let pixelsPerMs = 1;
const xOf = ms => GUTTER + (ms - shown.from) * pixelsPerMs;
const timeAt = x => shown.from + (x - GUTTER) / pixelsPerMs;

function prepare(canvas, height, width = canvas.clientWidth) {
  canvas.style.height = `${height}px`;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext('2d');
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = `11px ${getComputedStyle(document.body).fontFamily}`;
  pen.textBaseline = 'middle';
  return pen;
}

function clipToPlot(pen, height) {
  pen.beginPath();
  pen.rect(GUTTER, 0, plotWidth(), height);
  pen.clip();
}

// The least of 1, 2 or 5 times a power of ten that is at least `least`.
function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * [1, 2, 5, 10].find(factor => power * factor >= least);
}

function ticks() {
  const least = Math.max(90 / pixelsPerMs, 1);
  const step = least > 20000 ? 60000 * Math.max(roundStep(least / 60000), 0.5) : roundStep(least);
  const all = [];
  for (let ms = Math.ceil(shown.from / step) * step; ms <= shown.to; ms += step)
    all.push({ ms, label: step >= 30000 ? duration(ms).replace('0 ms', '0') : `${ms / 1000} s` });
  return all;
}

function drawGrid(pen, height) {
  pen.fillStyle = colours.line;
  for (const { ms } of ticks())
    pen.fillRect(Math.round(xOf(ms)), 0, 1, height);
}

function drawAxis() {
  const pen = prepare($('axis'), data.phases.length > 0 ? 42 : 22);
  pen.fillStyle = colours.faint;
  for (const { ms, label } of ticks()) {
    const half = pen.measureText(label).width / 2;
    pen.fillText(label, Math.min(xOf(ms) - half, GUTTER + plotWidth() - 2 * half), 11);
  }
  pen.fillText('phase', 0, 30);
  clipToPlot(pen, 42);
  for (const [phase, start, ms] of data.phases) {
    const [left, right] = [Math.max(xOf(start), GUTTER), xOf(start + ms)];
    pen.fillStyle = colours.host;
    pen.fillRect(left, 22, Math.max(right - left - 1, 0), 16);
    pen.fillStyle = colours.faint;
    if (pen.measureText(data.phaseNames[phase]).width + 10 < right - left)
      pen.fillText(data.phaseNames[phase], left + 5, 30);
  }
}

function drawMark(pen, kind, x, y) {
  const corners = { crash: [[0, -6], [6, 0], [0, 6], [-6, 0]], stall: [[0, -6], [6, 5], [-6, 5]] }[kind.split(' ')[0]];
  pen.beginPath();
  if (corners)
    corners.forEach(([dx, dy]) => pen.lineTo(x + dx, y + dy));
  else
    pen.arc(x, y, 5, 0, 2 * Math.PI);
  pen.closePath();
  pen.fillStyle = markColour(kind);
  pen.strokeStyle = colours.card;
  pen.lineWidth = 3;
  pen.stroke();
  pen.fill();
}

const markColour = kind =>
  ({ crash: colours.failed, outage: colours.failed, restart: colours.accent, stop: colours.text })[kind] ?? colours.flaky;
const markY = mark => mark.lane >= 0 ? mark.lane * laneHeight + laneHeight / 2 : 7;
const isSecondTry = ({ purpose }) => purpose === 'retry' || purpose === 'resume' || purpose.startsWith('after-');

function drawHost(pen, host) {
  const [x, y] = [xOf(host.start), host.lane * laneHeight + 3];
  const [width, height] = [Math.max(xOf(host.end) - x - 1, 1), laneHeight - 6];
  pen.fillStyle = colours.host;
  pen.fillRect(x, y, width, height);
  pen.fillStyle = colours.starting;
  pen.fillRect(x, y, Math.min(Math.max(host.startMs, 0) * pixelsPerMs, width), height);
  if (isSecondTry(host)) {
    pen.strokeStyle = colours.accent;
    pen.lineWidth = 1.5;
    pen.strokeRect(x + 0.5, y, Math.max(width - 1, 1), height);
  }
}

function boxOf(attempt) {
  const height = Math.max(laneHeight - 12, 1) / attempt.batch.rows;
  return { x: xOf(attempt.from), y: attempt.batch.lane * laneHeight + 6 + attempt.row * height,
           width: (attempt.to - attempt.from) * pixelsPerMs, height };
}

function drawLabel(pen, name, { x, y, width, height }) {
  const left = Math.max(x, GUTTER) + 5;
  const label = name.split('(')[0].split('.').pop();
  if (height >= 13 && pen.measureText(label).width <= x + width - left - 5) {
    pen.fillStyle = colours['on-colour'];
    pen.fillText(label, left, y + height / 2);
  }
}

// Many tests may share a pixel. It is drawn once for those that passed, and trouble is drawn last and wider.
function drawAttempts(pen, batch, trouble) {
  const drawnAt = [];
  for (const attempt of batch.attempts) {
    const tone = toneOf(attempt);
    if ((tone !== 'passed' && tone !== 'skipped') !== trouble || attempt.to < shown.from || attempt.from > shown.to)
      continue;
    const box = boxOf(attempt);
    if (box.width < 1 && !trouble && drawnAt[attempt.row] === Math.floor(box.x))
      continue;
    drawnAt[attempt.row] = Math.floor(box.x);
    const width = box.width > 4 ? box.width - 1 : Math.max(Math.ceil(box.width), trouble ? 3 : 1);
    pen.fillStyle = colours[tone];
    pen.fillRect(box.width > 4 ? box.x : Math.floor(box.x), box.y, width, box.height - (batch.rows > 1 ? 0.5 : 0));
    if (box.width > 36)
      drawLabel(pen, attempt.test.name, box);
  }
}

function drawLanes() {
  const height = laneCount * laneHeight;
  const pen = prepare($('lanes'), height);
  const inView = ({ start, end }) => end >= shown.from && start <= shown.to;
  pen.fillStyle = colours.faint;
  for (let lane = 0; lane < laneCount; lane++)
    pen.fillText(`lane ${lane}`, 0, (lane + 0.5) * laneHeight);
  clipToPlot(pen, height);
  drawGrid(pen, height);
  hosts.filter(inView).forEach(host => drawHost(pen, host));
  for (const trouble of [false, true])
    batches.filter(inView).forEach(batch => drawAttempts(pen, batch, trouble));
  for (const mark of marks) {
    const x = Math.min(xOf(mark.at), mark.at <= shown.to ? GUTTER + plotWidth() - 6 : Infinity);
    pen.fillStyle = markColour(mark.kind);
    if (mark.lane < 0)
      pen.fillRect(x - 0.75, 0, 1.5, height);
    drawMark(pen, mark.kind, x, markY(mark));
  }
}

const MEMORY_HEIGHT = 120;
const memoryStep = roundStep(Math.max(data.peakBytes, 1e6) / 3);
const memoryTop = memoryStep * Math.ceil(Math.max(data.peakBytes, 1) / memoryStep);
const memoryY = bytes => MEMORY_HEIGHT - 6 - (MEMORY_HEIGHT - 26) * bytes / memoryTop;

function drawHostMemory(pen, { samples, start, end }) {
  pen.beginPath();
  pen.moveTo(xOf(start), memoryY(0));
  samples.forEach(({ at, bytes }) => pen.lineTo(xOf(at), memoryY(bytes)));
  pen.lineTo(xOf(end), memoryY(samples.at(-1).bytes));
  pen.globalAlpha = 0.9;
  pen.stroke();
  pen.lineTo(xOf(end), memoryY(0));
  pen.globalAlpha = 0.08;
  pen.fill();
}

function drawMemory() {
  const pen = prepare($('memory'), MEMORY_HEIGHT);
  for (let bytes = 0; bytes <= memoryTop; bytes += memoryStep) {
    pen.fillStyle = colours.faint;
    pen.fillText(bytes > 0 ? size(bytes) : 'memory', 0, memoryY(bytes));
    pen.fillStyle = colours.line;
    pen.fillRect(GUTTER, Math.round(memoryY(bytes)), plotWidth(), 1);
  }
  clipToPlot(pen, MEMORY_HEIGHT);
  drawGrid(pen, MEMORY_HEIGHT - 6);
  pen.strokeStyle = pen.fillStyle = colours.accent;
  pen.lineWidth = 1.5;
  hosts.filter(host => host.samples.length > 0).forEach(host => drawHostMemory(pen, host));
}

function drawLegend() {
  const entry = (name, draw) => {
    const canvas = element('canvas');
    draw(prepare(canvas, 14, 14));
    return element('span', '', canvas, name);
  };
  const swatch = (name, colour) => entry(name, pen => {
    pen.fillStyle = pen.strokeStyle = colours[colour];
    pen.lineWidth = 1.5;
    pen[colour === 'accent' ? 'strokeRect' : 'fillRect'](1, 2, 12, 10);
  });
  const tones = { passed: 'passed', flaky: 'passed on retry', failed: 'failed', indeterminate: 'result lost',
                  'not-run': 'interrupted or in flight', skipped: 'skipped' };
  $('legend').replaceChildren(
    swatch('host connecting', 'starting'), swatch('host', 'host'),
    hosts.some(isSecondTry) ? swatch('retry or rerun', 'accent') : '',
    ...Object.entries(tones).filter(([tone]) => usedTones.has(tone)).map(([tone, name]) => swatch(name, tone)),
    ...[...new Set(marks.map(mark => mark.kind))].map(kind => entry(kind, pen => drawMark(pen, kind, 7, 7))));
}

const usedTones = new Set(batches.flatMap(batch => [...new Set(batch.attempts.map(toneOf))]));

function draw() {
  const style = getComputedStyle(document.documentElement);
  const names = ['card', 'line', 'text', 'faint', 'accent', 'host', 'starting', 'on-colour', ...data.verdicts.filter(Boolean)];
  colours = Object.fromEntries(names.map(name => [name, style.getPropertyValue(`--${name}`)]));
  pixelsPerMs = plotWidth() / (shown.to - shown.from);
  drawAxis();
  drawLanes();
  if (data.samples.length > 0)
    drawMemory();
  drawLegend();
  $('reset').hidden = shown === whole;
}

function attemptAt(x, y) {
  const lane = Math.floor(y / laneHeight);
  const slack = 3 / pixelsPerMs;
  const ms = timeAt(x);
  const near = batches.filter(batch => batch.lane === lane && batch.start <= ms + slack && batch.end >= ms - slack)
    .flatMap(batch => batch.attempts.filter(attempt => attempt.from <= ms + slack && attempt.to >= ms - slack))
    .filter(attempt => y >= boxOf(attempt).y && y <= boxOf(attempt).y + boxOf(attempt).height);
  return near.find(attempt => attempt.error) ?? near.find(({ from, to }) => from <= ms && to >= ms) ?? near[0];
}

function describeLanesAt(x, y) {
  const mark = marks.find(each => Math.abs(xOf(each.at) - x) < 8 && Math.abs(markY(each) - y) < 8);
  if (mark)
    return [`${mark.kind} at ${duration(mark.at)}`, mark.text];
  const attempt = attemptAt(x, y);
  if (attempt)
    return [attempt.test.name, `${attempt.outcome} ${duration(attempt.ms)} · ${placeOf(attempt.batch)}`,
            attempt.error?.split('\n')[0].slice(0, 200)];
  const host = hosts.find(({ lane, start, end }) =>
    lane === Math.floor(y / laneHeight) && start <= timeAt(x) && end >= timeAt(x));
  return host && [`Host, alive for ${duration(host.end - host.start)}`, placeOf(host),
                  host.startMs >= 0 && `connected in ${duration(host.startMs)}`, host.peak > 0 && `peak ${size(host.peak)}`];
}

function describeMemoryAt(x) {
  const ms = timeAt(x);
  const alive = hosts.filter(({ start, end, samples }) => start <= ms && end >= ms && samples.length > 0)
    .map(host => ({ host, bytes: (host.samples.findLast(({ at }) => at <= ms) ?? host.samples[0]).bytes }))
    .sort((a, b) => b.bytes - a.bytes);
  return alive.length > 0 && [`${size(alive.reduce((sum, { bytes }) => sum + bytes, 0))} at ${duration(ms)}`,
                              ...alive.slice(0, 8).map(({ host, bytes }) => `${size(bytes)} · ${placeOf(host)}`)];
}

function showTip(event, lines) {
  const tip = $('tip');
  tip.hidden = !lines;
  if (!lines)
    return;
  tip.replaceChildren(...lines.filter(Boolean).map((line, index) => element(index === 0 ? 'b' : 'small', '', line)));
  tip.style.left = `${Math.max(Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 24), 0)}px`;
  tip.style.top = `${Math.min(event.clientY + 16, innerHeight - tip.offsetHeight - 4)}px`;
}

function zoom(range) {
  shown = range;
  draw();
}

function listen(canvas, describe) {
  const inPlot = x => Math.max(GUTTER, Math.min(x, GUTTER + plotWidth()));
  let dragFrom = null;
  const endDrag = () => {
    dragFrom = null;
    $('selection').hidden = $('tip').hidden = true;
  };
  canvas.onpointerdown = event => {
    dragFrom = inPlot(event.offsetX);
    canvas.setPointerCapture(event.pointerId);
  };
  canvas.onpointermove = event => {
    showTip(event, dragFrom === null && event.offsetX >= GUTTER && describe(event.offsetX, event.offsetY));
    $('selection').hidden = dragFrom === null;
    $('selection').style.left = `${$('axis').offsetLeft + Math.min(dragFrom, inPlot(event.offsetX))}px`;
    $('selection').style.width = `${Math.abs(dragFrom - inPlot(event.offsetX))}px`;
  };
  canvas.onpointerup = event => {
    const [left, right] = [dragFrom ?? event.offsetX, inPlot(event.offsetX)].sort((a, b) => a - b);
    const attempt = canvas === $('lanes') && attemptAt(event.offsetX, event.offsetY);
    endDrag();
    if (right - left > 5)
      zoom({ from: timeAt(left), to: Math.max(timeAt(right), timeAt(left) + 2) });
    else if (attempt)
      openTest(attempt.test);
  };
  canvas.onpointercancel = endDrag;
  canvas.onpointerleave = () => { $('tip').hidden = true; };
}

if (laneCount > 0) {
  batches.forEach(layOut);
  $('timeline').hidden = false;
  $('memory').hidden = data.samples.length === 0;
  $('reset').onclick = () => zoom(whole);
  listen($('lanes'), describeLanesAt);
  listen($('memory'), describeMemoryAt);
  addEventListener('resize', draw);
  addEventListener('themechange', draw);
  draw();
}
