// A table of devices, with each one's rates and use.

import { h } from '../lib/dom.js';
import { ago, minute, rate, size } from '../lib/format.js';
import { server } from '../lib/server.js';
import { badge, table, titled } from '../ui/parts.js';
import { feed } from './feed.js';
import { bytesIn, usageOf } from './model.js';
import { activity, directions, liveRates, restrictionBadge } from './parts.js';
import { linkTo } from './who.js';

export const marks = device => [
  device.same_as ? badge('info', 'Seen before?') : device.new && badge('info', 'New'),
  device.exempt && badge('', 'Exempt'),
];

/** The columns for today and this month, which a phone shows as one. useOf gives a row's {today, month}. */
export function useColumns(useOf) {
  const used = (row, period) => size(bytesIn(useOf(row)[period]));
  return [
    { title: 'Today', class: 'number wide amount', cell: row => used(row, 'today') },
    { title: 'This month', class: 'number wide amount', cell: row => used(row, 'month') },
    { title: 'Use', class: 'number narrow', cell: row => titled(`${used(row, 'today')} today`, `${used(row, 'month')} month`) },
  ];
}

export function deviceTable(devices, { usage, enforcer }) {
  function name(device) {
    const badges = [restrictionBadge(device, enforcer), ...marks(device)].filter(Boolean);
    return titled(linkTo(device), [badges, whereabouts(device, badges.length > 0)]);
  }
  return h('div', { class: 'linked use' }, table([
    { title: 'Device', class: 'grow', cell: name },
    { title: 'Last minute', class: 'wide roomy', cell: activity },
    { title: 'Now', class: 'number wide', cell: liveRates },
    ...useColumns(device => usageOf(usage, device)),
  ], devices, device => device.macaddr));
}

const staleness = 15 * minute; // last_seen lags by up to ten minutes

/** A phone has room for one thing here: a badge, a busy device's rate, when it was last seen, or its address. */
function whereabouts({ macaddr, macaddrs, addresses, last_seen, maker, random_mac }, badged) {
  const active = directions.some(({ key }) => feed.recent(macaddrs, key).some(Boolean));
  const away = !active && last_seen > 0 && server.now() - last_seen > staleness;
  const { down, up } = feed.rates(macaddrs);
  const [address, seen] = [addresses[0] ?? macaddr, away && `seen ${ago(last_seen, server.now())}`];
  return [
    h('span', { class: 'wide' }, [address, maker, random_mac && 'random MAC', seen].filter(Boolean).join(' · ')),
    !badged && h('span', { class: 'narrow' }, down + up > 0 ? rate(down + up) : seen || address),
  ];
}
