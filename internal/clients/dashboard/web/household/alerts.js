// The alerts that the household's automata have raised, newest first.

import { h, patch } from '../lib/dom.js';
import { ago, fullTime } from '../lib/format.js';
import { maxShownRows } from '../lib/limits.js';
import { server } from '../lib/server.js';
import { icon } from '../ui/icons.js';
import { empty } from '../ui/parts.js';
import { feed } from './feed.js';
import { loadAlerts } from './tables.js';

const tones = { warning: 'warn', exceeded: 'bad', cleared: 'good' };

export function alerts(page) {
  const list = h('section', { class: 'card' });
  feed.addEventListener('alert', page.refresh, { signal: page.signal });
  page.every(15, async () => {
    const rows = await loadAlerts(maxShownRows);
    patch(list, alertList(rows), rows.length === maxShownRows && h('p', { class: 'footnote' }, 'Older alerts are in the table Alerts.'));
  });
  return list;
}

export function alertList(rows) {
  if (rows.length === 0) return empty('alerts', 'All quiet', 'You will hear when a new device joins, and when an allowance runs low, runs out or is cleared.');
  return h('ol', { class: 'alerts' }, rows.map(({ id, kind, message, timestamp }) => {
    const tone = tones[kind] ?? 'info';
    return h('li', { 'data-key': id },
      h('span', { class: `emblem ${tone}` }, icon(tone)),
      h('p', {}, message),
      h('time', { class: 'quiet', title: fullTime(timestamp) }, ago(timestamp, server.now())));
  }));
}
