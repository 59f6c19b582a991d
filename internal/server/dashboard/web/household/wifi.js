// The quality of each Wi-Fi link in the last minute, weakest first.

import { select } from '../lib/api.js';
import { h, patch } from '../lib/dom.js';
import { counted, percent, rate } from '../lib/format.js';
import { maxShownStrangers } from '../lib/limits.js';
import { server } from '../lib/server.js';
import { badge, code, empty, table, titled } from '../ui/parts.js';
import { loadMembers } from './model.js';
import { linkTo } from './who.js';

// The least signal in dBm for each grade. Calls and video need about -67.
const grades = [
  { floor: -55, bars: 4, tone: 'good', name: 'Excellent' },
  { floor: -67, bars: 3, tone: 'good', name: 'Good' },
  { floor: -75, bars: 2, tone: 'warn', name: 'Fair' },
  { floor: -Infinity, bars: 1, tone: 'bad', name: 'Weak' },
];

export function wifi(page) {
  const content = h('section', { class: 'card' });
  page.every(2, async () => {
    const known = server.household ? (await loadMembers()).devices : [];
    const devices = new Map(known.flatMap(device => [device.macaddr, ...device.merged].map(macaddr => [macaddr, device])));
    const stranger = link => !devices.has(link.macaddr);
    const heard = server.has('Links') ? await loadLinks(devices.size) : [];
    const links = [...heard.filter(link => !stranger(link)), ...heard.filter(stranger).slice(0, maxShownStrangers)];
    const omitted = (heard[0]?.heard ?? 0) - links.length;
    links.sort((a, b) => stranger(a) - stranger(b) || (a.signal ?? 0) - (b.signal ?? 0));
    patch(content, links.length
      ? [linkTable(links, devices), h('p', { class: 'footnote' },
        omitted > 0 && `Left out ${counted(omitted, 'quieter transmitter')}, none of them a known device. `,
        'Means of the last minute, as heard at the router. With a weak signal, move the device or the router. Many retries with a good signal mean a crowded channel.')]
      : empty('wifi', 'No Wi-Fi frames in the last minute', 'Signal and retries come from this machine’s own access points, or from an interface in monitor mode, which fill ', code('Links'), '.'));
  });
  return content;
}

/** Returns the known devices' links and then the busiest others, each with how many were `heard` in all. An rssi of 0 means that the frames had none. */
function loadLinks(knownCount) {
  const known = server.household ? 'macaddr in (select macaddr from Devices union select macaddr from MergedMacs)' : 'false';
  return select({
    params: [knownCount + maxShownStrangers],
    cql: `select macaddr, avg(nullif(rssi, 0.0)) as signal, sum(nretries) as retries, sum(npkts) as frames, sum(nbytes) / 60.0 as speed,
            ${known} as known, (select count(distinct macaddr) from Links [range 1 minute]) as heard
          from Links [range 1 minute] group by macaddr order by known desc, frames desc limit ?`,
  });
}

function linkTable(links, devices) {
  const grade = ({ signal }) => signal !== null && grades.find(({ floor }) => signal >= floor);
  return table([
    {
      title: 'Device',
      class: 'grow',
      cell: ({ macaddr }) => devices.has(macaddr) ? titled(linkTo(devices.get(macaddr)), devices.get(macaddr).person || macaddr) : titled(macaddr, 'Not a known device'),
    },
    { title: 'Quality', class: 'wide', cell: link => grade(link) && badge(grade(link).tone, grade(link).name) },
    { title: 'Signal', class: 'number', cell: link => grade(link) ? [signalBars(grade(link)), `${Math.round(link.signal)} dBm`] : '–' },
    { title: 'Retries', class: 'number', cell: ({ retries, frames }) => percent(retries / (frames || 1)) },
    { title: 'Traffic', class: 'number wide amount', cell: ({ speed }) => rate(speed) },
  ], links, link => link.macaddr);
}

function signalBars({ bars, tone }) {
  return h('span', { class: `signal ${tone}`, 'aria-hidden': 'true' }, [1, 2, 3, 4].map(n => h('i', { class: n <= bars && 'lit' })));
}
