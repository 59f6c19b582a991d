// The forms that set, pause and remove a schedule.

import { h } from '../lib/dom.js';
import { capitalised } from '../lib/format.js';
import { confirmDialog, formDialog } from '../ui/dialog.js';
import { field, segmentsField, showField } from '../ui/form.js';
import { duration, speedField, speedOf, whom } from './fields.js';
import { changeSchedule, removeSchedule } from './model.js';
import { nameOf } from './who.js';

export const weekdays = ['mon', 'tue', 'wed', 'thu', 'fri', 'sat', 'sun'];

export const scheduleName = schedule => `${schedule.name} for ${nameOf(schedule)}`;

function hourFields({ name, from, to, days, action, rate }) {
  const time = (key, value) => h('input', { name: key, value, type: 'time', required: true });
  return [
    field('Name', h('input', { name: 'name', value: name, required: true, autocomplete: 'off' })),
    h('div', { class: 'pair even' }, field('From', time('from', from)), field('To', time('to', to))),
    h('div', { class: 'field' }, h('span', {}, 'Starting on'),
      h('div', { class: 'segments days', role: 'group', 'aria-label': 'Starting on' }, weekdays.map(day =>
        h('label', {}, h('input', { type: 'checkbox', name: day, checked: days.includes(day), 'aria-label': capitalised(day) }), h('span', {}, capitalised(day.slice(0, 2)))))),
      h('small', {}, 'Hours that pass midnight end on the next day.')),
    segmentsField('action', 'In these hours', [['block', 'Block'], ['throttle', 'Slow down'], ['free', 'Free use']], action),
    speedField('Slow down to', rate),
    h('small', { class: 'free-hint' }, 'Free use is charged to no allowance, as in a provider’s off-peak hours.'),
  ];
}

function adjustHours(form) {
  const { megabits, action } = form.elements;
  showField(megabits, action.value === 'throttle');
  form.querySelector('.free-hint').hidden = action.value !== 'free';
}

function hoursOf(values) {
  const days = weekdays.filter(day => values[day]);
  if (days.length === 0) throw new Error('choose at least one day');
  return { from: values.from, to: values.to, days, action: values.action, rate: speedOf(values) };
}

/** Sets a new schedule for a device or a person or, given none, for whoever is chosen. */
export function newScheduleDialog(subject) {
  formDialog({
    title: subject ? `Set a schedule for ${subject.label}` : 'Set a schedule',
    content: async () => [!subject && await whom.fields([]), hourFields({ name: 'Bedtime', from: '21:00', to: '07:00', days: weekdays, action: 'block' })],
    action: 'Save',
    adjust(form) {
      whom.adjust(form);
      adjustHours(form);
    },
    submit: (values, attempt) => changeSchedule({ name: values.name.trim(), who: subject?.who ?? whom.of(values), version: 'new' }, hoursOf(values), attempt),
  });
}

export function editScheduleDialog(schedule) {
  formDialog({
    title: scheduleName(schedule),
    content: [hourFields(schedule), schedule.paused && h('small', {}, 'Saving also ends its pause.')],
    action: 'Save',
    adjust: adjustHours,
    submit: (values, attempt) => changeSchedule({ ...schedule, name: values.name.trim() }, hoursOf(values), attempt),
  });
}

export function pauseScheduleDialog(schedule) {
  formDialog({
    title: `Pause ${scheduleName(schedule)}`,
    content: [h('p', { class: 'quiet' }, 'While it is paused, its hours are like any others.'), duration.fields('No end')],
    action: 'Pause',
    adjust: duration.adjust,
    submit: (values, attempt) => changeSchedule(schedule, { paused: true, pause_seconds: duration.of(values) }, attempt),
  });
}

export function removeScheduleDialog(schedule) {
  confirmDialog(`Remove ${scheduleName(schedule)}?`, 'Its hours become like any others.', 'Remove', attempt => removeSchedule(schedule, attempt));
}
