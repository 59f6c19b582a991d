// The CQL console. A snapshot answers once, and a continuous select streams until it is stopped.

import { csvAddress, execute, request } from '../lib/api.js';
import { h, patch } from '../lib/dom.js';
import { followSparingly } from '../lib/events.js';
import { count, counted, sentence } from '../lib/format.js';
import { maxShownRows } from '../lib/limits.js';
import { drafts } from '../lib/saved.js';
import { server } from '../lib/server.js';
import { badge, button, card, code, empty, notice, waiting } from '../ui/parts.js';
import { cqlNames, quoteName } from './completion.js';
import { Editor } from './editor.js';
import { cqlSyntax } from './highlight.js';
import { resultView } from './output.js';
import { throttled } from './results.js';
import { NewestRows } from './rows.js';

const examples = [
  ['Top receivers', 'select daddr, sum(nbytes) as bytes\nfrom Flows [range 5 minutes]\ngroup by daddr order by bytes desc limit 10'],
  ['Traffic, live', 'select wtime(*) as at, count(*) as flows, sum(nbytes) as bytes\nfrom Flows [range 5 seconds slide 1 second]'],
  ['The server’s log', 'select * from Sys [rows 50]'],
];

/** Returns a select of a table's newest rows, for the user to edit and run. */
export const selectFrom = ({ name, persistent }) => `select * from ${quoteName(name)} ${persistent ? 'limit 100' : '[rows 100]'}`;

export function cqlConsole(page) {
  const [controls, list] = [h('div', { class: 'toolbar' }), h('ul', { class: 'table-list' })];
  const output = resultView();
  let tables = [];
  let running = null; // {text, stop, streams}
  const editor = new Editor({
    label: 'CQL statement',
    syntax: cqlSyntax,
    text: drafts.get('console') ?? examples[0][1],
    names: (statement, before) => cqlNames(tables, statement, before),
    onEdit: () => drafts.set('console', editor.text),
    onRun: () => run(editor.text),
  });

  function drawControls() {
    patch(controls,
      button('Run', () => run(editor.text), { kind: 'primary' }),
      running && button('Stop', () => running.stop.abort()),
      h('kbd', { class: 'wide' }, 'Ctrl+Enter'),
      h('div', { class: 'examples' }, examples.map(([title, text]) => button(title, () => {
        editor.replace(text);
        run(text);
      }, { kind: 'plain' }))));
  }

  /** Runs the editor's statement, or a table's select, which leaves the editor alone and is named above its rows. */
  async function run(text) {
    if (running?.text === text && !running.streams) return; // an impatient second Run must not write twice
    running?.stop.abort();
    const mine = running = { text, stop: new AbortController() };
    const signal = AbortSignal.any([mine.stop.signal, page.signal]);
    const typed = text === editor.text;
    let hasRows = false;
    function show(view) {
      hasRows = Boolean(view.rows);
      if (running === mine) output.show({ ...view, notes: [!typed && origin(text), view.notes] });
    }
    editor.showError(null);
    show({ notes: waiting('Running…') });
    drawControls();
    try {
      await answer({ cql: text }, signal, show).catch(error => {
        if (error.code !== 'continuous') throw error;
        mine.streams = true;
        return stream(text, signal, show);
      });
    } catch (error) {
      if (signal.aborted) {
        show({ notes: empty('console', 'Stopped', 'A statement that changes things may have finished all the same.') });
      } else {
        if (!hasRows) show({ notes: empty('bad', 'No result', 'The statement failed. The reason is under the editor.') });
        editor.showError(editor.text === text ? error : new Error(error.message));
        editor.goToError();
      }
    }
    if (running === mine) running = null;
    drawControls();
  }

  const origin = text => h('p', { class: 'origin' }, code(text), button('Edit', () => editor.replace(text), { kind: 'plain' }));

  page.every(5, async () => {
    ({ tables } = await request('GET', 'tables'));
    patch(list, tableItems(tables, table => run(selectFrom(table))));
  });

  // A link fills the editor in, and never runs it. It leaves the address, so that a reload keeps later edits.
  const linked = page.options.get('cql');
  page.remember({ cql: null });
  if (linked !== null) queueMicrotask(() => editor.replace(linked)); // once the editor is in the document

  drawControls();
  output.show({ notes: empty('console', 'Run a statement', 'A select with a SLIDE or ISTREAM keeps running, and its rows appear here as they come.') });
  return h('div', { class: 'columns console' },
    h('div', { class: 'stack' }, h('section', { class: 'card' }, editor.element, controls), output.element),
    card('Tables', h('span', { class: 'quiet' }, 'Rows'), list));
}

async function answer(statement, signal, show) {
  const began = performance.now();
  const result = await execute(statement, signal);
  const took = h('span', { class: 'quiet' }, ` in ${count(performance.now() - began)} ms`);
  const warnings = result.warnings?.map(warning => notice('warn', 'Warning.', sentence(warning)));
  const { rows, cut, changed } = result;
  if (!rows) {
    show({ heading: [changed ? `Changed ${counted(changed, 'row')}` : 'Done', took], notes: warnings });
    return;
  }
  const total = `${cut ? 'more than ' : ''}${counted(rows.length, 'row')}`;
  show({
    heading: [cut || rows.length > maxShownRows ? `The first ${count(Math.min(rows.length, maxShownRows))} of ${total}` : total, took],
    notes: [warnings, cut && notice('warn', `The page read only ${counted(rows.length, 'row')}.`,
      h('a', { href: csvAddress(statement), download: 'result.csv' }, 'Run it again into a file'), ' to get them all.')],
    schema: result,
    rows,
  });
}

async function stream(text, signal, show) {
  const newest = new NewestRows(text);
  let schema, state, breaks = 0;
  function extent() {
    if (newest.latestLength > maxShownRows) return `, the first ${maxShownRows} of the newest ${count(newest.latestLength)} shown`;
    return newest.total > maxShownRows ? `, the newest ${maxShownRows} shown` : ', newest first';
  }
  const draw = () => schema && show({
    heading: [counted(newest.total, 'row'), h('span', { class: 'quiet' }, extent())],
    state: badge(...state),
    notes: breaks > 0 && notice('warn', 'The stream was interrupted.', 'The select started afresh, so there is a gap in its rows.'),
    schema, rows: newest.rows, key: newest.numberOf, streamed: true,
  });
  const drawSoon = throttled(draw, signal);
  function become(tone, name) {
    state = [tone, name];
    draw();
  }

  await followSparingly([['query', JSON.stringify({ cql: text })]], signal, {
    start(event) {
      if (schema) breaks++;
      schema = event;
      become('good', 'Streaming');
    },
    rows({ rows }) {
      newest.add(rows, schema.columns);
      drawSoon();
    },
    broken: () => become('warn', 'Reconnecting'),
  }).catch(error => {
    become('bad', 'Failed');
    throw error;
  });
  if (!schema) signal.throwIfAborted();
  become('', 'Stopped');
}

function tableItems(tables, choose) {
  const held = new Map(server.status.tables.map(({ name, rows }) => [name, rows]));
  return tables.map(table => h('li', { 'data-key': table.name },
    h('button', { type: 'button', title: table.columns.map(({ name, type }) => `${name} ${type}`).join('\n'), onclick: () => choose(table) },
      h('span', {}, table.name), h('span', { class: 'quiet' }, count(held.get(table.name) ?? 0)))));
}
