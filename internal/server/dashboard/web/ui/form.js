// Form controls.

import { h } from '../lib/dom.js';

export function field(label, control, hint) {
  return h('label', { class: 'field' }, h('span', {}, label), control, hint && h('small', {}, hint));
}

/** The options of a select, from pairs of a value and a label. */
export const options = (pairs, chosen) => pairs.map(([value, label]) => h('option', { value, 'data-key': value, selected: value === chosen }, label));

/** A row of radio buttons, from pairs of a value and a label. */
export function segments(name, label, pairs, chosen, onchange) {
  return h('div', { class: 'segments', role: 'radiogroup', 'aria-label': label, onchange },
    pairs.map(([value, text]) => h('label', {}, h('input', { type: 'radio', name, value, checked: value === chosen }), h('span', {}, text))));
}

export function segmentsField(name, label, pairs, chosen) {
  return h('div', { class: 'field' }, h('span', {}, label), segments(name, label, pairs, chosen));
}

export function checkbox(name, label, checked, hint) {
  return h('label', { class: 'checkbox' }, h('input', { type: 'checkbox', name, checked }), h('span', {}, label, hint && h('small', {}, hint)));
}

/** Shows or hides the field that has a control. A hidden one is neither checked nor submitted. */
export function showField(control, shown) {
  const whole = control.closest('.field');
  whole.hidden = !shown;
  for (const part of whole.querySelectorAll('input, select')) part.disabled = !shown;
}
