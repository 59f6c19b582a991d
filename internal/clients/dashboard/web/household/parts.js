// Pieces that several of the household's pages show.

import { h } from '../lib/dom.js';
import { capitalised, rate, sentence } from '../lib/format.js';
import { sparkline } from '../ui/chart.js';
import { icon } from '../ui/icons.js';
import { badge, code, empty, notice } from '../ui/parts.js';
import { feed } from './feed.js';

export const directions = [
  { key: 'down', name: 'Download', colour: 'down' },
  { key: 'up', name: 'Upload', colour: 'up' },
];

export function noHousehold() {
  const step = (purpose, command) => h('li', {}, purpose, h('pre', {}, command));
  return h('section', { class: 'card' },
    empty('home', 'This server is not counting a household', 'Devices, allowances and history appear once it does.'),
    h('ul', { class: 'steps' },
      step('On a router, name the interface that faces your devices:', 'hwcache serve --interface br-lan'),
      step('If flows come from elsewhere, such as NetFlow:', 'hwcache serve --household'),
      step('To look around a simulated home:', 'hwcache demo'),
      h('li', {}, 'The ', h('a', { href: '#/console' }, 'console'), ', ', h('a', { href: '#/automata' }, 'automata'), ' and ',
        h('a', { href: '#/graph' }, 'data flow'), ' work on any server.')));
}

export const noDevices = () =>
  empty('devices', 'No devices yet', 'Each appears as soon as it uses the network. If none does, ', code('hwcache doctor'), ' says why.');

/** A device's download and upload just now. */
export function liveRates(macaddr) {
  const rates = feed.rates(macaddr);
  return h('div', { class: 'rates' }, directions.map(({ key, name }) =>
    h('span', { class: rates[key] ? key : 'idle' }, h('span', { class: 'unseen' }, name), rate(rates[key]), icon(key))));
}

export const activity = macaddr => sparkline(directions.map(({ key, colour }) => ({ colour, values: feed.device(macaddr, key) })));

/** Says what restricts a device. Where nothing is enforced, it must not claim that it is. */
export function restrictionBadge({ status, restriction }, enforcer) {
  const state = status === 'deny' ? 'denied' : { block: 'blocked', throttle: 'slowed' }[restriction];
  if (!state) return null;
  if (enforcer.mode !== 'enforcing') return badge('warn', `Would be ${state}`);
  return badge(state === 'slowed' ? 'warn' : 'bad', capitalised(state));
}

export function enforcement({ mode, detail }) {
  const more = detail && sentence(detail);
  if (mode === 'enforcing') return notice(detail ? 'warn' : 'good', 'Enforced.', more || 'The firewall blocks or slows whoever has used up an allowance.');
  if (mode === 'failed') return notice('bad', 'Enforcement has failed.', more);
  return notice('info', 'Counted, but not enforced.', 'Nobody is blocked or slowed until the server runs on the router with ', code('--enforce'), '. ', more);
}

/** The options of a filter by device. Their keys keep the choice with its device as the list changes. */
export function deviceOptions(devices) {
  return [{ macaddr: '', label: 'All devices' }, ...devices].map(({ macaddr, label }) => h('option', { value: macaddr, 'data-key': macaddr }, label));
}
