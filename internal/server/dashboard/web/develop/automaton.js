// One automaton: its source, which is compiled as it is typed, its counts and its sends.

import { request } from '../lib/api.js';
import { h, patch } from '../lib/dom.js';
import { count, counted, perSecond, size } from '../lib/format.js';
import { drafts } from '../lib/saved.js';
import { server } from '../lib/server.js';
import { confirmDialog } from '../ui/dialog.js';
import { checkbox, field } from '../ui/form.js';
import { badge, button, card, empty, facts, notice } from '../ui/parts.js';
import { toast } from '../ui/toast.js';
import { Editor } from './editor.js';
import { gaplSyntax } from './highlight.js';
import { sends } from './sends.js';

const checkDelay = 400; // milliseconds after the last key

const template = `# Reports each flow that moves more than a megabyte in a second.
subscribe flow to Flows;

behavior {
    if (flow.nbytes > 1000000)
        send(flow.saddr, flow.daddr, flow.nbytes);
}
`;

export const automatonAddress = name => `#/automata/edit?${new URLSearchParams({ name })}`;

const route = name => `automata/${encodeURIComponent(name)}`;
const find = name => server.status.automata.find(candidate => candidate.name === name);

export function healthBadge({ stopped, faults, lost }) {
  if (stopped) return badge('bad', 'Stopped');
  if (faults > 0) return badge('warn', counted(faults, 'fault'));
  return lost > 0 ? badge('warn', `Missed ${count(lost)}`) : badge('good', 'Running');
}

export function automaton(page) {
  const name = page.options.get('name');
  page.actions.append(h('a', { class: 'button', href: '#/automata' }, 'All automata'));
  if (name === null) return server.admin ? sourceForm(page, null) : h('section', { class: 'card' },
    empty('automata', 'This view is read-only', 'Sign in with the admin token to write an automaton.'));
  const existing = find(name);
  if (!existing) return h('section', { class: 'card' }, empty('automata', 'No such automaton', `Nothing is registered as “${name}”.`));

  const health = h('div', {});
  page.onStatus(() => patch(health, counts(find(name))));
  return [sourceForm(page, existing), h('div', { class: 'columns' }, card('Sends', null, sends(page, existing)), card('Status', null, health))];
}

function counts(status) {
  if (!status) return notice('warn', 'It has been removed.');
  const pairs = [
    ['State', healthBadge(status)],
    ['After a restart', status.saved ? 'Comes back' : 'Not saved'],
    ['Events', `${count(status.events)} · ${perSecond(status.rate)}`],
    ['Waiting', count(status.lag)],
    ['Time spent', `${count(status.busy_ns / 1e6)} ms`],
    ['Memory', size(status.bytes)],
  ];
  return [
    facts(pairs),
    status.last_fault && h('p', { class: 'fault' }, status.last_fault.split('\n')[0]), // the editor marks the place
  ];
}

/** Returns a fault as the editor takes an error. Its text begins FILE:LINE:COLUMN. */
function faultOf({ last_fault }) {
  const [, line, column, message] = last_fault?.match(/^.*?:(\d+):(\d+): (.*)/) ?? [];
  return line ? { position: { line: Number(line), column: Number(column), message: `Last fault: ${message}` } } : null;
}

const draftKey = name => `automaton ${name ?? ''}`;

