// The first page: the line just now, who is using it, and what needs attention.

import { h, patch } from '../lib/dom.js';
import { counted, size, sum } from '../lib/format.js';
import { server } from '../lib/server.js';
import { card, empty, table, titled } from '../ui/parts.js';
import { alertList } from './alerts.js';
import { byUrgency, stateBadge, usageMeter, usageText } from './allowance-parts.js';
import { useColumns } from './device-table.js';
import { feed } from './feed.js';
import { inbox, loadAlerts } from './inbox.js';
import { blockButton } from './member-dialogs.js';
import * as model from './model.js';
import { activity, directions, enforcement, figures, liveRates, noDevices, restrictionBadge } from './parts.js';
import { requestsCard } from './requests.js';
import { siteRanking } from './site-list.js';
import { throughput } from './throughput.js';
import { linkTo } from './who.js';

const listed = 5;

export function overview(page) {
  const [attention, tiles, people, busiest, allowances, line, sites, alerts] = ['stack', 'tiles', '', '', 'stack', '', '', ''].map(name => h('div', { class: name }));
  const live = throughput();
  let household;

  function drawRates() {
    patch(tiles, figures(null, household?.usage.household));
    live.draw();
    if (household) patch(busiest, busiestDevices(household));
  }

  feed.follow(page.signal, drawRates);
  inbox.addEventListener('alert', page.refresh, { signal: page.signal });
  page.every(2, async () => {
    const [members, usage, enforcer, limits, requests] = await Promise.all([
      model.loadMembers(), model.loadUsage(), model.loadEnforcer(), model.loadAllowances(), model.loadWaitingRequests(),
    ]);
    household = { ...members, usage, enforcer };
    drawRates();
    patch(attention, enforcer.mode === 'failed' && enforcement(enforcer), requestsCard(requests));
    patch(people, peopleTable(household));
    patch(allowances, allowanceSummary(limits, enforcer));
    patch(line, lineTable(usage));
  });
  page.every(10, async () => {
    patch(alerts, alertList(await loadAlerts(listed)));
    patch(sites, siteRanking((await model.loadSites({ minutes: 60, limit: listed })).sites.filter(({ site }) => site)));
  });
  drawRates();

  const more = (path, text) => h('a', { href: `#/${path}` }, text);
  return [
    attention,
    tiles,
    live.element,
    h('div', { class: 'halves' },
      card('People', more('schedules', 'Schedules'), people),
      card('Allowances', more('allowances', 'All allowances'), allowances),
      card('Busiest now', more('devices', 'All devices'), busiest),
      card('Top sites, last hour', more('sites', 'All sites'), sites),
      card('The line', more('history', 'History'), line),
      card('Alerts', more('alerts', 'All alerts'), alerts)),
  ];
}

function peopleTable({ people, usage, enforcer }) {
  if (people.length === 0) return empty('person', 'No people yet', 'Edit a ', h('a', { href: '#/devices' }, 'device'), ' to say whose it is. A person’s limits cover all their devices.');
  const detail = person => [
    restrictionBadge(person, enforcer),
    `${size(model.bytesIn(model.usageOf(usage, person).today))} today`,
    h('span', { class: 'wide' }, ` · ${counted(person.devices.length, 'device')}`),
  ];
  return h('div', { class: 'headless linked' }, table([
    { title: 'Person', class: 'grow', cell: person => titled(linkTo(person), detail(person)) },
    server.admin && { title: 'Internet', class: 'number', cell: person => blockButton(person, enforcer, { brief: true }) },
  ], people, person => person.who));
}

function busiestDevices({ devices, enforcer }) {
  if (devices.length === 0) return noDevices();
  // Ranked over some seconds, so that the rows do not dance.
  const load = new Map(devices.map(device => [device, sum(directions.flatMap(({ key }) => feed.recent(device.macaddrs, key, 8)), Number)]));
  return h('div', { class: 'headless linked' }, table([
    { title: 'Device', class: 'grow', cell: device => titled(linkTo(device), [restrictionBadge(device, enforcer), device.person || device.addresses[0]]) },
    { title: 'Last minute', class: 'wide', cell: activity },
    { title: 'Now', class: 'number', cell: liveRates },
  ], devices.toSorted((a, b) => load.get(b) - load.get(a)).slice(0, listed), device => device.macaddr));
}

function allowanceSummary(allowances, enforcer) {
  const counting = allowances.filter(({ state }) => state).sort(byUrgency);
  if (counting.length === 0) {
    return empty('allowances', 'No allowances yet', h('a', { href: '#/allowances' }, 'Set one'), ' for a device, a person or the whole household.');
  }
  return counting.slice(0, listed - 1).map(allowance => h('div', { class: 'summary', 'data-key': allowance.id },
    h('div', { class: 'spread' }, h('span', { class: 'title' }, linkTo(allowance)), stateBadge(allowance, enforcer)),
    usageMeter(allowance),
    h('p', { class: 'quiet' }, usageText(allowance))));
}

/** Sets each line's own count, which is what a provider bills, beside what the devices account for. */
function lineTable({ metered, lines, devices, unaccounted }) {
  const total = period => ({ down: sum(Object.values(devices), use => model.bytesIn(use[period])), up: 0 });
  const rows = [
    ...Object.entries(lines).map(([name, use]) => ({ name: `Line ${name}`, detail: 'As a provider counts it', use })),
    { name: 'Devices', detail: 'Their own traffic', use: { today: total('today'), month: total('month') } },
    ...metered ? [{ name: 'Router and overhead', detail: 'The rest of the line’s', use: unaccounted }] : [],
  ];
  return [
    h('div', { class: 'use' }, table([{ title: 'Counted at', class: 'grow', cell: row => titled(row.name, row.detail) }, ...useColumns(row => row.use)], rows, row => row.name)),
    !metered && h('p', { class: 'footnote' }, 'This server cannot read the line’s own counters, so the totals are the devices’. A provider’s will be a little higher.'),
  ];
}
