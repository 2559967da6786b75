// The failures and the list of tests. Both add rows a page at a time, and build a row's body when it opens.

const MOST_ATTEMPTS_SHOWN = 50;

function attemptBlock(attempt, index, attempts) {
  const before = attempts[index - 1];
  const same = attempt.error && before?.error === attempt.error && before.output === attempt.output;
  const quiet = same || attempt.outcome === 'interrupted';
  const notes = [duration(attempt.ms), placeOf(attempt.batch), attempt.superseded && 'retried by the framework',
                 same ? 'the same error' : quiet && attempt.error?.split('\n')[0]];
  return element('div', `attempt ${attempt.outcome === 'passed' ? 'passed' : toneOf(attempt)}`,
    `Attempt ${attempt.test.attempts.indexOf(attempt) + 1} `, element('b', '', attempt.outcome), ' ',
    element('small', '', notes.filter(Boolean).join(' · ')),
    attempt.error && !quiet && element('pre', '', attempt.error),
    attempt.output && !quiet && element('pre', '', element('small', '', 'Output\n'), attempt.output));
}

const exclusionNames = {
  'file-filter': "Excluded by the settings file's filter.", filter: 'Excluded by --filter.',
  explicit: 'Excluded because it is explicit.', 'not-failed': 'Excluded because it did not fail last time.',
  shard: 'In another shard.',
};

function testBody({ attempts, extra, verdict }) {
  const troubled = attempts.filter(attempt => attempt.outcome !== 'passed');
  const worth = attempts.length > MOST_ATTEMPTS_SHOWN && troubled.length > 0 ? troubled : attempts;
  const shown = worth.slice(0, MOST_ATTEMPTS_SHOWN);
  const reason = verdict === 'excluded' ? exclusionNames[extra.reason] : extra.reason;
  const note = text => text && element('div', '', element('small', '', text));
  return element('div', 'body',
    note(extra.file && `${extra.file}${extra.line ? `:${extra.line}` : ''}`),
    ...shown.map(attemptBlock),
    note(shown.length < attempts.length && `${plural(attempts.length - shown.length, 'more attempt')} in report.json`),
    note(reason || (attempts.length === 0 && 'It was never started.')));
}

function disclosure(className, heading, makeBody, open) {
  const row = element('details', className, element('summary', '', ...heading));
  const fill = () => row.children.length === 1 && row.append(makeBody());
  row.ontoggle = fill;
  if (open) {
    row.open = true;
    fill();
  }
  return row;
}

function testRow(test, className, open) {
  const notes = [test.extra.quarantined && 'quarantined', test.attempts.length > 1 && plural(test.attempts.length, 'attempt')];
  return disclosure(`${className} ${test.verdict}`,
    [element('span', 'badge', test.verdict.replace('-', ' ')), element('span', 'name', test.name),
     element('small', '', notes.filter(Boolean).join(' · ')), element('small', '', duration(test.ms))],
    () => testBody(test), open);
}

function paginate(list, button, items, pageSize, makeRow) {
  const addPage = () => {
    const from = list.children.length;
    list.append(...items.slice(from, from + pageSize).map((item, index) => makeRow(item, from + index)));
    const left = items.length - list.children.length;
    button.hidden = left === 0;
    button.textContent = `Show ${number(Math.min(left, pageSize))} more of ${number(left)}`;
  };
  list.replaceChildren();
  button.onclick = addPage;
  addPage();
}

const collator = new Intl.Collator('en', { numeric: true });
const orders = {
  verdict: (a, b) => b.rank - a.rank,
  time: (a, b) => b.ms - a.ms,
  name: (a, b) => collator.compare(a.name, b.name),
};

function showFailures() {
  const troubled = tests.filter(test => test.extra.trouble).sort(orders.verdict);
  const incidents = data.marks.filter(mark => mark.detail);
  paginate($('failure-list'), $('more-failures'), troubled, 20, (test, index) => testRow(test, 'card', index < 5));
  $('incident-list').append(...incidents.slice(0, 200).map(mark =>
    disclosure(`card ${mark.kind === 'warning' ? 'warning' : 'error'}`,
      [element('span', 'badge', mark.kind), element('span', 'name', mark.text)],
      () => element('div', 'body', element('pre', '', mark.detail)), troubled.length === 0)));
  $('failures').hidden = troubled.length + incidents.length === 0;
}

function listTests(found) {
  const all = `${number(tests.length)} discovered`;
  $('matches').textContent = found.length === tests.length ? all : `${number(found.length)} of ${all}`;
  paginate($('test-list'), $('more-tests'), found, 50, test => testRow(test, '', found.length === 1));
}

function searchTests() {
  const words = $('search').value.toLowerCase().split(/\s+/).filter(Boolean);
  const verdict = $('verdict').value;
  const matches = test => {
    test.text ??= [test.name, ...test.attempts.map(attempt => attempt.error ?? '')].join('\n').toLowerCase();
    return words.every(word => test.text.includes(word));
  };
  listTests(tests.filter(test => (!verdict || test.verdict === verdict) && (words.length === 0 || matches(test)))
                 .sort(orders[$('order').value]));
}

function openTest(test) {
  $('search').value = test.name;
  $('verdict').value = '';
  listTests([test]);
  $('tests').scrollIntoView();
}

function showTests() {
  const counts = new Map([...data.verdicts.filter(Boolean).reverse(), 'excluded'].map(verdict => [verdict, 0]));
  for (const test of tests)
    counts.set(test.verdict, counts.get(test.verdict) + 1);
  $('verdict').append(new Option('Any verdict', ''),
    ...[...counts].map(([verdict, count]) => new Option(`${verdict.replace('-', ' ')} (${number(count)})`, verdict)));
  $('search').oninput = $('verdict').onchange = $('order').onchange = searchTests;
  for (const tile of document.querySelectorAll('.count')) {
    tile.onclick = () => {
      $('search').value = '';
      $('verdict').value = tile.dataset.verdict;
      searchTests();
    };
  }
  searchTests();
  $('tests').hidden = tests.length === 0;
}

showFailures();
showTests();