function sourceForm(page, existing) {
  const key = draftKey(existing?.name);
  const original = existing?.source ?? template;
  // A draft is {original, text, name}. One that began from another source is offered, and never put over this one.
  const draft = server.admin && drafts.get(key);
  const current = draft?.original === original ? draft : null;
  const outdated = draft && !current && notice('info', 'You have edits to an earlier source of this name.',
    button('Bring them back', () => editor.replace(draft.text), { kind: 'plain' }));
  const verdict = h('span', { role: 'status' });
  const nameField = h('input', {
    name: 'name', value: current?.name, required: true, autocomplete: 'off', autocapitalize: 'off', placeholder: 'big_flows', oninput: keepDraft,
  });
  const send = h('button', { class: 'button primary', type: 'submit' }, existing ? 'Replace' : 'Register');
  const editor = new Editor({
    label: 'GAPL source',
    syntax: gaplSyntax,
    text: current?.text ?? original,
    readOnly: !server.admin,
    onEdit: edited,
    onRun: () => form.requestSubmit(),
  });
  const form = h('form', { class: 'card source', onsubmit: submit },
    existing ? h('header', {}, h('h2', {}, existing.name)) : field('Name', nameField),
    outdated,
    editor.element,
    server.admin && h('div', { class: 'toolbar' },
      send,
      checkbox('oldest', 'Start from the rows held now', false),
      h('div', { class: 'examples' }, verdict, existing && button('Remove', () => remove(existing.name), { kind: 'plain bad' }))));
  let timer, markedFault;

  function keepDraft() {
    drafts.set(key, editor.text === original && !nameField.value ? null : { original, text: editor.text, name: nameField.value });
  }

  function edited() {
    if (outdated) outdated.remove();
    keepDraft();
    showVerdict(false);
    clearTimeout(timer);
    timer = setTimeout(check, checkDelay);
  }

  async function check() {
    const source = editor.text;
    const error = await request('POST', 'check', source).then(() => null, failure => failure);
    if (source !== editor.text || (error && !error.position)) return;
    if (error) editor.showError(error);
    showVerdict(!error);
  }

  function showVerdict(compiles) {
    patch(verdict, editor.text !== original && [
      compiles && badge('good', 'Compiles'),
      button('Discard changes', () => editor.replace(original), { kind: 'plain' }),
    ]);
  }

  function markFault() {
    const status = existing && find(existing.name);
    if (status?.source !== editor.text || status.last_fault === markedFault) return;
    markedFault = status.last_fault;
    editor.showError(faultOf(status));
  }

  async function submit(event) {
    event.preventDefault();
    if (send.ariaBusy === 'true') return;
    send.ariaBusy = true;
    const [name, source] = [existing?.name ?? nameField.value.trim(), editor.text];
    try {
      await server.refresh();
      const now = find(name);
      if (!existing && now) throw new Error(`there is an automaton named “${name}” already: choose another name, or open that one to replace it`);
      if (existing && now?.source !== original) {
        confirmDialog(`${name} has been ${now ? 'changed' : 'removed'} since you opened it`,
          now ? 'Replacing it loses that change. Reload the page to see it: your edits are kept.' : 'Your source would bring it back.',
          now ? 'Replace anyway' : 'Register anyway', ({ signal }) => register(name, source, signal));
      } else {
        await register(name, source);
      }
    } catch (error) {
      editor.showError(error);
      editor.goToError();
    }
    send.ariaBusy = null;
  }

  async function register(name, source, signal) {
    await request('PUT', route(name) + (form.elements.oldest.checked ? '?from_oldest' : ''), source, signal);
    drafts.set(key, null);
    drafts.set(draftKey(name), null);
    toast(`${existing ? 'Replaced' : 'Registered'} ${name}.`);
    await server.refresh();
    setTimeout(() => { // after a dialog that sent this has closed
      if (existing) dispatchEvent(new HashChangeEvent('hashchange')); // opens the page afresh
      else location.hash = automatonAddress(name);
    });
  }

  if (editor.text !== original) check();
  page.onStatus(markFault);
  page.signal.addEventListener('abort', () => clearTimeout(timer));
  return form;
}

function remove(name) {
  const consequence = name.startsWith('household_')
    ? 'The household’s accounts depend on it, and stay wrong until the server is restarted, which brings back the shipped one.'
    : 'It stops, and its source is forgotten. The tables that it wrote stay.';
  confirmDialog(`Remove ${name}?`, consequence, 'Remove', async ({ signal }) => {
    await request('DELETE', route(name), undefined, signal);
    drafts.set(draftKey(name), null);
    await server.refresh();
    toast(`Removed ${name}.`);
    location.hash = '#/automata';
  });
}
