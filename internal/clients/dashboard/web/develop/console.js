// The CQL console. A snapshot answers once, and a continuous select streams until it is stopped.

import { csvAddress, execute, request } from '../lib/api.js';
import { h, patch } from '../lib/dom.js';
import { follow } from '../lib/events.js';
import { count, counted, sentence } from '../lib/format.js';
import { maxShownRows } from '../lib/limits.js';
import { drafts } from '../lib/saved.js';
import { server } from '../lib/server.js';
import { icon } from '../ui/icons.js';
import { badge, button, card, empty, notice } from '../ui/parts.js';
import { Editor } from './editor.js';
import { cqlSyntax } from './highlight.js';
import { resultTable, throttled } from './results.js';

const examples = [
  ['Top receivers', 'select daddr, sum(nbytes) as bytes\nfrom Flows [range 5 minutes]\ngroup by daddr order by bytes desc limit 10'],
  ['Traffic, live', 'select wtime(*) as at, count(*) as flows, sum(nbytes) as bytes\nfrom Flows [range 5 seconds slide 1 second]'],
  ['The server’s log', 'select * from Sys [rows 50]'],
];

/** Returns a select of a table's newest rows, for the user to edit and run. */
export function selectFrom({ name, persistent }) {
  const quoted = /^[a-z_]\w*$/i.test(name) && !cqlSyntax.keywords.has(name.toLowerCase()) ? name : `\`${name.replaceAll('`', '``')}\``;
  return `select * from ${quoted} ${persistent ? 'limit 100' : '[rows 100]'}`;
}

export function cqlConsole(page) {
  const controls = h('div', { class: 'toolbar' });
  const output = h('section', { class: 'card', id: 'output' },
    empty('console', 'Run a statement', 'A select with a SLIDE or ISTREAM keeps running, and its rows appear here as they come.'));
  const editor = new Editor({
    label: 'CQL statement',
    syntax: cqlSyntax,
    text: page.options.get('cql') ?? drafts.get('console') ?? examples[0][1], // a link fills it in, and never runs it
    onEdit: () => drafts.set('console', editor.text),
    onRun: () => run(editor.text),
  });
  let running = null;

  function drawControls() {
    patch(controls,
      button('Run', () => run(editor.text), { kind: 'primary' }),
      running && button('Stop', () => running.abort()),
      h('kbd', { class: 'wide' }, 'Ctrl+Enter'),
      h('div', { class: 'examples' }, examples.map(([title, text]) => button(title, () => tryOut(text), { kind: 'plain' }))));
  }

  function tryOut(text) {
    editor.text = text;
    run(text);
  }

  async function run(text) {
    running?.abort();
    const mine = running = new AbortController();
    const signal = AbortSignal.any([mine.signal, page.signal]);
    const show = (...content) => running === mine && patch(output, content);
    drafts.set('console', text);
    editor.showError(null);
    drawControls();
    try {
      await answer({ cql: text }, signal, show).catch(error => {
        if (error.code !== 'continuous') throw error;
        return stream({ cql: text }, signal, show);
      });
    } catch (error) {
      if (signal.aborted) {
        show(empty('console', 'Stopped', 'A statement that changes things may have finished all the same.'));
      } else {
        show(empty('bad', 'No result', 'The statement failed. The reason is under the editor.'));
        editor.showError(editor.text === text ? error : new Error(error.message));
        editor.goToError();
      }
    }
    if (running === mine) running = null;
    drawControls();
  }

  drawControls();
  return h('div', { class: 'columns console' },
    h('div', { class: 'stack' }, h('section', { class: 'card' }, editor.element, controls), output),
    tableList(page, table => tryOut(selectFrom(table))));
}

const heading = (...content) => h('header', {}, content);

async function answer(statement, signal, show) {
  const began = performance.now();
  const result = await execute(statement, signal);
  const took = h('span', { class: 'quiet' }, ` in ${count(performance.now() - began)} ms`);
  const warnings = result.warnings?.map(warning => notice('warn', 'Warning.', sentence(warning)));
  if (!result.rows) {
    show(heading(h('h2', { role: 'status' }, result.changed ? `Changed ${counted(result.changed, 'row')}` : 'Done', took)), warnings);
    return;
  }
  const { rows, cut } = result;
  const total = `${cut ? 'more than ' : ''}${counted(rows.length, 'row')}`;
  show(
    heading(
      h('h2', { role: 'status' }, cut || rows.length > maxShownRows ? `The first ${count(Math.min(rows.length, maxShownRows))} of ${total}` : total, took),
      h('a', { class: 'button plain', href: csvAddress(statement), download: 'result.csv' }, icon('download'), 'CSV')),
    warnings,
    resultTable(result, rows.slice(0, maxShownRows)));
}

async function stream(statement, signal, show) {
  let schema, state, newest = [], total = 0, breaks = 0;
  const numbers = new WeakMap();
  const draw = () => schema && show(
    heading(h('h2', {}, counted(total, 'row'), h('span', { class: 'quiet' }, total > maxShownRows ? `, the newest ${maxShownRows} shown` : ', newest first')), badge(...state)),
    breaks > 0 && notice('warn', 'The stream was interrupted.', 'The select started afresh, so there is a gap in its rows.'),
    resultTable(schema, newest, row => numbers.get(row)));
  const drawSoon = throttled(draw, signal);

  await follow([['query', JSON.stringify(statement)]], signal, {
    start(event) {
      if (schema) breaks++;
      [schema, state] = [event, ['good', 'Streaming']];
      draw();
    },
    rows({ rows }) {
      // A slide's rows stay in their own order.
      const kept = rows.slice(-maxShownRows);
      kept.forEach((row, i) => numbers.set(row, total + i));
      newest = [...kept, ...newest].slice(0, maxShownRows);
      total += rows.length;
      drawSoon();
    },
    broken() {
      state = ['warn', 'Reconnecting'];
      draw();
    },
  }).finally(() => {
    state = ['', 'Stopped'];
    draw();
  });
}

function tableList(page, choose) {
  const list = h('ul', { class: 'table-list' });
  page.every(5, async () => {
    const { tables } = await request('GET', 'tables');
    const held = new Map(server.status.tables.map(({ name, rows }) => [name, rows]));
    patch(list, tables.map(table => h('li', { 'data-key': table.name },
      h('button', { type: 'button', title: table.columns.map(({ name, type }) => `${name} ${type}`).join('\n'), onclick: () => choose(table) },
        h('span', {}, table.name), h('span', { class: 'quiet' }, count(held.get(table.name) ?? 0))))));
  });
  return card('Tables', h('span', { class: 'quiet' }, 'Rows'), list);
}
