// The first page: the line just now, who is using it, and what needs attention.

import { h, patch } from '../lib/dom.js';
import { clock, exactClock, rate, second, size, sum } from '../lib/format.js';
import { chart, legend, lines } from '../ui/chart.js';
import { icon } from '../ui/icons.js';
import { card, empty, table, titled } from '../ui/parts.js';
import { alertList } from './alerts.js';
import { allowanceName, byUrgency, stateBadge, usageMeter, usageText } from './allowance-parts.js';
import { feed, lineSeconds } from './feed.js';
import { activity, directions, enforcement, liveRates, noDevices, restrictionBadge } from './parts.js';
import { loadTopSites, siteRanking } from './sites.js';
import { loadAlerts, loadAllowances, loadDevices, loadEnforcer, loadUsage } from './tables.js';

const listed = 5;

export function overview(page) {
  const [trouble, tiles, busiest, allowances, sites, alerts] = ['problems', 'tiles', '', 'stack', '', ''].map(name => h('div', { class: name }));
  const throughput = chart('Download and upload in the last minutes');
  let devices, enforcer, today, month;

  function drawRates() {
    patch(tiles, figures(today, month));
    if (feed.latest) throughput.draw(throughputData());
    if (devices) patch(busiest, busiestDevices(devices, enforcer));
  }

  feed.addEventListener('tick', drawRates, { signal: page.signal });
  feed.addEventListener('alert', page.refresh, { signal: page.signal });
  page.every(2, async () => {
    enforcer = await loadEnforcer();
    devices = await loadDevices();
    drawRates();
    patch(trouble, enforcer.mode === 'failed' && enforcement(enforcer));
    patch(allowances, allowanceSummary(await loadAllowances(), enforcer));
  });
  page.every(10, async () => {
    [today, month] = [await loadUsage('day'), await loadUsage('month')];
    drawRates();
    patch(alerts, alertList(await loadAlerts(listed)));
    patch(sites, siteRanking(await loadTopSites(60, '', listed)));
  });
  drawRates();

  const more = (path, text) => h('a', { href: `#/${path}` }, text);
  return [
    trouble,
    tiles,
    card('Throughput', legend(directions), throughput.element),
    h('div', { class: 'halves' },
      card('Busiest now', more('devices', 'All devices'), busiest),
      card('Allowances', more('allowances', 'All allowances'), allowances),
      card('Top sites, last hour', more('sites', 'All sites'), sites),
      card('Alerts', more('alerts', 'All alerts'), alerts)),
  ];
}

function figures(today, month) {
  const rates = feed.rates();
  const total = usage => usage && size(sum([...usage.values()], Number));
  return [
    directions.map(({ key, name }) => tile(key, name, feed.latest && rate(rates[key]))),
    tile('history', 'Today', total(today)),
    tile('calendar', 'This month', total(month)),
  ];
}

function tile(symbol, label, figure) {
  const [amount, unit] = (figure || '–').split(/\s(?=\D+$)/);
  return h('div', { class: `card tile ${symbol}` }, h('h2', {}, icon(symbol), label), h('p', {}, h('b', {}, amount), ' ', unit));
}

function throughputData() {
  const seconds = Math.min(Math.max(feed.held, 60), lineSeconds); // a server that has just started still fills the chart
  const [every, name] = seconds < 120 ? [30, exactClock] : [60, clock];
  const tick = at => at % every === 0 && name(at * second).replace(/\s[AP]M$/i, ''); // five must fit a phone
  return {
    marks: lines,
    format: rate,
    unit: 8,
    series: directions.map(direction => ({ ...direction, values: feed.line(direction.key, seconds) })),
    slots: Array.from({ length: seconds }, (_, i) => {
      const at = feed.latest - seconds + 1 + i;
      return { title: exactClock(at * second), tick: tick(at) };
    }),
  };
}

function busiestDevices(devices, enforcer) {
  if (devices.length === 0) return noDevices();
  // Ranked over some seconds, so that the rows do not dance.
  const load = new Map(devices.map(device => [device, sum(directions.flatMap(({ key }) => feed.device(device.macaddr, key, 8)), Number)]));
  return h('div', { class: 'headless' }, table([
    { title: 'Device', class: 'grow', cell: device => titled(device.label, [restrictionBadge(device, enforcer), device.person || device.addresses[0]]) },
    { title: 'Last minute', class: 'wide', cell: device => activity(device.macaddr) },
    { title: 'Now', class: 'number', cell: device => liveRates(device.macaddr) },
  ], devices.toSorted((a, b) => load.get(b) - load.get(a)).slice(0, listed), device => device.macaddr));
}

function allowanceSummary(allowances, enforcer) {
  const counting = allowances.filter(({ state }) => state).sort(byUrgency);
  if (counting.length === 0) {
    return empty('allowances', 'No allowances yet', h('a', { href: '#/allowances' }, 'Set one'), ' for a device, a person or the whole household.');
  }
  return counting.slice(0, listed - 1).map(allowance => h('div', { class: 'summary', 'data-key': allowance.who },
    h('div', { class: 'spread' }, h('span', { class: 'title' }, allowanceName(allowance)), stateBadge(allowance, enforcer)),
    usageMeter(allowance),
    h('p', { class: 'quiet' }, usageText(allowance))));
}
