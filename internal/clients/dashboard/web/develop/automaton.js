// One automaton: its source, which is compiled as it is typed, its counts and its sends.

import { request } from '../lib/api.js';
import { h, patch } from '../lib/dom.js';
import { count, counted, perSecond, size } from '../lib/format.js';
import { drafts } from '../lib/saved.js';
import { server } from '../lib/server.js';
import { checkbox, confirmDialog, field } from '../ui/form.js';
import { badge, button, card, empty, notice } from '../ui/parts.js';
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
  const facts = [
    ['State', healthBadge(status)],
    ['After a restart', status.saved ? 'Comes back' : 'Not saved'],
    ['Events', `${count(status.events)} · ${perSecond(status.rate)}`],
    ['Waiting', count(status.lag)],
    ['Time spent', `${count(status.busy_ns / 1e6)} ms`],
    ['Memory', size(status.bytes)],
  ];
  return [
    h('dl', { class: 'facts' }, facts.map(([term, value]) => [h('dt', {}, term), h('dd', {}, value)])),
    status.last_fault && h('pre', { class: 'fault' }, status.last_fault),
  ];
}

function sourceForm(page, existing) {
  const draftKey = `automaton ${existing?.name ?? ''}`;
  const original = existing?.source ?? template;
  const verdict = h('span', { role: 'status' });
  const editor = new Editor({
    label: 'GAPL source',
    syntax: gaplSyntax,
    text: (server.admin && drafts.get(draftKey)) || original,
    readOnly: !server.admin,
    onEdit: edited,
    onRun: () => form.requestSubmit(),
  });
  const form = h('form', { class: 'card source', onsubmit: submit },
    existing
      ? h('header', {}, h('h2', {}, existing.name))
      : field('Name', h('input', { name: 'name', required: true, autocomplete: 'off', autocapitalize: 'off', placeholder: 'big_flows' })),
    editor.element,
    server.admin && h('div', { class: 'toolbar' },
      h('button', { class: 'button primary', type: 'submit' }, existing ? 'Replace' : 'Register'),
      checkbox('oldest', 'Start from the rows held now', false),
      h('div', { class: 'examples' }, verdict, existing && button('Remove', () => remove(existing.name), { kind: 'plain bad' }))));
  let timer;

  function edited() {
    drafts.set(draftKey, editor.text === original ? null : editor.text);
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
    patch(verdict, editor.text !== original && [compiles && badge('good', 'Compiles'), button('Discard changes', discard, { kind: 'plain' })]);
  }

  function discard() {
    editor.text = original;
    edited();
  }

  async function submit(event) {
    event.preventDefault();
    const name = existing?.name ?? form.elements.name.value.trim();
    try {
      if (!existing && find(name)) throw new Error(`there is an automaton named “${name}” already: choose another name, or open that one to replace it`);
      await request('PUT', route(name) + (form.elements.oldest.checked ? '?from_oldest' : ''), editor.text);
    } catch (error) {
      editor.showError(error);
      editor.goToError();
      return;
    }
    drafts.set(draftKey, null);
    toast(`${existing ? 'Replaced' : 'Registered'} ${name}.`);
    await server.refresh();
    if (existing) dispatchEvent(new HashChangeEvent('hashchange')); // opens the page afresh
    else location.hash = automatonAddress(name);
  }

  if (editor.text !== original) check();
  page.signal.addEventListener('abort', () => clearTimeout(timer));
  return form;
}

function remove(name) {
  const consequence = name.startsWith('household_')
    ? 'The household’s accounts depend on it, and stay wrong until the server is restarted, which brings back the shipped one.'
    : 'It stops, and its source is forgotten. The tables that it wrote stay.';
  confirmDialog(`Remove ${name}?`, consequence, 'Remove', async () => {
    await request('DELETE', route(name));
    await server.refresh();
    toast(`Removed ${name}.`);
    location.hash = '#/automata';
  });
}
