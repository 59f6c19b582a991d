// The household's calendar, what is kept of sites, where alerts go, and history in and out.

import { h, patch } from '../lib/dom.js';
import { count, counted, sentence, size } from '../lib/format.js';
import { server } from '../lib/server.js';
import { formDialog } from '../ui/dialog.js';
import { field, options } from '../ui/form.js';
import { icon } from '../ui/icons.js';
import { badge, button, card, code, facts, notice } from '../ui/parts.js';
import * as model from './model.js';
import { keepSitesDialog } from './site-list.js';

const weekdays = ['Sunday', 'Monday', 'Tuesday', 'Wednesday', 'Thursday', 'Friday', 'Saturday'];

export function settings(page) {
  const [calendar, alerts, sites] = [1, 2, 3].map(() => h('div', { class: 'fill' }));
  page.every(5, async () => {
    const current = await model.loadSettings();
    patch(calendar, calendarCard(current));
    patch(sites, sitesCard(current));
  });
  page.every(15, async () => patch(alerts, alertsCard(await model.loadNotifiers())));
  return h('div', { class: 'halves' }, calendar, alerts, sites, historyCard());
}

const controls = (...buttons) => server.admin && h('div', { class: 'toolbar' }, buttons);
const explanation = (...text) => h('p', { class: 'quiet' }, text);

function calendarCard(current) {
  return card('Calendar', null,
    facts([
      ['Time zone', current.zone_name],
      ['A month begins on', `day ${current.reset_day}`],
      ['A week begins on', weekdays[current.week_start]],
      ['Allowances warn at', `${current.warn_percent}%`],
    ]),
    controls(button('Edit', () => calendarDialog(current), { symbol: 'edit', name: 'Edit the calendar' })));
}

function calendarDialog({ zone, reset_day, week_start, warn_percent, version }) {
  const zones = [...new Set([zone, 'UTC', ...Intl.supportedValuesOf('timeZone')])].filter(Boolean).sort();
  const number = (name, value) => h('input', { name, value, type: 'number', required: true });
  formDialog({
    title: 'Calendar',
    content: [
      field('Time zone', h('select', { name: 'zone' }, options([['', 'The server’s own'], ...zones.map(name => [name, name])], zone)), 'Days begin, and schedules run, by the clock there.'),
      field('A month begins on day', number('reset_day', reset_day), 'Match your bill. A shorter month uses its last day.'),
      field('A week begins on', h('select', { name: 'week_start' }, options([...weekdays.entries()], week_start))),
      field('Warn at, in percent', number('warn_percent', warn_percent)),
    ],
    action: 'Save',
    submit: (values, attempt) => model.changeSettings({
      zone: values.zone, reset_day: Number(values.reset_day), week_start: Number(values.week_start), warn_percent: Number(values.warn_percent), version,
    }, attempt),
  });
}

function sitesCard({ keep_sites, site_days }) {
  return card('Daily totals by site', badge(keep_sites ? 'good' : '', keep_sites ? 'Kept' : 'Not kept'),
    explanation(keep_sites
      ? `Each device’s total for each site is kept on disk for ${site_days} days.`
      : `Sites are held only in memory, and a restart forgets them. If their totals are kept, you can ask what used the data on any of the last ${site_days} days.`),
    controls(button(keep_sites ? 'Stop keeping them' : 'Keep them', () => keepSitesDialog(!keep_sites))));
}

function alertsCard(notifiers) {
  const health = ({ problem, lost }) => problem ? h('span', { class: 'form-problem' }, sentence(problem)) : lost > 0 ? `Lost ${counted(lost, 'alert')}` : 'No problems';
  return card('Alerts on a phone', null, notifiers.length > 0
    ? [facts(notifiers.map(notifier => [notifier.name, health(notifier)])), controls(button('Send a test', testDialog, { symbol: 'alerts' }))]
    : explanation('Alerts appear only here. To have them sent, start the server with ',
      ['ntfy', 'slack', 'discord', 'telegram'].map((name, i) => [i === 3 ? ' or ' : i > 0 && ', ', code(`--${name}`)]), ' and an address.'));
}

function testDialog() {
  formDialog({
    title: 'Send a test alert',
    content: explanation('It goes to each receiver that is set up, and may take ten seconds.'),
    action: 'Send',
    submit: async (_, attempt) => h('div', { class: 'stack' }, (await model.testNotifiers(attempt)).map(({ name, to, error }) =>
      error ? notice('bad', `${name} failed.`, sentence(error)) : notice('good', `${name} took it.`, to))),
  });
}

function historyCard() {
  const file = (per, label) => h('a', { class: 'button', href: model.historyFile({ per }), download: '', 'aria-label': `Export ${label.toLowerCase()}` }, icon('download'), label);
  return card('History', null,
    explanation('Export all that is kept as CSV, or import the past from nlbwmon, vnStat or such an export.'),
    h('div', { class: 'toolbar' }, file('hour', 'Hours'), file('day', 'Days'), file('month', 'Months'), server.admin && button('Import', importDialog, { symbol: 'upload' })));
}

function importDialog() {
  formDialog({
    title: 'Import history',
    content: [
      field('File', h('input', { name: 'file', type: 'file', required: true }),
        'nlbwmon’s database, JSON or CSV; vnStat’s JSON; or an export from here. Importing a file twice doubles nothing.'),
      field('First day of its period (optional)', h('input', { name: 'date', type: 'date' }), 'Only for nlbwmon’s JSON and CSV, which hold no date.'),
      field('Interface (optional)', h('input', { name: 'line', autocomplete: 'off', autocapitalize: 'off' }), 'Only for a vnStat that counted several, none of them a line here.'),
    ],
    action: 'Import',
    async submit({ file, ...hints }, attempt) {
      const result = await model.importHistory(file, hints, attempt);
      return h('div', { class: 'stack' },
        notice('good', result.added > 0 ? `Added ${size(model.bytesIn(result))}.` : 'Nothing was new.', `Read as ${result.format}.`),
        facts([['Rows read', count(result.rows)], ['Rows that added use', count(result.added)], ['From', result.first], ['To', result.last]]),
        result.notes?.map(note => notice('warn', 'Note.', sentence(note))));
    },
  });
}
