// The allowances: how much of each is used, whether it will last, and the buttons that change it.

import { h, patch } from '../lib/dom.js';
import { server } from '../lib/server.js';
import { act, button, empty } from '../ui/parts.js';
import { editAllowanceDialog, newAllowanceDialog, pauseAllowanceDialog, removeAllowanceDialog, topUpDialog } from './allowance-dialogs.js';
import { allowanceName, amountText, outlookText, resetText, ruleText, stateBadge, usageMeter, usageText } from './allowance-parts.js';
import { changeAllowance, loadAllowances, loadEnforcer } from './model.js';
import { enforcement, inLimitOrder, limitCard } from './parts.js';
import { linkTo } from './who.js';

export function allowances(page) {
  const content = h('div', { class: 'stack' });
  if (server.admin) page.actions.append(button('Set an allowance', () => newAllowanceDialog(), { symbol: 'add', kind: 'primary' }));
  page.every(1, async () => {
    const [enforcer, all] = await Promise.all([loadEnforcer(), loadAllowances()]);
    patch(content, enforcement(enforcer), all.length
      ? h('div', { class: 'limits' }, all.sort(inLimitOrder).map(allowance => allowanceCard(allowance, enforcer)))
      : h('section', { class: 'card' }, empty('allowances', 'No allowances yet', server.admin ? 'Choose “Set an allowance”' : 'Sign in with the admin token',
        ' to give a device, a person, a network or the whole household so much data or time.')));
  });
  return content;
}

export function allowanceCard(allowance, enforcer) {
  return limitCard({
    limit: allowance,
    kind: 'allowance',
    name: allowanceName(allowance),
    title: linkTo(allowance),
    rule: ruleText(allowance),
    state: stateBadge(allowance, enforcer),
    body: usage(allowance),
    controls: [
      allowance.kind !== 'default' && ['Top up', () => topUpDialog(allowance)],
      allowance.kind !== 'default' && (allowance.paused
        ? ['Resume', act(() => changeAllowance(allowance, { paused: false }))]
        : ['Pause', () => pauseAllowanceDialog(allowance)]),
    ],
    edit: () => editAllowanceDialog(allowance),
    remove: () => removeAllowanceDialog(allowance),
  });
}

function usage(allowance) {
  const { kind, state, extra, inherited } = allowance;
  if (kind === 'default') return h('p', { class: 'quiet' }, 'Each device that is first seen from now on gets an allowance like this of its own.');
  if (!state) return h('p', { class: 'quiet' }, 'Starting to count…');
  if (state === 'invalid') return h('p', {}, outlookText(allowance));
  return [
    h('div', { class: 'spread' }, h('b', {}, usageText(allowance)), extra > 0 && h('span', { class: 'quiet' }, `with ${amountText(allowance, extra)} topped up`)),
    usageMeter(allowance),
    h('p', {}, outlookText(allowance)),
    h('p', { class: 'quiet' }, resetText(allowance), inherited && ' · follows the default'),
  ];
}
