// Modal forms. Each sends one request, shows that it is under way, and withdraws it on Cancel.

import { h, patch } from '../lib/dom.js';
import { reason } from '../lib/format.js';
import { button, waiting } from './parts.js';
import { toast } from './toast.js';

/**
 * Opens a form in a modal dialog. When it closes, the window gets the event "changed", on which pages load afresh.
 *   content  the fields, or an async function that loads them
 *   action   the label of the button that sends it; with none, the dialog only informs
 *   adjust   gets the form at first, and after each change
 *   submit   gets the values by name, and the attempt. If it throws, the dialog stays open and shows why.
 *            If it returns elements, they replace the form as its outcome.
 * An attempt is {signal, key}. The key is the same each time that one dialog is sent, so that the server can tell a repeat.
 */
export function formDialog({ title, content, action, kind = 'primary', adjust, submit }) {
  const life = new AbortController();
  const attempt = { signal: life.signal, key: crypto.getRandomValues(new BigUint64Array(2)).join('-') };
  const fields = h('fieldset', {});
  const problem = h('p', { class: 'form-problem', role: 'alert' });
  const cancel = button(action ? 'Cancel' : 'Close', () => dialog.close(), { kind: 'cancel' });
  const confirm = h('button', { class: `button ${kind}`, type: 'submit', hidden: true }, action);
  const form = h('form', { onsubmit: send, onchange: () => adjust?.(form) }, h('h2', {}, title), fields, h('footer', {}, problem, cancel, confirm));
  const dialog = h('dialog', { 'aria-label': title, onclose: closed }, form);
  let sending = false;

  function show(loaded) {
    patch(fields, loaded);
    confirm.hidden = !action;
    adjust?.(form);
    fields.querySelector('select, input:not([type=radio]), :checked')?.focus();
  }

  function setSending(now) {
    sending = confirm.ariaBusy = now;
    fields.classList.toggle('sending', now);
  }

  async function send(event) {
    event.preventDefault();
    if (sending || confirm.hidden) return;
    problem.textContent = '';
    setSending(true);
    try {
      const outcome = await submit(Object.fromEntries(new FormData(form)), attempt);
      setSending(false);
      if (outcome instanceof Element) conclude(outcome);
      else dialog.close();
    } catch (error) {
      setSending(false);
      problem.textContent = error.status === 0 ? 'The server did not answer. It is safe to try again.' : reason(error);
      confirm.hidden = error.code === 'stale'; // sending it again cannot help
    }
  }

  function conclude(outcome) {
    fields.replaceChildren(outcome);
    confirm.remove();
    cancel.textContent = 'Close';
    cancel.focus();
  }

  function closed() {
    if (sending) toast('Cancelled. If the server had made the change already, this page shows it.');
    life.abort();
    dialog.remove();
    dispatchEvent(new Event('changed'));
  }

  document.body.append(dialog);
  dialog.showModal();
  if (typeof content === 'function') {
    patch(fields, waiting('Loading…'));
    content().then(show, error => {
      patch(fields);
      problem.textContent = reason(error);
    });
  } else {
    show(content);
  }
}

/** Asks before doing what cannot be undone. `submit` gets the attempt. */
export function confirmDialog(title, consequence, action, submit) {
  formDialog({ title, content: h('p', { class: 'quiet' }, consequence), action, kind: 'danger', submit: (_, attempt) => submit(attempt) });
}
