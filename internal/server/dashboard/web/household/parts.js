// Pieces that several of the household's pages show.

import { h } from '../lib/dom.js';
import { capitalised, rate, sentence, size } from '../lib/format.js';
import { server } from '../lib/server.js';
import { sparkline } from '../ui/chart.js';
import { icon } from '../ui/icons.js';
import { badge, button, code, empty, iconButton, notice, titled } from '../ui/parts.js';
import { feed } from './feed.js';
import { bytesIn, byText } from './model.js';
import { kindIcons, nameOf } from './who.js';

export const directions = [
  { key: 'down', name: 'Download', colour: 'var(--down)' },
  { key: 'up', name: 'Upload', colour: 'var(--up)' },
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

/** The download and upload just now of a device or a person. */
export function liveRates({ macaddrs }) {
  const rates = feed.rates(macaddrs);
  return h('div', { class: 'rates' }, directions.map(({ key, name }) =>
    h('span', { class: rates[key] ? key : 'idle' }, h('span', { class: 'unseen' }, name), rate(rates[key]), icon(key))));
}

export const activity = ({ macaddrs }) => sparkline(directions.map(({ key, colour }) => ({ colour, values: feed.recent(macaddrs, key) })));

/** The four figures at the top of a page: the rates of some devices, or else of all, and a {today, month} once it is known. */
export function figures(macaddrs, use) {
  const rates = feed.rates(macaddrs);
  return [
    directions.map(({ key, name }) => tile(key, name, feed.latest && rate(rates[key]))),
    tile('history', 'Today', use && size(bytesIn(use.today))),
    tile('calendar', 'This month', use && size(bytesIn(use.month))),
  ];
}

function tile(symbol, label, figure) {
  const [amount, unit] = (figure || '–').split(/\s(?=\D+$)/);
  return h('div', { class: `card tile ${symbol}` }, h('h2', {}, icon(symbol), label), h('p', {}, h('b', {}, amount), ' ', unit));
}

/** Says what restricts a device or a person. Where nothing is enforced, it must not claim that it is. */
export function restrictionBadge({ verdict }, enforcer) {
  const state = { blocked: 'blocked', throttled: 'slowed' }[verdict.state];
  if (!state) return null;
  if (enforcer.mode !== 'enforcing') return badge('warn', `Would be ${state}`);
  return badge(state === 'slowed' ? 'warn' : 'bad', capitalised(state));
}

export function enforcement({ mode, detail }) {
  const more = detail && sentence(detail);
  if (mode === 'enforcing') return notice(detail ? 'warn' : 'good', 'Enforced.', more || 'The firewall blocks or slows whoever these limits restrict.');
  if (mode === 'failed') return notice('bad', 'Enforcement has failed.', more);
  return notice('info', 'Counted, but not enforced.', 'Nobody is blocked or slowed until the server runs on the router with ', code('--enforce'), '. ', more);
}

const place = ({ kind }) => Object.keys(kindIcons).indexOf(kind);

export const inLimitOrder = (a, b) => place(a) - place(b) || byText(nameOf)(a, b) || byText(limit => limit.name ?? limit.id)(a, b);

/** The card of an allowance or a schedule. `name` tells its buttons from other cards', and each control is a label and a handler. */
export function limitCard({ limit, kind, symbol = kindIcons[limit.kind], name, title, rule, state, body, controls, edit, remove }) {
  return h('section', { class: `card limit ${kind}`, 'data-key': `${kind} ${limit.id}`, 'aria-label': name },
    h('header', {}, h('span', { class: 'emblem' }, icon(symbol)), titled(h('h2', {}, title), rule), state),
    h('div', { class: 'usage' }, body),
    server.admin && h('footer', {},
      controls.filter(Boolean).map(([label, onclick]) => button(label, onclick, { name: `${label} ${name}` })),
      h('span', { class: 'tools' }, iconButton('edit', `Edit ${name}`, edit), iconButton('remove', `Remove ${name}`, remove))));
}

/** A line with an emblem, a text that may be long, and buttons that go below it on a phone. */
export function item(key, tone, symbol, text, detail, ...buttons) {
  return h('li', { 'data-key': key },
    h('span', { class: `emblem ${tone}` }, icon(symbol)),
    h('div', { class: 'text' }, h('p', {}, text), detail && h('p', { class: 'quiet' }, detail)),
    server.admin && buttons.some(Boolean) && h('div', { class: 'buttons' }, buttons));
}
