// The alerts that the household's automata have raised, newest first.

import { h, patch } from '../lib/dom.js';
import { ago, fullTime } from '../lib/format.js';
import { maxShownRows } from '../lib/limits.js';
import { server } from '../lib/server.js';
import { icon } from '../ui/icons.js';
import { empty } from '../ui/parts.js';
import { inbox, loadAlerts } from './inbox.js';
import { loadWaitingRequests } from './model.js';
import { requestsCard } from './requests.js';
import { pageOfWho } from './who.js';

const symbols = { 'new-device': 'devices', request: 'request' };
const tones = { warning: 'warn', exceeded: 'bad', cleared: 'good' };

export function alerts(page) {
  const [requests, list] = [h('div', { class: 'stack' }), h('section', { class: 'card' })];
  const { lastRead } = inbox; // those after it stay marked for this visit
  inbox.addEventListener('alert', page.refresh, { signal: page.signal });
  page.every(15, async () => {
    patch(requests, requestsCard(await loadWaitingRequests()));
    const rows = await loadAlerts();
    patch(list, alertList(rows, lastRead), rows.length === maxShownRows && h('p', { class: 'footnote' }, 'Older alerts are in the table Alerts.'));
    if (rows.length > 0 && !document.hidden && !page.signal.aborted) inbox.markRead(rows[0].id);
  });
  return [requests, list];
}

export function alertList(rows, lastRead = inbox.lastRead) {
  if (rows.length === 0) return empty('alerts', 'All quiet', 'You will hear when a new device joins, and when an allowance runs low, runs out or is cleared.');
  return h('ol', { class: 'alerts linked' }, rows.map(({ id, kind, who, message, timestamp }) => {
    const tone = tones[kind] ?? 'info';
    return h('li', { 'data-key': id, class: id > lastRead && 'fresh' },
      h('span', { class: `emblem ${tone}` }, icon(symbols[kind] ?? tone)),
      h('p', {}, id > lastRead && h('span', { class: 'unseen' }, 'Unread: '), pageOfWho(who) ? h('a', { class: 'name', href: pageOfWho(who) }, message) : message),
      h('time', { class: 'quiet', title: fullTime(timestamp) }, ago(timestamp, server.now())));
  }));
}
