// Fields that several of the household's dialogs have, each with the function that reads it.

import { h } from '../lib/dom.js';
import { size } from '../lib/format.js';
import { field, options, segmentsField, showField } from '../ui/form.js';
import { loadMembers, loadUsage } from './model.js';
import { whoOptions } from './who.js';

// The units of each kind of amount, in the order in which they are tried for showing one.
const units = {
  bytes: { TB: 1e12, GB: 1e9, MB: 1e6, TiB: 2 ** 40, GiB: 2 ** 30, MiB: 2 ** 20 },
  seconds: { days: 86400, hours: 3600, minutes: 60 },
};
const usualUnit = { bytes: 'MB', seconds: 'minutes' };

/** An amount of bytes or seconds, in a unit that holds it exactly, so that 2 GiB does not come back as 2.15 GB. With null it may be left empty. */
export function amountField(name, label, kind, amount, hint) {
  const sizes = units[kind];
  const unit = Object.keys(sizes).find(key => amount >= sizes[key] && amount * 10 % sizes[key] === 0) ?? usualUnit[kind];
  const input = h('input', { name, type: 'number', step: 'any', inputmode: 'decimal', required: amount !== null, value: amount !== null && amount / sizes[unit] });
  const choices = Object.keys(sizes).sort((a, b) => sizes[a] - sizes[b]).map(key => [key, key]);
  return field(label, h('div', { class: 'pair' }, input, h('select', { name: `${name}_unit`, 'aria-label': 'Unit' }, options(choices, unit))), hint);
}

/** Returns undefined for a field that is empty or hidden. */
export function amountOf(values, name) {
  if (!values[name]) return undefined;
  const unit = values[`${name}_unit`];
  const amount = Math.round(values[name] * (units.bytes[unit] ?? units.seconds[unit]));
  if (Number.isSafeInteger(amount)) return amount;
  throw new Error(`${values[name]} ${unit} is more than ${unit in units.bytes ? `the ${size(Number.MAX_SAFE_INTEGER)} that ` : ''}can be set here`);
}

const megabit = 125_000; // in bytes

export const speedField = (label, rate) =>
  field(`${label}, in Mbit/s`, h('input', { name: 'megabits', type: 'number', step: 'any', inputmode: 'decimal', required: true, value: (rate || megabit) / megabit }));

export const speedOf = ({ megabits }) => megabits && Math.round(megabits * megabit);

/** How long something is to last. */
export const duration = {
  fields: endless => [
    segmentsField('duration', 'For', [['1800', '30 min'], ['3600', '1 hour'], ['other', 'Other'], ['', endless]], '3600'),
    amountField('length', 'How long', 'seconds', 3 * 3600),
  ],
  adjust: ({ elements }) => showField(elements.length_unit, elements.duration.value === 'other'),
  /** Returns seconds, or undefined for no end. */
  of: values => values.duration === 'other' ? amountOf(values, 'length') : Number(values.duration) || undefined,
};

const typedWho = 'address';

/** Whom a new limit is for. `others` are further choices, as pairs of a who and a label. */
export const whom = {
  async fields(others, withLines) {
    const lines = withLines ? Object.keys((await loadUsage()).lines) : [];
    return [
      field('For', h('select', { name: 'who', required: true },
        h('option', { value: '' }, 'Choose…'),
        whoOptions(await loadMembers(), lines),
        h('optgroup', { label: 'Others' }, options([['household', 'The whole household'], ...others, [typedWho, 'An address or a network…']])))),
      field('Address or network', h('input', { name: 'address', required: true, autocomplete: 'off', autocapitalize: 'off', placeholder: '192.168.2.0/24' }),
        'The devices of a network, such as the guests’, share one limit.'),
    ];
  },
  adjust: ({ elements }) => elements.who && showField(elements.address, elements.who.value === typedWho),
  of: ({ who, address }) => who === typedWho ? address.trim() : who,
};
