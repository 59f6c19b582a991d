// Every device, under the person that it belongs to.

import { h, patch } from '../lib/dom.js';
import { ago, counted, fullTime, minute, size, sum } from '../lib/format.js';
import { maxShownDevices } from '../lib/limits.js';
import { server } from '../lib/server.js';
import { checkbox, confirmDialog, field, formDialog } from '../ui/form.js';
import { button, card, empty, iconButton, table, titled } from '../ui/parts.js';
import { feed } from './feed.js';
import { activity, directions, liveRates, noDevices, restrictionBadge } from './parts.js';
import { assignDevice, forgetDevice, loadDevices, loadEnforcer, loadUsage, nameDevice, peopleOf, setDeviceStatus } from './tables.js';

export function devices(page) {
  const groups = h('div', { class: 'stack devices' });
  const search = h('input', { type: 'search', placeholder: 'Find a device', 'aria-label': 'Find a device', oninput: draw });
  let all, enforcer, today = new Map(), month = new Map(), most = maxShownDevices;

  const columns = [
    { title: 'Device', class: 'grow', cell: device => titled(device.label, [restrictionBadge(device, enforcer), whereabouts(device)]) },
    { title: 'Last minute', class: 'wide', cell: device => activity(device.macaddr) },
    { title: 'Now', class: 'number', cell: device => liveRates(device.macaddr) },
    { title: 'Today', class: 'number wide amount', cell: device => size(today.get(device.macaddr) ?? 0) },
    { title: 'This month', class: 'number wide amount', cell: device => size(month.get(device.macaddr) ?? 0) },
    {
      title: h('span', { class: 'unseen' }, 'Details'),
      cell: device => iconButton(server.admin ? 'edit' : 'info', `${server.admin ? 'Edit' : 'About'} ${device.label}`,
        () => deviceDialog(device, peopleOf(all), enforcer, page.refresh)),
    },
  ];

  function group(person, members, room) {
    const total = `${counted(members.length, 'device')} · ${size(sum(members, device => today.get(device.macaddr) ?? 0))} today`;
    return card(person || 'Shared or unassigned', h('span', { class: 'quiet' }, total),
      room > 0 && table(columns, members.slice(0, room), device => device.macaddr),
      members.length > room && h('p', { class: 'footnote' }, button(`Show ${members.length - room} more`, showAll)));
  }

  function showAll() {
    most = Infinity;
    draw();
  }

  function draw() {
    if (!all) return;
    const wanted = search.value.trim().toLowerCase();
    const found = all.filter(device => [device.label, device.person, device.hostname, device.macaddr, ...device.addresses].join(' ').toLowerCase().includes(wanted));
    const byPerson = Map.groupBy(found, device => device.person.toLowerCase());
    const people = [...peopleOf(found), ''].filter(person => byPerson.has(person.toLowerCase()));
    const members = people.map(person => byPerson.get(person.toLowerCase()));
    const rooms = share(most, members.map(list => list.length));
    patch(groups, found.length
      ? people.map((person, i) => group(person, members[i], rooms[i]))
      : h('section', { class: 'card' }, all.length ? empty('devices', 'No device matches', 'Try part of a name, a person or an address.') : noDevices()));
  }

  feed.addEventListener('tick', draw, { signal: page.signal });
  page.every(2, async () => {
    enforcer = await loadEnforcer();
    all = await loadDevices();
    draw();
  });
  page.every(15, async () => {
    [today, month] = [await loadUsage('day'), await loadUsage('month')];
    draw();
  });
  page.actions.append(search);
  return groups;
}

/** Deals out rows in turn to those who still want one, so that one person's crowd hides nobody else's devices. */
function share(rows, wants) {
  if (rows >= sum(wants, want => want)) return wants;
  const given = wants.map(() => 0);
  for (let i = 0; rows > 0; i = (i + 1) % wants.length) {
    if (given[i] < wants[i]) {
      given[i]++;
      rows--;
    }
  }
  return given;
}

const staleness = 15 * minute; // last_seen lags by up to ten minutes

function whereabouts({ macaddr, addresses, last_seen }) {
  const active = directions.some(({ key }) => feed.device(macaddr, key).some(Boolean));
  const away = !active && last_seen > 0 && server.now() - last_seen > staleness;
  return [addresses[0] ?? macaddr, addresses.length > 1 && ` +${addresses.length - 1}`, away && ` · seen ${ago(last_seen, server.now())}`];
}

function facts({ macaddr, hostname, addresses, first_seen }) {
  const known = [['MAC', macaddr], ['Host name', hostname], ['Addresses', addresses.join('\n')], ['First seen', first_seen && fullTime(first_seen)]];
  return h('dl', { class: 'facts' }, known.filter(([, value]) => value).map(([term, value]) => [h('dt', {}, term), h('dd', {}, value)]));
}

function deviceDialog(device, people, enforcer, changed) {
  const { macaddr, label } = device;
  if (!server.admin) {
    formDialog({ title: label, content: facts(device) });
    return;
  }
  const forget = () => confirmDialog(`Forget ${label}?`,
    'Its name and person are lost, and it is no longer denied. If it comes back, it counts as a new device.', 'Forget', async () => {
      await forgetDevice(macaddr);
      dialog.close();
      changed();
    });
  const dialog = formDialog({
    title: label,
    content: [
      field('Name', h('input', { name: 'name', value: device.name, maxlength: 100, autocomplete: 'off' })),
      field('Person', h('input', { name: 'person', value: device.person, maxlength: 100, autocomplete: 'off', list: 'people' }),
        'One person’s devices can share an allowance.'),
      h('datalist', { id: 'people' }, people.map(value => h('option', { value }))),
      checkbox('denied', 'Deny it the Internet', device.status === 'deny',
        enforcer.mode === 'enforcing' ? 'It can still reach the home network.' : 'This has no effect while the server is not enforcing.'),
      facts(device),
    ],
    action: 'Save',
    extra: button('Forget', forget, { kind: 'plain bad' }),
    async submit({ name, person, denied }) {
      if (name.trim() !== device.name) await nameDevice(macaddr, name.trim());
      if (person.trim() !== device.person) await assignDevice(macaddr, person.trim());
      if (Boolean(denied) !== (device.status === 'deny')) await setDeviceStatus(macaddr, denied ? 'deny' : 'permit');
      changed();
    },
  });
}
