// Use in any day, month or year: a chart, who used it, and the sites. The address holds the span and its date.

import { h, patch } from '../lib/dom.js';
import { percent, size } from '../lib/format.js';
import { bars, chart, legend, seriesColour, swatch } from '../ui/chart.js';
import { segments } from '../ui/form.js';
import { icon } from '../ui/icons.js';
import { card, empty, iconButton, table, titled } from '../ui/parts.js';
import { addDays, addMonths, dateName, monthOf, slotName, tickName } from './dates.js';
import { bytesIn, historyFile, loadHistory, loadSites, loadUsage } from './model.js';
import { directions } from './parts.js';
import { siteList } from './site-list.js';
import { linkTo, nameOf, personLink } from './who.js';

// Each span has bars of `per`, and totals of `unit`: an old day keeps its total after its hours are dropped.
const spans = {
  day: { label: 'Day', per: 'hour', unit: 'day', tickEvery: 6, shape: /^\d{4}-\d\d-\d\d$/, step: addDays },
  month: { label: 'Month', per: 'day', unit: 'month', tickEvery: 8, shape: /^\d{4}-\d\d$/, step: addMonths, inner: 'day' },
  year: { label: 'Year', per: 'month', unit: 'month', tickEvery: 3, shape: /^\d{4}-\d\d$/, step: (month, n) => addMonths(month, 12 * n), inner: 'month' },
};
const listedSites = 10;

/** `subject` returns {who, by, split}. With `split` the bars show who used it, and otherwise its directions. */
export function usageBrowser(page, subject) {
  const [heading, stepper, key, nothing, lists] = [h('h2', {}), h('div', { class: 'stepper' }), h('div', {}), h('div', {}), h('div', { class: 'halves uneven' })];
  const download = h('a', { class: 'button plain', download: '' }, icon('download'), 'Export');
  const picture = chart('Use over time', slot => open(slot));
  const spanName = () => page.option('span', Object.keys(spans), 'month');
  const switcher = segments('span', 'Span', Object.entries(spans).map(([name, { label }]) => [name, label]), spanName(),
    event => page.choose({ span: event.target.value, date: null }));
  let shown;

  function open(slot) {
    const { inner } = shown.span;
    if (!inner) return false;
    const { date } = shown.slots[slot];
    switcher.querySelector(`[value=${inner}]`).checked = true;
    page.choose({ span: inner, date: inner === 'day' ? date : monthOf(date) });
    return true;
  }

  page.every(20, async () => {
    const [name, { who, by, split }, { today, month }] = [spanName(), subject(), await loadUsage()];
    const span = spans[name];
    const latest = name === 'day' ? today.date : monthOf(month.date);
    const asked = page.options.get('date');
    const date = span.shape.test(asked) && asked < latest ? asked : latest;
    const range = { who, since: name === 'year' ? addMonths(date, -11) : date, until: date };
    const go = to => page.choose({ date: to < latest && to });
    patch(stepper, dateStepper(name, date, latest, go));

    const [parts, whole, sites] = await Promise.all([
      loadHistory({ ...range, by, per: span.per }),
      loadHistory({ ...range, by, per: span.unit }),
      !who?.startsWith('line:') && loadSites({ ...range, limit: listedSites }),
    ]);
    shown = { span, slots: parts.slots };
    element.hidden = false;
    const users = whole.totals.map((total, rank) => ({ ...total, colour: total.who || total.kind === 'nobody' ? seriesColour(rank) : 'var(--series-rest)' }));
    const series = split ? userSeries(parts, users) : directions.map(direction => ({ ...direction, values: parts.slots.map(slot => slot[direction.key]) }));

    download.href = historyFile({ ...range, by, per: parts.rows.length > 0 ? span.per : span.unit });
    patch(heading, h('b', {}, size(bytesIn(whole))), ' ', h('span', { class: 'quiet' }, spanTitle(name, whole.slots, date === latest)));
    patch(key, !split && parts.rows.length > 0 && legend(directions.map(direction => ({ ...direction, name: `${direction.name} ${size(whole[direction.key])}` }))));
    patch(nothing, parts.rows.length === 0 && (users.length > 0
      ? empty('history', `Only the ${name}’s total is kept`, `Its ${span.per}s are no longer recorded, or were not in what was imported.`)
      : empty('history', 'Nothing recorded in this time')));
    picture.element.hidden = parts.rows.length === 0;
    picture.element.classList.toggle('opens', Boolean(span.inner));
    picture.draw({
      marks: bars, series, format: size,
      slots: parts.slots.map((slot, i) => ({ title: slotName(span.per, slot), tick: i % span.tickEvery === 0 && tickName[span.per](slot.date) })),
    });
    patch(lists, users.length > 0 && [split && card('Who used it', null, totalsTable(users, bytesIn(whole), who)), sites && card('Sites', null, siteList(sites))]);
  });

  const element = h('div', { class: 'stack', hidden: true },
    h('section', { class: 'card history' }, h('header', {}, heading, h('div', { class: 'actions' }, switcher, stepper)), nothing, picture.element, h('footer', {}, key, download)),
    lists);
  return element;
}

function spanTitle(name, slots, present) {
  if (slots.length === 0) return '';
  if (name === 'day') return present ? 'today' : `on ${slotName('day', slots[0])}`;
  return name === 'month' ? `in ${slotName('month', slots[0])}` : `in ${slots.length} months`;
}

function dateStepper(name, date, latest, go) {
  const { step } = spans[name];
  const title = name === 'year' ? dateName.months(addMonths(date, -11), date) : dateName.month(date);
  return [
    iconButton('previous', `Previous ${name}`, () => go(step(date, -1))),
    name === 'day'
      ? h('input', { type: 'date', 'aria-label': 'Day', value: date, max: latest, onchange: ({ target }) => target.value >= '1970' && go(target.value) })
      : h('span', {}, title),
    iconButton('next', `Next ${name}`, date < latest && (() => go(step(date, 1)))),
  ];
}

/** A device that changed hands has a total for each owner. */
const userKey = ({ kind, who, person }) => [kind, who, person].join('\n');

function userSeries({ slots, rows }, users) {
  const series = new Map(users.map(user => [userKey(user), { name: nameOf(user), colour: user.colour, values: slots.map(() => 0) }]));
  for (const row of rows) {
    const values = series.get(userKey(row))?.values; // one that began between the two requests has no total yet
    if (values) values[row.slot] += bytesIn(row);
  }
  return [...series.values()];
}

function totalsTable(users, total, who) {
  const owner = user => user.kind === 'device' && user.person && !who?.startsWith('person:') && personLink(user.person);
  const directionsOf = user => `${size(user.down)} down · ${size(user.up)} up`;
  return h('div', { class: 'headless' }, table([
    { title: 'Name', class: 'grow', cell: user => titled([swatch(user.colour), linkTo(user)], owner(user) ? [owner(user), h('span', { class: 'wide' }, ` · ${directionsOf(user)}`)] : directionsOf(user)) },
    { title: 'Share', class: 'number wide quiet', cell: user => percent(bytesIn(user) / total || 0) },
    { title: 'Total', class: 'number', cell: user => h('b', {}, size(bytesIn(user))) },
  ], users, userKey));
}
