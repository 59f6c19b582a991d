// The quality of each Wi-Fi link in the last minute, weakest first.

import { cql, select } from '../lib/api.js';
import { h, patch } from '../lib/dom.js';
import { percent, rate } from '../lib/format.js';
import { server } from '../lib/server.js';
import { badge, code, empty, table, titled } from '../ui/parts.js';
import { loadDevices } from './tables.js';

// The least signal in dBm for each grade. Calls and video need about -67.
const grades = [
  { floor: -55, bars: 4, tone: 'good', name: 'Excellent' },
  { floor: -67, bars: 3, tone: 'good', name: 'Good' },
  { floor: -75, bars: 2, tone: 'warn', name: 'Fair' },
  { floor: -Infinity, bars: 1, tone: 'bad', name: 'Weak' },
];
const listed = 100;

export function wifi(page) {
  const content = h('section', { class: 'card' });
  page.every(2, async () => {
    // An rssi of 0 means that the frames had none.
    const links = !server.has('Links') ? [] : await select(cql`
      select macaddr, avg(nullif(rssi, 0.0)) as signal, sum(nretries) as retries, sum(npkts) as frames, sum(nbytes) / 60.0 as speed
      from Links [range 1 minute] group by macaddr order by frames desc limit ${listed}`);
    const devices = new Map((server.household ? await loadDevices() : []).map(device => [device.macaddr, device]));
    const stranger = link => !devices.has(link.macaddr);
    links.sort((a, b) => stranger(a) - stranger(b) || (a.signal ?? 0) - (b.signal ?? 0));
    patch(content, links.length
      ? [linkTable(links, devices), h('p', { class: 'footnote' },
        'Means of the last minute, as heard at the router. With a weak signal, move the device or the router. Many retries with a good signal mean a crowded channel.')]
      : empty('wifi', 'No Wi-Fi frames in the last minute', 'Signal and retries come from capturing on a wireless interface in monitor mode, which fills ', code('Links'), '.'));
  });
  return content;
}

function linkTable(links, devices) {
  const grade = ({ signal }) => signal !== null && grades.find(({ floor }) => signal >= floor);
  return table([
    {
      title: 'Device',
      class: 'grow',
      cell: ({ macaddr }) => titled(devices.get(macaddr)?.label ?? macaddr, devices.has(macaddr) ? devices.get(macaddr).person || macaddr : 'Not a known device'),
    },
    { title: 'Quality', class: 'wide', cell: link => grade(link) && badge(grade(link).tone, grade(link).name) },
    { title: 'Signal', class: 'number', cell: link => grade(link) ? [signalBars(grade(link)), `${Math.round(link.signal)} dBm`] : '–' },
    { title: 'Retries', class: 'number', cell: ({ retries, frames }) => percent(retries / (frames || 1)) },
    { title: 'Sending', class: 'number wide amount', cell: ({ speed }) => rate(speed) },
  ], links, link => link.macaddr);
}

function signalBars({ bars, tone }) {
  return h('span', { class: `signal ${tone}`, 'aria-hidden': 'true' }, [1, 2, 3, 4].map(n => h('i', { class: n <= bars && 'lit' })));
}
