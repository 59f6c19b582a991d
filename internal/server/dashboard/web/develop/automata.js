// The list of automata. #/automata/edit?name=NAME is one of them, and #/automata/edit a new one.

import { h, patch } from '../lib/dom.js';
import { count, perSecond, size } from '../lib/format.js';
import { server } from '../lib/server.js';
import { icon } from '../ui/icons.js';
import { code, empty, table, titled } from '../ui/parts.js';
import { automaton, automatonAddress, healthBadge } from './automaton.js';

const columns = [
  {
    title: 'Automaton',
    class: 'grow',
    cell: ({ name, inputs, outputs }) => titled(h('a', { href: automatonAddress(name) }, name),
      inputs.join(', ') + (outputs.length ? ` → ${outputs.join(', ')}` : '')),
  },
  { title: 'Status', cell: healthBadge },
  { title: 'Rate', class: 'number wide', cell: ({ rate }) => perSecond(rate) },
  { title: 'Events', class: 'number wide', cell: ({ events }) => count(events) },
  { title: 'Waiting', class: 'number wide', cell: ({ lag }) => count(lag) },
  { title: 'Memory', class: 'number wide', cell: ({ bytes }) => size(bytes) },
];

export function automata(page) {
  if (page.argument === 'edit') return automaton(page);

  const list = h('section', { class: 'card' });
  if (server.admin) page.actions.append(h('a', { class: 'button primary', href: '#/automata/edit' }, icon('add'), 'New automaton'));
  page.onStatus(status => patch(list, status.automata.length
    ? table(columns, status.automata, ({ name }) => name)
    : empty('automata', 'No automata yet', 'An automaton is a small GAPL program that wakes for each row of the tables that it subscribes to. ',
      server.admin ? 'Write one here' : 'Sign in with the admin token to write one', ', or run ', code('hwcache register --save FILE'), '.')));
  return list;
}
