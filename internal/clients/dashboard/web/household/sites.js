// Where the traffic goes, and the latest requests.

import { cql, select } from '../lib/api.js';
import { h, patch } from '../lib/dom.js';
import { clock, exactClock, minute, size } from '../lib/format.js';
import { server } from '../lib/server.js';
import { segments } from '../ui/form.js';
import { bar, card, code, empty, table, titled } from '../ui/parts.js';
import { deviceOptions } from './parts.js';
import { loadDevices } from './tables.js';

const spans = [[5, '5 minutes'], [60, 'Hour'], [24 * 60, 'Day']];
const listed = 15;

export function sites(page) {
  const [top, coverage, requests] = [h('div', {}), h('span', { class: 'quiet' }), h('div', { id: 'requests' })];
  const chooser = h('select', { 'aria-label': 'Device', onchange: page.refresh });
  let minutes = 60;

  if (server.household) {
    page.actions.append(chooser, segments('span', 'Period', spans, minutes, event => {
      minutes = Number(event.target.value);
      page.refresh();
    }));
  }
  page.every(5, async () => {
    const devices = server.household ? await loadDevices() : [];
    patch(chooser, deviceOptions(devices));
    patch(requests, requestList(await loadRequests(devices.find(({ macaddr }) => macaddr === chooser.value)), devices));
    if (!server.household) {
      patch(top, empty('sites', 'Traffic is not being counted', 'Start the server with ', code('--interface'), ' or ', code('--household'), ' to rank sites by their traffic.'));
      return;
    }
    patch(top, siteRanking(await loadTopSites(minutes, chooser.value, listed)));
    const [oldest] = await select(cql`select timestamp from Traffic limit 1`);
    patch(coverage, oldest?.timestamp > server.now() - minutes * minute && `Records begin at ${clock(oldest.timestamp)}`);
  });
  return h('div', { class: 'halves uneven' }, card('Top sites', coverage, top), card('Latest requests', null, requests));
}

/** Names each far address by the last request to it, or else by the last DNS answer that gave it. */
export function loadTopSites(minutes, macaddr, most) {
  return select(cql`
    with totals as (
      select remote, sum(down + up) as bytes from Traffic
      where tstamp >= now() - ${minutes * 60e9} and (macaddr = ${macaddr} or ${macaddr === ''}) group by remote
    ),
    requested as (select daddr, last(host) as host from Urls [range 1 day] where host <> '' group by daddr),
    resolved as (select ipaddr, last(name) as name from Dns [range 1 day] group by ipaddr)
    select coalesce(host, name, remote) as site, sum(bytes) as total
    from totals left join requested on daddr = remote left join resolved on ipaddr = remote
    group by site order by total desc limit ${most}`);
}

export function siteRanking(rows) {
  if (rows.length === 0) return empty('sites', 'No traffic in this time', 'Sites appear as devices use the Internet.');
  return h('ol', { class: 'ranking' }, rows.map(({ site, total }) => h('li', { 'data-key': site },
    h('div', { class: 'spread' }, h('span', { class: 'title' }, site), h('span', {}, size(total))),
    bar(total / rows[0].total))));
}

async function loadRequests(device) {
  if (!server.has('Urls')) return [];
  return select(device
    ? cql`select timestamp, saddr, daddr, host, uri from Urls [range 1 day]
          where saddr in (select ipaddr from Addresses where macaddr = ${device.macaddr}) order by timestamp desc limit ${listed}`
    : cql`select timestamp, saddr, daddr, host, uri from Urls [rows 100] order by timestamp desc limit ${listed}`);
}

// A request is never a link: whoever is on the network chooses its text.
function requestList(rows, devices) {
  if (rows.length === 0) {
    return empty('sites', 'No requests seen', 'They are read from captured packets, so they need ', code('--interface'), ', and none are kept under ', code('--no-browsing'), '.');
  }
  const labels = new Map(devices.flatMap(({ addresses, label }) => addresses.map(address => [address, label])));
  return h('div', { class: 'headless' }, table([
    { title: 'Request', class: 'grow', cell: row => titled([row.host || row.daddr, h('span', { class: 'quiet' }, row.uri)], labels.get(row.saddr) ?? row.saddr) },
    { title: 'Time', class: 'number quiet', cell: row => exactClock(row.timestamp) },
  ], rows));
}
