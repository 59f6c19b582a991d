// Form controls, and the dialogs that hold them.

import { h } from '../lib/dom.js';
import { sentence } from '../lib/format.js';
import { button } from './parts.js';

export function field(label, control, hint) {
  return h('label', { class: 'field' }, h('span', {}, label), control, hint && h('small', {}, hint));
}

/** The options of a select, from pairs of a value and a label. */
export const options = (pairs, chosen) => pairs.map(([value, label]) => h('option', { value, selected: value === chosen }, label));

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

/**
 * Opens a form in a modal dialog. `submit` gets its values by name; if that throws, the
 * dialog stays open and shows why. `adjust` gets the form at first and after each change.
 */
export function formDialog({ title, content, action, kind = 'primary', extra, adjust, submit }) {
  const problem = h('p', { class: 'form-problem', role: 'alert' });
  const form = h('form', { onsubmit: send, onchange: () => adjust?.(form) },
    h('h2', {}, title), content, problem,
    h('footer', {},
      extra,
      button(action ? 'Cancel' : 'Close', () => dialog.close(), { kind: 'cancel' }),
      action && h('button', { class: `button ${kind}`, type: 'submit' }, action)));
  const dialog = h('dialog', { 'aria-label': title, onclose: () => dialog.remove() }, form);
  let sending = false; // a second Enter must not top up twice

  async function send(event) {
    event.preventDefault();
    if (sending) return;
    sending = true;
    try {
      await submit(Object.fromEntries(new FormData(form)));
      dialog.close();
    } catch (error) {
      problem.textContent = sentence(error.position?.message ?? error.message);
    }
    sending = false;
  }

  adjust?.(form);
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** Asks before doing what cannot be undone. */
export function confirmDialog(title, consequence, action, submit) {
  return formDialog({ title, content: h('p', { class: 'quiet' }, consequence), action, kind: 'danger', submit });
}

/** Shows or hides a control's field. A hidden one is neither checked nor submitted. */
export function showField(control, shown) {
  control.disabled = !shown;
  control.closest('.field').hidden = !shown;
}
