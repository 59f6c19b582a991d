// How an allowance is put into words and pictures.

import { h } from '../lib/dom.js';
import { day, percent, rate, size, span, when } from '../lib/format.js';
import { server } from '../lib/server.js';
import { badge, width } from '../ui/parts.js';
import { forever, personPrefix } from './tables.js';

const tones = { ok: 'good', warning: 'warn', exceeded: 'bad', invalid: 'bad' };
const thisPeriod = { day: 'today', week: 'this week', month: 'this month' };

export function allowanceName({ who, name }) {
  if (who === 'household') return 'Whole household';
  if (who === 'default') return 'Each new device';
  return who.startsWith(personPrefix) ? who.slice(personPrefix.length) : name || who;
}

const fractionUsed = ({ used, allowed }) => allowed > 0 ? used / allowed : 1;

export const byUrgency = (a, b) => (a.state === 'paused') - (b.state === 'paused') || fractionUsed(b) - fractionUsed(a);

export function stateBadge(allowance, enforcer) {
  const { state, action } = allowance;
  const outcome = enforcer.mode === 'enforcing' && { block: 'Blocked', throttle: 'Slowed' }[action];
  const text = { exceeded: outcome || 'Used up', paused: 'Paused', invalid: 'Invalid' }[state] ?? `${percent(fractionUsed(allowance))} used`;
  return state && badge(state === 'ok' ? '' : tones[state] ?? '', text);
}

/** A bar of what is used, and behind it a fainter one of what will be by the reset. */
export function usageMeter(allowance) {
  const { used, allowed, forecast, state } = allowance;
  return h('div', {
    class: `bar meter ${tones[state] ?? 'paused'}`, role: 'meter', 'aria-label': allowanceName(allowance),
    'aria-valuemin': 0, 'aria-valuemax': allowed, 'aria-valuenow': Math.min(used, allowed), 'aria-valuetext': usageText(allowance),
  },
  h('span', { class: 'forecast', style: width(state === 'paused' ? 0 : forecast / allowed) }),
  h('span', { style: width(fractionUsed(allowance)) }));
}

export const usageText = ({ used, allowed, period }) => `${size(used)} of ${size(allowed)} ${thisPeriod[period] ?? ''}`;

export function ruleText(allowance) {
  const outcome = { block: 'then blocked', throttle: `then slowed to ${rate(allowance.rate)}`, warn: 'then an alert' }[allowance.action];
  return `${size(allowance.bytes)} a ${allowance.period}, ${outcome ?? allowance.action}`;
}

export const resetText = ({ resets }) => `Resets ${when(resets, server.now())}, in ${span(resets - server.now())}`;

export function outlookText({ state, used, allowed, forecast, runs_out, paused }) {
  const now = server.now();
  switch (state) {
    case 'invalid': return 'Its period or its action is not one that the server knows. Edit it.';
    case 'paused': return paused >= forever - day ? 'Not counted until it is resumed' : `Not counted until it resumes ${when(paused, now)}`;
    case 'exceeded': return `${size(used - allowed)} over`;
    default: return runs_out ? `At this rate it runs out ${when(runs_out, now)}` : `Should last: about ${size(forecast)} by the reset`;
  }
}
