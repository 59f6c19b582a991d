// Shows rows as the server sent them.

import { h } from '../lib/dom.js';
import { count } from '../lib/format.js';
import { maxShownLength } from '../lib/limits.js';
import { table } from '../ui/parts.js';

export function showValue(value) {
  if (value === null) return h('span', { class: 'quiet' }, 'NULL');
  const text = typeof value === 'object' ? JSON.stringify(value) : String(value);
  if (text.length <= maxShownLength) return text;
  return [text.slice(0, maxShownLength), h('span', { class: 'quiet' }, `… and ${count(text.length - maxShownLength)} more characters`)];
}

/** A table that scrolls in both directions, by keyboard too. */
export function scrollingTable(label, columns, rows, key) {
  return h('div', { class: 'results', tabindex: 0, role: 'region', 'aria-label': label }, table(columns, rows, key));
}

export function resultTable({ columns, types }, rows, key) {
  return scrollingTable('Result', columns.map((name, i) => ({
    title: [name, h('small', {}, types[i])],
    class: ['integer', 'real'].includes(types[i]) && 'number',
    cell: row => showValue(row[name]),
  })), rows, key);
}

/** Returns a function that schedules a call of draw, at most four times a second however fast rows come. */
export function throttled(draw, signal) {
  let timer = null;
  return () => {
    timer ??= setTimeout(() => {
      timer = null;
      if (!signal.aborted) draw();
    }, 250);
  };
}
