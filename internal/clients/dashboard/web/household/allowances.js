// The allowances: how much of each is used, whether it will last, and the buttons that change it.

import { h, patch } from '../lib/dom.js';
import { size } from '../lib/format.js';
import { server } from '../lib/server.js';
import { icon } from '../ui/icons.js';
import { button, empty, iconButton, titled } from '../ui/parts.js';
import { toastError } from '../ui/toast.js';
import { allowanceDialog, calendarDialog, pauseDialog, removeDialog, topUpDialog } from './allowance-dialogs.js';
import { allowanceName, outlookText, resetText, ruleText, stateBadge, usageMeter, usageText } from './allowance-parts.js';
import { enforcement } from './parts.js';
import { byText, loadAllowances, loadEnforcer, personPrefix, resumeAllowance } from './tables.js';

const kinds = ['home', 'person', 'devices', 'add']; // their icons, in the order of the page

function kindOf({ who }) {
  if (who === 'household') return 'home';
  if (who === 'default') return 'add';
  return who.startsWith(personPrefix) ? 'person' : 'devices';
}

const inPageOrder = (a, b) => kinds.indexOf(kindOf(a)) - kinds.indexOf(kindOf(b)) || byText(allowanceName)(a, b);

export function allowances(page) {
  const content = h('div', { class: 'stack' });
  if (server.admin) {
    page.actions.append(
      button('Calendar', () => calendarDialog(page.refresh).catch(toastError), { symbol: 'calendar' }),
      button('Set an allowance', () => allowanceDialog(null, page.refresh).catch(toastError), { symbol: 'add', kind: 'primary' }));
  }
  page.every(1, async () => {
    const enforcer = await loadEnforcer();
    const all = (await loadAllowances()).sort(inPageOrder);
    patch(content, enforcement(enforcer), all.length
      ? h('div', { class: 'allowances' }, all.map(allowance => allowanceCard(allowance, enforcer, page.refresh)))
      : h('section', { class: 'card' }, empty('allowances', 'No allowances yet',
        server.admin ? 'Choose “Set an allowance”' : 'Sign in with the admin token', ' to give a device, a person or the whole household so much a day, a week or a month.')));
  });
  return content;
}

function allowanceCard(allowance, enforcer, changed) {
  return h('section', { class: 'card allowance', 'data-key': allowance.who, 'aria-label': allowanceName(allowance) },
    h('header', {},
      h('span', { class: 'emblem' }, icon(kindOf(allowance))),
      titled(h('h2', {}, allowanceName(allowance)), ruleText(allowance)),
      stateBadge(allowance, enforcer)),
    h('div', { class: 'usage' }, usage(allowance)),
    server.admin && h('footer', {}, controls(allowance, changed)));
}

function usage(allowance) {
  const { who, state, extra, inherited } = allowance;
  if (who === 'default') return h('p', { class: 'quiet' }, 'Each device that is first seen from now on gets an allowance like this of its own.');
  if (!state) return h('p', { class: 'quiet' }, 'Starting to count…');
  if (state === 'invalid') return h('p', {}, outlookText(allowance));
  return [
    h('div', { class: 'spread' }, h('b', {}, usageText(allowance)), extra > 0 && h('span', { class: 'quiet' }, `with ${size(extra)} topped up`)),
    usageMeter(allowance),
    h('p', {}, outlookText(allowance)),
    h('p', { class: 'quiet' }, resetText(allowance), inherited && ' · follows the default'),
  ];
}

function controls(allowance, changed) {
  const name = allowanceName(allowance);
  const control = (label, act) => button(label, act, { name: `${label} ${name}` });
  return [
    allowance.who !== 'default' && [
      control('Top up', () => topUpDialog(allowance, changed)),
      allowance.paused > server.now()
        ? control('Resume', () => resumeAllowance(allowance.who).then(changed, toastError))
        : control('Pause', () => pauseDialog(allowance, changed)),
    ],
    control('Edit', () => allowanceDialog(allowance, changed).catch(toastError)),
    iconButton('remove', `Remove ${name}`, () => removeDialog(allowance, changed)),
  ];
}
