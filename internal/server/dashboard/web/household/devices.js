// Every device, under the person that it belongs to. #/devices/MAC is one of them.

import { h, patch } from '../lib/dom.js';
import { counted, size, sum } from '../lib/format.js';
import { maxShownDevices } from '../lib/limits.js';
import { button, card, empty } from '../ui/parts.js';
import { deviceTable } from './device-table.js';
import { feed } from './feed.js';
import { devicePage } from './member.js';
import { bytesIn, loadEnforcer, loadMembers, loadUsage, usageOf } from './model.js';
import { noDevices, restrictionBadge } from './parts.js';
import { linkTo } from './who.js';

export function devices(page) {
  if (page.argument) return devicePage(page);

  const groups = h('div', { class: 'stack' });
  const search = h('input', {
    type: 'search', value: page.options.get('find'), placeholder: 'Find a device', 'aria-label': 'Find a device', oninput: draw,
    onchange: () => page.remember({ find: search.value }), // not at each key, since browsers ration changes of the address
  });
  let household, most = maxShownDevices;

  function group(person, members, room) {
    const today = person ? bytesIn(usageOf(household.usage, person).today) : sum(members, device => bytesIn(usageOf(household.usage, device).today));
    return card(person ? [linkTo(person), ' ', restrictionBadge(person, household.enforcer)] : 'Shared devices',
      h('span', { class: 'quiet' }, h('span', { class: 'wide' }, `${counted(members.length, 'device')} · `), `${size(today)} today`),
      room > 0 && deviceTable(members.slice(0, room), household),
      members.length > room && h('p', { class: 'footnote' }, button(`Show ${members.length - room} more`, showAll)));
  }

  function showAll() {
    most = Infinity;
    draw();
  }

  function draw() {
    if (!household) return;
    const wanted = search.value.trim().toLowerCase();
    const found = household.devices.filter(device => searchText(device).includes(wanted));
    const byPerson = Map.groupBy(found, device => device.person);
    const owners = [...household.people, null].filter(person => byPerson.has(person?.name ?? ''));
    const members = owners.map(person => byPerson.get(person?.name ?? ''));
    const rooms = share(most, members.map(list => list.length));
    patch(groups, found.length
      ? owners.map((person, i) => group(person, members[i], rooms[i]))
      : h('section', { class: 'card' }, wanted ? empty('devices', 'No device matches', 'Try part of a name, a person, a maker or an address.') : noDevices()));
  }

  feed.follow(page.signal, draw);
  page.every(2, async () => {
    const [members, usage, enforcer] = await Promise.all([loadMembers(), loadUsage(), loadEnforcer()]);
    household = { ...members, usage, enforcer };
    draw();
  });
  page.actions.append(search);
  return groups;
}

const searchText = ({ label, person, hostname, mdns_name, maker, macaddr, merged, addresses }) =>
  [label, person, hostname, mdns_name, maker, macaddr, ...merged, ...addresses].join(' ').toLowerCase();

/** Shares rows evenly among those who want them, so that a person with many devices hides nobody else's. */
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
