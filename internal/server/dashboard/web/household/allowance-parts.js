// How an allowance is put into words and pictures. The server judges its outlook.

import { h } from '../lib/dom.js';
import { capitalised, date, day, hoursAndMinutes, percent, rate, size, span, when } from '../lib/format.js';
import { server } from '../lib/server.js';
import { badge, width } from '../ui/parts.js';
import { nameOf } from './who.js';

const tones = { ok: 'good', warning: 'warn', exceeded: 'bad', invalid: 'bad' };
const thisPeriod = { day: 'today', week: 'this week', month: 'this month' };
const eachPeriod = { day: 'daily', week: 'weekly', month: 'monthly' };

/** Tells it from the others that the same person has. */
export const allowanceName = allowance => `${nameOf(allowance)} (${allowance.unit === 'seconds' ? 'time online' : eachPeriod[allowance.period] ?? allowance.period})`;

export const amountText = ({ unit }, amount) => unit === 'seconds' ? hoursAndMinutes(amount) : size(amount);

const fractionUsed = ({ used, allowed }) => allowed > 0 ? used / allowed : 1;

export const byUrgency = (a, b) => (a.state === 'paused') - (b.state === 'paused') || fractionUsed(b) - fractionUsed(a);

export function stateBadge(allowance, enforcer) {
  const { state, action } = allowance;
  const outcome = enforcer.mode === 'enforcing' && allowance.outlook !== 'free' && { block: 'Blocked', throttle: 'Slowed' }[action];
  const text = { exceeded: outcome || 'Used up', paused: 'Paused', invalid: 'Invalid' }[state] ?? `${percent(fractionUsed(allowance))} used`;
  return state && badge(state === 'ok' ? '' : tones[state] ?? '', text);
}

/** A bar of what is used, and behind it a fainter one of what will be by the reset. */
export function usageMeter(allowance) {
  const { used, allowed, forecast, state, outlook } = allowance;
  return h('div', {
    class: `bar meter ${tones[state] ?? 'paused'}`, role: 'meter', 'aria-label': allowanceName(allowance),
    'aria-valuemin': 0, 'aria-valuemax': allowed, 'aria-valuenow': Math.min(used, allowed), 'aria-valuetext': usageText(allowance),
  },
  h('span', { class: 'forecast', style: width(['lasts', 'runs_out'].includes(outlook) ? forecast / allowed : 0) }),
  h('span', { style: width(fractionUsed(allowance)) }));
}

export const usageText = allowance => `${amountText(allowance, allowance.used)} of ${amountText(allowance, allowance.allowed)} ${thisPeriod[allowance.period] ?? ''}`;

export function ruleText(allowance) {
  const outcome = { block: 'then blocked', throttle: `then slowed to ${rate(allowance.rate)}`, warn: 'then an alert' }[allowance.action];
  return `${amountText(allowance, allowance.bytes)}${allowance.unit === 'seconds' ? ' online' : ''} a ${allowance.period}, ${outcome ?? allowance.action}`;
}

export const resetText = ({ resets }) => `Resets ${when(resets, server.now())}, in ${span(resets - server.now())}`;

export function outlookText(allowance) {
  const { outlook, outlook_text, used, allowed, forecast, runs_out, paused_until } = allowance;
  const now = server.now();
  switch (outlook) {
    case 'invalid': return 'Its period or its action is not one that the server knows. Edit it.';
    case 'paused': return paused_until ? `Not counted until it resumes ${when(paused_until, now)}` : 'Not counted until it is resumed';
    case 'used_up': return used > allowed ? `${amountText(allowance, used - allowed)} over` : 'All used';
    case 'runs_out': return `At this rate it runs out ${runs_out - now < day ? when(runs_out, now) : `on ${date(runs_out)}`}`;
    case 'lasts': return `Should last: about ${amountText(allowance, forecast)} by the reset`;
    default: return capitalised(outlook_text);
  }
}
