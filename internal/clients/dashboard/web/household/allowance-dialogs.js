// The forms that set, top up, pause and remove an allowance, and set the calendar of them all.

import { h } from '../lib/dom.js';
import { day, hour, size } from '../lib/format.js';
import { server } from '../lib/server.js';
import { confirmDialog, field, formDialog, options, segmentsField, showField } from '../ui/form.js';
import { toast } from '../ui/toast.js';
import { allowanceName } from './allowance-parts.js';
import * as tables from './tables.js';

const units = { TB: 1e12, GB: 1e9, MB: 1e6, TiB: 2 ** 40, GiB: 2 ** 30, MiB: 2 ** 20 };
const megabit = 125_000; // in bytes
const anAddress = 'address';

/** Shows bytes in a unit that holds them exactly, so that 2 GiB does not come back as 2.15 GB. */
function amountField(label, bytes) {
  const unit = Object.keys(units).find(name => bytes >= units[name] && bytes * 10 % units[name] === 0) ?? 'MB';
  return h('div', { class: 'pair' },
    field(label, h('input', { name: 'amount', type: 'number', min: 0, step: 'any', inputmode: 'decimal', required: true, value: bytes / units[unit] })),
    field('Unit', h('select', { name: 'unit' }, options(['MB', 'GB', 'TB', 'MiB', 'GiB', 'TiB'].map(name => [name, name]), unit))));
}

function bytesOf({ amount, unit }) {
  const bytes = Math.round(amount * units[unit]);
  if (!Number.isSafeInteger(bytes)) throw new Error(`${amount} ${unit} is more than the ${size(Number.MAX_SAFE_INTEGER)} that can be set here`);
  return bytes;
}

async function whoFields() {
  const devices = await tables.loadDevices();
  const taken = new Map((await tables.loadAllowances()).map(({ who }) => [who.toLowerCase(), who]));
  const choices = pairs => options(pairs.map(([who, label]) =>
    taken.has(who.toLowerCase()) ? [taken.get(who.toLowerCase()), `${label} (replaces its allowance)`] : [who, label]));
  const group = (label, pairs) => pairs.length > 0 && h('optgroup', { label }, choices(pairs));
  return [
    field('For', h('select', { name: 'who', required: true },
      h('option', { value: '' }, 'Choose…'),
      group('People', tables.peopleOf(devices).map(person => [tables.personPrefix + person, person])),
      group('Devices', devices.map(({ macaddr, label }) => [macaddr, label])),
      group('Others', [['household', 'The whole household'], ['default', 'Each new device'], [anAddress, 'An IP address…']]))),
    field('Address', h('input', { name: 'address', required: true, autocomplete: 'off', placeholder: '192.168.1.20' })),
  ];
}

/** Edits an allowance or, given null, sets a new one. */
export async function allowanceDialog(existing, changed) {
  const { bytes, period, action, rate } = existing ?? { bytes: 2e9, period: 'day', action: 'block', rate: megabit };
  const known = (value, pairs) => pairs.some(([candidate]) => candidate === value) ? value : pairs[0][0];
  const periods = [['day', 'Day'], ['week', 'Week'], ['month', 'Month']];
  const actions = [['warn', 'Only alert'], ['throttle', 'Slow down'], ['block', 'Block']];
  formDialog({
    title: existing ? `Allowance for ${allowanceName(existing)}` : 'Set an allowance',
    content: [
      !existing && await whoFields(),
      amountField('Download and upload together', bytes),
      segmentsField('period', 'Each', periods, known(period, periods)),
      segmentsField('action', 'When it is used up', actions, known(action, actions)),
      field('Slow down to, in Mbit/s', h('input', { name: 'megabits', type: 'number', min: 0.001, max: 100_000, step: 'any', required: true, value: rate / megabit })),
    ],
    action: 'Save',
    adjust({ elements }) {
      if (!existing) showField(elements.address, elements.who.value === anAddress);
      showField(elements.megabits, elements.action.value === 'throttle');
    },
    async submit(values) {
      await tables.setAllowance({
        who: existing?.who ?? (values.who === anAddress ? await tables.canonicalAddress(values.address.trim()) : values.who),
        bytes: bytesOf(values),
        period: values.period,
        action: values.action,
        rate: values.megabits ? Math.round(values.megabits * megabit) : rate,
      });
      changed();
    },
  });
}

export function topUpDialog(allowance, changed) {
  formDialog({
    title: `Top up ${allowanceName(allowance)}`,
    content: amountField('Add, until the next reset', allowance.bytes >= 5e9 ? 1e9 : 500e6),
    action: 'Top up',
    async submit(values) {
      await tables.topUpAllowance(allowance.who, bytesOf(values));
      toast(`Added ${size(bytesOf(values))} for ${allowanceName(allowance)}.`);
      changed();
    },
  });
}

export function pauseDialog(allowance, changed) {
  const lengths = [[hour, '1 hour'], [3 * hour, '3 hours'], [day, '1 day'], [Infinity, 'Until resumed']];
  formDialog({
    title: `Pause the allowance for ${allowanceName(allowance)}`,
    content: [
      h('p', { class: 'quiet' }, 'While it is paused, use is neither counted against it nor restricted by it.'),
      segmentsField('duration', 'For', lengths, hour),
    ],
    action: 'Pause',
    submit: ({ duration }) => tables.pauseAllowance(allowance.who, Math.min(server.now() + Number(duration), tables.forever)).then(changed),
  });
}

export function removeDialog(allowance, changed) {
  const consequence = allowance.who === 'default' ? 'The copies that devices got from it go too.' : 'Any block or slowing that it causes is lifted.';
  confirmDialog(`Remove the allowance for ${allowanceName(allowance)}?`, consequence, 'Remove', () => tables.removeAllowance(allowance.who).then(changed));
}

export async function calendarDialog(changed) {
  const { zone, reset_day, week_start, warn_percent } = await tables.loadSettings();
  const zones = [...new Set([zone, 'UTC', ...Intl.supportedValuesOf('timeZone')])].filter(Boolean).sort();
  const weekdays = ['Sunday', 'Monday', 'Tuesday', 'Wednesday', 'Thursday', 'Friday', 'Saturday'];
  const number = (name, value, max) => h('input', { name, value, type: 'number', min: 1, max, required: true });
  formDialog({
    title: 'Calendar',
    content: [
      field('Time zone', h('select', { name: 'zone' }, options([['', 'The server’s own'], ...zones.map(name => [name, name])], zone)), 'Allowances reset at midnight there.'),
      field('A month begins on day', number('reset_day', reset_day, 31), 'Match your bill. A shorter month uses its last day.'),
      field('A week begins on', h('select', { name: 'week_start' }, options([...weekdays.entries()], week_start))),
      field('Warn at, in percent', number('warn_percent', warn_percent, 100)),
    ],
    action: 'Save',
    submit: values => tables.saveSettings(values).then(changed),
  });
}
