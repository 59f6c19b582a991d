// The pieces that pages are made of. A tone is "good", "info", "warn", "bad" or "".

import { h } from '../lib/dom.js';
import { icon } from './icons.js';
import { toastError } from './toast.js';

export const brand = () => h('div', { class: 'brand' }, h('img', { src: 'icon.svg', alt: '' }), 'hwcache');

/** A titled box. `aside` goes at the right of the title. */
export function card(title, aside, ...content) {
  return h('section', { class: 'card' }, h('header', {}, h('h2', {}, title), aside), content);
}

/** A placeholder for when there is nothing to show, with advice on what to do. */
export function empty(symbol, title, ...advice) {
  return h('div', { class: 'empty' }, icon(symbol), h('h3', {}, title), h('p', {}, advice));
}

export const waiting = text => h('p', { class: 'waiting', role: 'status' }, text);

export const code = text => h('code', {}, text);

export const badge = (tone, text) => h('span', { class: `badge ${tone}` }, text);

export function notice(tone, headline, ...detail) {
  return h('div', { class: `notice ${tone}` }, icon(tone), h('p', {}, h('strong', {}, headline), ' ', detail));
}

export function button(label, onclick, { symbol, kind = '', name } = {}) {
  return h('button', { class: `button ${kind}`, type: 'button', 'aria-label': name, onclick }, symbol && icon(symbol), label);
}

/** Makes a click handler of an action that needs no dialog. Its button shows that it is under way. */
export const act = action => async ({ currentTarget: control }) => {
  if (control.ariaBusy === 'true') return;
  control.ariaBusy = true;
  await action().catch(toastError);
  control.ariaBusy = null;
  dispatchEvent(new Event('changed'));
};

export function iconButton(symbol, title, onclick) {
  return h('button', { class: 'icon-button', type: 'button', title, onclick, disabled: !onclick }, icon(symbol));
}

export const width = fraction => `width: ${Math.min(Math.max(fraction || 0, 0), 1) * 100}%`;

/** A bar that repeats a figure beside it, and so is hidden from screen readers. */
export function bar(fraction, tone = '') {
  return h('div', { class: `bar ${tone}`, 'aria-hidden': 'true' }, h('span', { style: width(fraction) }));
}

/** A list of pairs of a term and its value. One with no value is left out. */
export const facts = pairs => h('dl', { class: 'facts' }, pairs.filter(([, value]) => value).map(([term, value]) => [h('dt', {}, term), h('dd', {}, value)]));

/** A name, with a smaller line below it. */
export function titled(title, detail) {
  return h('div', { class: 'titled' }, h('div', { class: 'title' }, title), detail && h('div', { class: 'detail' }, detail));
}

/**
 * A table. Each column is {title, cell: row => content, class}, where the class may
 * have "number", "grow", "wide" for a column that a phone leaves out, and "narrow" for one that only a phone has.
 */
export function table(columns, rows, key) {
  const shown = columns.filter(Boolean);
  return h('table', { class: 'table' },
    h('thead', {}, h('tr', {}, shown.map(column => h('th', { class: column.class, scope: 'col' }, column.title)))),
    h('tbody', {}, rows.map(row => h('tr', { 'data-key': key?.(row) }, shown.map(column => h('td', { class: column.class }, column.cell(row)))))));
}
