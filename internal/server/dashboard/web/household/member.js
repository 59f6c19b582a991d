// The page of one device, #/devices/MAC, or of one person, #/people/NAME.

import { h, patch } from '../lib/dom.js';
import { ago, counted, fullTime, rate } from '../lib/format.js';
import { server } from '../lib/server.js';
import { act, button, card, empty, facts } from '../ui/parts.js';
import { newAllowanceDialog } from './allowance-dialogs.js';
import { allowanceCard } from './allowances.js';
import { deviceTable, marks } from './device-table.js';
import { feed } from './feed.js';
import { inbox } from './inbox.js';
import { blockButton, editDeviceDialog, forgetDialog, mergeDialog, speedDialog, unmergeDialog } from './member-dialogs.js';
import * as model from './model.js';
import { figures, inLimitOrder, item } from './parts.js';
import { requestsCard } from './requests.js';
import { newScheduleDialog } from './schedule-dialogs.js';
import { scheduleCard } from './schedules.js';
import { throughput } from './throughput.js';
import { usageBrowser } from './usage.js';
import { verdictCard } from './verdict.js';
import { linkTo, personLink, personWho } from './who.js';

export function devicePage(page) {
  const macaddr = page.argument.toLowerCase();
  return memberPage(page, ({ devices }) => devices.find(({ who, merged }) => who.toLowerCase() === macaddr || merged.includes(macaddr)), {
    kind: 'device', who: page.argument, missing: 'It is not among the devices. It may have been forgotten.',
  });
}

export function personPage(page) {
  return memberPage(page, ({ people }) => people.find(({ name }) => name.toLowerCase() === page.argument.toLowerCase()), {
    kind: 'person', who: personWho(page.argument), missing: 'Nobody of this name has a device now.',
  });
}

/** find picks the member from all. If it is gone, the page still shows the past that `who` has. */
function memberPage(page, find, { kind, who, missing }) {
  const [attention, tiles, limits, details] = ['stack', 'tiles', 'stack', 'stack'].map(name => h('div', { class: name }));
  const live = throughput();
  let member, household;
  const past = usageBrowser(page, () => ({ who: member?.who ?? who, by: 'device', split: kind === 'person' }));

  function drawRates() {
    if (!member) return;
    patch(tiles, figures(member.macaddrs, model.usageOf(household.usage, member)));
    live.draw(member.macaddrs);
    patch(details, kind === 'person' ? devicesCard(member, household) : detailsCard(member, household));
  }

  function draw() {
    page.title.textContent = member?.label ?? page.argument;
    for (const part of [tiles, live.element, limits, details]) part.hidden = !member;
    patch(page.subtitle, member && summary(member));
    patch(page.actions, member && server.admin && [
      blockButton(member, household.enforcer),
      kind === 'device' && button('Edit', () => editDeviceDialog(member, household.people), { symbol: 'edit' }),
    ]);
    if (!member) {
      patch(attention, h('section', { class: 'card' }, empty(kind === 'person' ? 'person' : 'devices', `No such ${kind}`, missing)));
      return;
    }
    patch(attention,
      requestsCard(household.requests.filter(({ macaddr }) => member.macaddrs.includes(macaddr))),
      verdictCard(member, household),
      kind === 'device' && server.admin && newcomerCard(member, household));
    patch(limits, limitsOf(member, household));
    drawRates();
  }

  page.title.textContent = '';
  feed.follow(page.signal, drawRates);
  inbox.addEventListener('alert', page.refresh, { signal: page.signal });
  page.every(2, async () => {
    const [members, usage, allowances, schedules, requests, enforcer] = await Promise.all([
      model.loadMembers(), model.loadUsage(), model.loadAllowances(), model.loadSchedules(), model.loadWaitingRequests(), model.loadEnforcer(),
    ]);
    household = { ...members, usage, allowances, schedules, requests, enforcer };
    member = find(members);
    draw();
  });
  return [attention, tiles, live.element, past, limits, details];
}

function summary(member) {
  if (member.kind === 'person') return counted(member.devices.length, 'device');
  const words = [member.person && personLink(member.person), member.maker, member.addresses[0], member.random_mac && 'random MAC'].filter(Boolean);
  return [marks(member), words.map((word, i) => [i > 0 && ' · ', word])];
}

function newcomerCard(device, { devices, people }) {
  const older = devices.find(({ who }) => who === device.same_as);
  if (!older && !device.new) return null;
  return h('section', { class: 'card attention info', 'data-key': 'newcomer' }, h('ul', { class: 'items' }, older
    ? item('same', 'info', 'merge', ['This may be ', linkTo(older), ' with a new MAC'], 'They give the same host name.',
      button('Merge', () => mergeDialog(device, devices), { kind: 'primary' }))
    : item('new', 'info', 'devices', 'This device is new', `It was first seen ${ago(device.first_seen, server.now())}.`,
      button('Name it', () => editDeviceDialog(device, people), { kind: 'primary' }),
      button('I know it', act(() => model.changeMember(device, { new: false }))))));
}

/** The limits that are the member's own come first, and then those that cover any of its devices. */
function limitsOf(member, { allowances, schedules, enforcer }) {
  const own = limit => limit.who.toLowerCase() === member.who.toLowerCase();
  const covering = limits => limits
    .filter(limit => own(limit) || limit.devices.some(macaddr => member.macaddrs.includes(macaddr)))
    .sort((a, b) => own(b) - own(a) || inLimitOrder(b, a));
  const cards = [...covering(allowances).map(allowance => allowanceCard(allowance, enforcer)), ...covering(schedules).map(scheduleCard)];
  return [
    h('header', { class: 'section-header' }, h('h2', {}, 'Limits'), server.admin && h('div', { class: 'actions' },
      button('Allowance', () => newAllowanceDialog(member), { symbol: 'add', name: 'Set an allowance' }),
      button('Schedule', () => newScheduleDialog(member), { symbol: 'add', name: 'Set a schedule' }),
      button(member.speed_limit ? `Speed limit: ${rate(member.speed_limit)}` : 'Speed limit', () => speedDialog(member), { symbol: member.speed_limit ? 'edit' : 'add' }))),
    cards.length > 0 ? h('div', { class: 'limits' }, cards) : h('p', { class: 'card quiet' }, `No allowance or schedule covers ${member.label}.`),
  ];
}

function devicesCard(person, household) {
  return card('Devices', null, deviceTable(household.devices.filter(({ macaddr }) => person.devices.includes(macaddr)), household));
}

function detailsCard(device, { devices }) {
  const { macaddr, merged, maker, random_mac, hostname, mdns_name, addresses, first_seen, last_seen, exempt } = device;
  const mergedMac = other => h('div', {}, server.admin && button('Separate', () => unmergeDialog(device, other), { kind: 'plain', name: `Separate ${other}` }), other);
  return card('Details', null,
    facts([
      ['MAC', macaddr],
      ['Merged MACs', merged.length > 0 && merged.map(mergedMac)],
      ['Maker', maker || (random_mac && 'None: a random MAC')],
      ['Host name', hostname],
      ['mDNS name', mdns_name],
      ['Addresses', addresses.join('\n')],
      ['Household’s limits', exempt && 'Exempt'],
      ['First seen', first_seen && fullTime(first_seen)],
      ['Last seen', last_seen && ago(last_seen, server.now())],
    ]),
    server.admin && h('div', { class: 'toolbar' },
      devices.length > 1 && button('Merge into another', () => mergeDialog(device, devices), { symbol: 'merge' }),
      button('Forget', () => forgetDialog(device), { kind: 'plain bad' })));
}
