// The forms that set, top up, pause and remove an allowance.

import { h } from '../lib/dom.js';
import { confirmDialog, formDialog } from '../ui/dialog.js';
import { segmentsField, showField } from '../ui/form.js';
import { toast } from '../ui/toast.js';
import { allowanceName, amountText } from './allowance-parts.js';
import { amountField, amountOf, duration, speedField, speedOf, whom } from './fields.js';
import * as model from './model.js';
import { nameOf } from './who.js';

const periods = [['day', 'Day'], ['week', 'Week'], ['month', 'Month']];
const actions = [['warn', 'Only alert'], ['throttle', 'Slow down'], ['block', 'Block']];
const known = (value, pairs) => pairs.some(([candidate]) => candidate === value) ? value : pairs[0][0];

function ruleFields({ unit, bytes, period, action, rate }) {
  return [
    amountField('bytes', 'Download and upload together', 'bytes', unit === 'bytes' ? bytes : 2e9),
    amountField('seconds', 'Time online each day', 'seconds', unit === 'seconds' ? bytes : 2 * 3600, 'Only minutes of real use count, and not a device’s background chatter.'),
    segmentsField('period', 'Each', periods, known(period, periods)),
    segmentsField('action', 'When it is used up', actions, known(action, actions)),
    speedField('Slow down to', rate),
  ];
}

function adjustRule({ elements }, unit) {
  showField(elements.bytes, unit === 'bytes');
  showField(elements.period[0], unit === 'bytes');
  showField(elements.seconds, unit === 'seconds');
  showField(elements.megabits, elements.action.value === 'throttle');
}

const ruleOf = values => ({
  bytes: amountOf(values, 'bytes'), seconds: amountOf(values, 'seconds'), period: values.period ?? 'day', action: values.action, rate: speedOf(values),
});

/** Sets a new allowance for a device or a person or, given none, for whoever is chosen. */
export function newAllowanceDialog(subject) {
  formDialog({
    title: subject ? `Set an allowance for ${subject.label}` : 'Set an allowance',
    content: async () => [
      !subject && await whom.fields([['default', 'Each new device']], true),
      segmentsField('unit', 'Limit', [['bytes', 'Data'], ['seconds', 'Time online']], 'bytes'),
      ruleFields({ period: 'day', action: 'block' }),
      amountField('used', 'Used so far (optional)', 'bytes', null, 'Such as the figure on your provider’s page. Left empty, it is what has been counted here.'),
    ],
    action: 'Save',
    adjust(form) {
      const { unit, used, who } = form.elements;
      whom.adjust(form);
      adjustRule(form, unit.value);
      showField(used, unit.value === 'bytes' && who?.value !== 'default');
    },
    submit: (values, attempt) => model.addAllowance(subject?.who ?? whom.of(values), { ...ruleOf(values), used: amountOf(values, 'used') }, attempt),
  });
}

export function editAllowanceDialog(allowance) {
  formDialog({
    title: `Allowance for ${nameOf(allowance)}`,
    content: [ruleFields(allowance), allowance.paused && h('small', {}, 'Saving also ends its pause.')],
    action: 'Save',
    adjust: form => adjustRule(form, allowance.unit),
    submit: (values, attempt) => model.changeAllowance(allowance, ruleOf(values), attempt),
  });
}

export function topUpDialog(allowance) {
  const usual = allowance.unit === 'seconds' ? 1800 : allowance.bytes >= 5e9 ? 1e9 : 500e6;
  formDialog({
    title: `Top up ${allowanceName(allowance)}`,
    content: amountField('amount', 'Add, until the next reset', allowance.unit, usual),
    action: 'Top up',
    async submit(values, attempt) {
      const { allowances: [{ extra }] } = await model.changeAllowance(allowance, { top_up: amountOf(values, 'amount') }, attempt);
      toast(`${nameOf(allowance)} has ${amountText(allowance, extra)} extra until the next reset.`); // the server's figure, which a repeat leaves alone
    },
  });
}

export function pauseAllowanceDialog(allowance) {
  formDialog({
    title: `Pause the allowance for ${allowanceName(allowance)}`,
    content: [h('p', { class: 'quiet' }, 'While it is paused, use is neither counted against it nor restricted by it.'), duration.fields('No end')],
    action: 'Pause',
    adjust: duration.adjust,
    submit: (values, attempt) => model.changeAllowance(allowance, { paused: true, pause_seconds: duration.of(values) }, attempt),
  });
}

export function removeAllowanceDialog(allowance) {
  const consequence = allowance.kind === 'default' ? 'The copies that devices got from it go too.' : 'Any block or slowing that it causes is lifted.';
  confirmDialog(`Remove the allowance for ${allowanceName(allowance)}?`, consequence, 'Remove', attempt => model.removeAllowance(allowance, attempt));
}
