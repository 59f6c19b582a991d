// The pieces that pages are made of. A tone is "good", "info", "warn", "bad" or "".

import { h } from '../lib/dom.js';
import { icon } from './icons.js';

export const brand = () => h('div', { class: 'brand' }, h('img', { src: 'icon.svg', alt: '' }), 'hwcache');

/** A titled box. `aside` goes at the right of the title. */
export function card(title, aside, ...content) {
  return h('section', { class: 'card' }, h('header', {}, h('h2', {}, title), aside), content);
}

/** Stands where there is nothing to show, and says what to do about it. */
export function empty(symbol, title, ...advice) {
  return h('div', { class: 'empty' }, icon(symbol), h('h3', {}, title), h('p', {}, advice));
}

export const code = text => h('code', {}, text);

export const badge = (tone, text) => h('span', { class: `badge ${tone}` }, text);

export function notice(tone, headline, ...detail) {
  return h('div', { class: `notice ${tone}` }, icon(tone), h('p', {}, h('strong', {}, headline), ' ', detail));
}

export function button(label, onclick, { symbol, kind = '', name } = {}) {
  return h('button', { class: `button ${kind}`, type: 'button', 'aria-label': name, onclick }, symbol && icon(symbol), label);
}

export function iconButton(symbol, title, onclick) {
  return h('button', { class: 'icon-button', type: 'button', title, onclick }, icon(symbol));
}

export const width = fraction => `width: ${Math.min(Math.max(fraction || 0, 0), 1) * 100}%`;

/** A bar that repeats a figure beside it, and so is hidden from screen readers. */
export function bar(fraction, tone = '') {
  return h('div', { class: `bar ${tone}`, 'aria-hidden': 'true' }, h('span', { style: width(fraction) }));
}

/** A name, with a smaller line below it. */
export function titled(title, detail) {
  return h('div', { class: 'titled' }, h('div', { class: 'title' }, title), detail && h('div', { class: 'detail' }, detail));
}

/**
 * A table. Each column is {title, cell: row => content, class}, where the class may
 * have "number", "grow", and "wide" for a column that a phone leaves out.
 */
export function table(columns, rows, key) {
  const shown = columns.filter(Boolean);
  return h('table', { class: 'table' },
    h('thead', {}, h('tr', {}, shown.map(column => h('th', { class: column.class, scope: 'col' }, column.title)))),
    h('tbody', {}, rows.map(row => h('tr', { 'data-key': key?.(row) }, shown.map(column => h('td', { class: column.class }, column.cell(row)))))));
}
