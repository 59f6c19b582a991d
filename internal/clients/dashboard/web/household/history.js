// Use by hour, day and month: of all devices side by side, or of one by direction.

import { cql, csvAddress, select } from '../lib/api.js';
import { h, patch } from '../lib/dom.js';
import { percent, size, sum } from '../lib/format.js';
import { server } from '../lib/server.js';
import { bars, chart, legend, swatch } from '../ui/chart.js';
import { segments } from '../ui/form.js';
import { icon } from '../ui/icons.js';
import { bar, empty, table, titled } from '../ui/parts.js';
import { deviceOptions, directions } from './parts.js';
import { periods, slotsOf } from './periods.js';
import { loadDevices } from './tables.js';

const colouredDevices = 6;

export function history(page) {
  const chooser = h('select', { 'aria-label': 'Device', onchange: page.refresh });
  const download = h('a', { class: 'button' }, icon('download'), 'Export');
  const [header, nothing, totals] = [h('header', {}), h('div', {}), h('section', { class: 'card', hidden: true })];
  const picture = chart('Use over time');
  let name = 'day';

  page.actions.append(chooser, segments('period', 'Period', Object.entries(periods).map(([key, { label }]) => [key, label]), name, event => {
    name = event.target.value;
    page.refresh();
  }), download);

  page.every(20, async () => {
    const devices = await loadDevices();
    patch(chooser, deviceOptions(devices));
    const [period, macaddr] = [periods[name], chooser.value];
    Object.assign(download, { href: csvAddress(everything(name, macaddr)), download: `history-by-${name}.csv` });

    const recent = await loadRecent(name, macaddr);
    const { slots, slotOf } = slotsOf(period, recent.at(-1)?.start ?? server.now(), server.now());
    const rows = recent.map(row => ({ ...row, slot: slotOf(row.start) })).filter(({ slot }) => slot >= 0);
    const users = byDevice(rows, devices);
    const series = macaddr ? directionSeries(rows, slots) : deviceSeries(users, slots);

    patch(header, h('h2', {}, period.heading, h('span', { class: 'quiet' }, ` · ${size(sum(rows, both))}`)), rows.length > 0 && legend(series));
    patch(nothing, rows.length === 0 && empty('history', 'Nothing recorded in this time', 'Use is added here about once a minute.'));
    picture.element.hidden = totals.hidden = rows.length === 0;
    picture.draw({ marks: bars, series, slots, format: size });
    patch(totals, totalsTable(users, !macaddr));
  });
  return [h('section', { class: 'card history' }, header, nothing, picture.element), totals];
}

const both = ({ down, up }) => down + up;

function loadRecent(name, macaddr) {
  const seconds = Math.ceil((periods[name].slots + 1) * periods[name].length / 1000);
  return select(cql`
    select start, macaddr, down, up from History
    where period = ${name} and epoch(start) > epoch(now()) - ${seconds} and (macaddr = ${macaddr} or ${macaddr === ''}) order by start`);
}

/** The export has all that is kept, and not only what the chart shows. */
const everything = (name, macaddr) => cql`
  select start, coalesce(nullif(name, ''), h.macaddr) as device, coalesce(person, '') as person, h.macaddr, down, up
  from History h left join Devices d on d.macaddr = h.macaddr
  where period = ${name} and (h.macaddr = ${macaddr} or ${macaddr === ''}) order by start, device`;

/** Returns each device's rows and totals, the heaviest first. */
function byDevice(rows, devices) {
  const known = new Map(devices.map(device => [device.macaddr, device]));
  return [...Map.groupBy(rows, row => row.macaddr)]
    .map(([macaddr, own]) => ({
      macaddr,
      label: known.get(macaddr)?.label ?? (macaddr || 'Other devices'),
      person: known.get(macaddr)?.person,
      rows: own,
      down: sum(own, row => row.down),
      up: sum(own, row => row.up),
    }))
    .sort((a, b) => both(b) - both(a))
    .map((user, rank) => ({ ...user, colour: rank < colouredDevices ? `series-${rank + 1}` : 'series-rest' }));
}

function bySlot(rows, slots, amount) {
  const values = slots.map(() => 0);
  for (const row of rows) values[row.slot] += amount(row);
  return values;
}

const directionSeries = (rows, slots) => directions.map(direction => ({ ...direction, values: bySlot(rows, slots, row => row[direction.key]) }));

function deviceSeries(users, slots) {
  return [...Map.groupBy(users, user => user.colour)].map(([colour, members]) => ({
    colour,
    name: members.length > 1 ? 'Others' : members[0].label,
    values: bySlot(members.flatMap(user => user.rows), slots, both),
  }));
}

function totalsTable(users, compared) {
  const total = sum(users, both);
  return table([
    { title: 'Device', class: 'grow', cell: user => titled([compared && swatch(user.colour), user.label, user.person && h('span', { class: 'quiet' }, ` · ${user.person}`)]) },
    compared && { title: 'Share', class: 'wide', cell: user => h('div', { class: 'share' }, bar(both(user) / total), percent(both(user) / total || 0)) },
    { title: 'Download', class: 'number wide amount', cell: user => size(user.down) },
    { title: 'Upload', class: 'number wide amount', cell: user => size(user.up) },
    { title: 'Total', class: 'number amount', cell: user => h('b', {}, size(both(user))) },
  ], users, user => user.macaddr);
}
