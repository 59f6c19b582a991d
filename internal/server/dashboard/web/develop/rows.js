// The rows that the console holds of a continuous select, and any rows as CSV.

import { maxShownRows } from '../lib/limits.js';
import { cqlSyntax } from './highlight.js';

/** Whether a select has an ORDER BY of its own, and not only in a subquery or an OVER clause. */
function isOrdered(text) {
  let depth = 0;
  const code = text.replace(cqlSyntax.tokens, token => /^\w/.test(token) ? token : ' ');
  const outermost = [...code].filter(character => (depth += (character === '(') - (character === ')')) === 0).join('');
  return /\border\s+by\b/i.test(outermost);
}

/** Holds the newest rows first. Each result of an ordered select stays in its own order, and is cut at its end. */
export class NewestRows {
  total = 0;
  #results = []; // each {time, rows, length}, the newest first
  #numbers = new WeakMap();
  #ordered;

  constructor(text) {
    this.#ordered = isOrdered(text);
  }

  /** Takes one event's rows. The server adds each result's time as `timestamp`, unless a column has that name. */
  add(rows, columns) {
    const timed = !columns.includes('timestamp');
    const added = this.#results.slice(0, 1);
    for (const row of rows) {
      const time = timed ? row.timestamp : rows;
      if (!this.#ordered || added.at(-1)?.time !== time) added.push({ time, rows: [], length: 0 });
      const result = added.at(-1);
      if (result.length++ < maxShownRows) result.rows.push(row);
      this.#numbers.set(row, this.total++);
    }
    let held = 0;
    this.#results = [...added.reverse(), ...this.#results.slice(1)].filter(result => (held += result.rows.length) - result.rows.length < maxShownRows);
  }

  get rows() {
    return this.#results.flatMap(result => result.rows).slice(0, maxShownRows);
  }

  /** How many rows the newest result has. */
  get latestLength() {
    return this.#results[0]?.length ?? 0;
  }

  numberOf = row => this.#numbers.get(row);
}

/** Writes a cell that reads back as the server's CSV would: NULL is empty, and text that a spreadsheet might run is disarmed. */
function cell(value, type) {
  if (value === null) return '';
  if (type !== 'varchar' && typeof value !== 'object') return String(value);
  const text = typeof value === 'object' ? JSON.stringify(value) : value;
  if (/^[' ]*[=+\-@\t\r]/.test(text)) return `"'${text.replaceAll('"', '""')}"`;
  return /^[^\s#",;|]([^\p{Cc}",;|]*[^\s",;|])?$/u.test(text) ? text : `"${text.replaceAll('"', '""')}"`;
}

export function toCSV({ columns, types }, rows) {
  const lines = [columns.map(name => cell(name, 'varchar')), ...rows.map(row => columns.map((name, i) => cell(row[name], types[i])))];
  return lines.map(cells => `${cells.join(',') || '""'}\n`).join('');
}
