// Where the traffic goes, and the latest requests.

import { cql, select } from '../lib/api.js';
import { h, patch } from '../lib/dom.js';
import { exactClock } from '../lib/format.js';
import { server } from '../lib/server.js';
import { segments } from '../ui/form.js';
import { card, code, empty, table, titled } from '../ui/parts.js';
import { loadSiteRequests, loadSites } from './model.js';
import { siteList } from './site-list.js';
import { whoFilter } from './who-filter.js';
import { linkTo } from './who.js';

const spans = {
  hour: { label: 'Hour', range: { minutes: 60 } },
  today: { label: 'Today', range: { since: 'today' } },
  yesterday: { label: 'Yesterday', range: { since: 'yesterday', until: 'yesterday' } },
  week: { label: 'Week', range: { since: '7d' } },
};
const [listedSites, listedRequests] = [25, 15];

export function sites(page) {
  const [top, requests] = [h('div', {}), h('div', { id: 'requests' })];
  const span = () => page.option('span', Object.keys(spans));

  if (server.household) {
    page.actions.append(whoFilter(page),
      segments('span', 'Span', Object.entries(spans).map(([name, { label }]) => [name, label]), span(), event => page.choose({ span: event.target.value })));
    page.every(5, async () => {
      const who = page.options.get('who');
      patch(top, siteList(await loadSites({ who, ...spans[span()].range, limit: listedSites })));
      patch(requests, requestList(await loadSiteRequests({ who, limit: listedRequests })));
    });
  } else {
    patch(top, empty('sites', 'Traffic is not being counted', 'Start the server with ', code('--interface'), ' or ', code('--household'), ' to rank sites by their traffic.'));
    page.every(5, async () => patch(requests, requestList(await loadUrls())));
  }
  return h('div', { class: 'halves uneven' }, card('Top sites', null, top), card('Latest requests', null, requests));
}

/** With no household, a request is known only by its address. */
async function loadUrls() {
  return !server.has('Urls') ? [] : select(cql`
    select timestamp as time, saddr as label, iif(host = '', daddr, host) as host, uri from Urls [rows 100] order by timestamp desc limit ${listedRequests}`);
}

// A request is never a link: whoever is on the network chooses its text.
function requestList(rows) {
  if (rows.length === 0) {
    return empty('sites', 'No requests seen', 'They are read from captured packets, so they need ', code('--interface'), ', and none are kept under ', code('--no-browsing'), '.');
  }
  const device = ({ macaddr, label }) => macaddr ? linkTo({ kind: 'device', who: macaddr, label }) : label;
  return h('div', { class: 'headless' }, table([
    { title: 'Request', class: 'grow', cell: row => titled([row.host, h('span', { class: 'quiet' }, row.uri)], device(row)) },
    { title: 'Time', class: 'number quiet', cell: row => exactClock(row.time) },
  ], rows));
}
