// The schedules: bedtime, slow hours and free hours.

import { h, patch } from '../lib/dom.js';
import { capitalised, rate, span, timeOfDay, when } from '../lib/format.js';
import { server } from '../lib/server.js';
import { act, badge, button, empty } from '../ui/parts.js';
import { changeSchedule, loadEnforcer, loadSchedules } from './model.js';
import { enforcement, inLimitOrder, limitCard } from './parts.js';
import { editScheduleDialog, newScheduleDialog, pauseScheduleDialog, removeScheduleDialog, scheduleName, weekdays } from './schedule-dialogs.js';
import { linkTo } from './who.js';

const tones = { block: 'bad', throttle: 'warn', free: 'good' };

export function schedules(page) {
  const content = h('div', { class: 'stack' });
  if (server.admin) page.actions.append(button('Set a schedule', () => newScheduleDialog(), { symbol: 'add', kind: 'primary' }));
  page.every(2, async () => {
    const [enforcer, all] = await Promise.all([loadEnforcer(), loadSchedules()]);
    patch(content, enforcement(enforcer), all.length
      ? h('div', { class: 'limits' }, all.sort(inLimitOrder).map(scheduleCard))
      : h('section', { class: 'card' }, empty('schedules', 'No schedules yet', server.admin ? 'Choose “Set a schedule”' : 'Sign in with the admin token',
        ' for a bedtime, for slow hours, or for off-peak hours that no allowance counts.')));
  });
  return content;
}

export function scheduleCard(schedule) {
  const { name, action, active, paused, from, to, days } = schedule;
  const effect = { block: 'blocked', throttle: `slowed to ${rate(schedule.rate)}`, free: 'not counted' }[action] ?? action;
  return limitCard({
    limit: schedule,
    kind: 'schedule',
    symbol: 'schedules',
    name: scheduleName(schedule),
    title: capitalised(name),
    rule: [linkTo(schedule), `, ${effect}`],
    state: paused ? badge('', 'Paused') : active && badge(tones[action], 'On now'),
    body: [
      h('div', { class: 'spread' }, h('b', {}, `${timeOfDay(from)} to ${timeOfDay(to)}`), h('span', { class: 'quiet' }, daysText(days))),
      dayBar(schedule),
      h('p', {}, nextText(schedule)),
    ],
    controls: [paused ? ['Resume', act(() => changeSchedule(schedule, { paused: false }))] : ['Pause', () => pauseScheduleDialog(schedule)]],
    edit: () => editScheduleDialog(schedule),
    remove: () => removeScheduleDialog(schedule),
  });
}

/** A run of days is named by its ends, also one that passes the weekend, such as Sun to Thu. */
function daysText(days) {
  const has = i => days.includes(weekdays.at(i % weekdays.length));
  const chosen = weekdays.filter((_, i) => has(i));
  const firsts = weekdays.filter((_, i) => has(i) && !has(i - 1));
  const last = weekdays.find((_, i) => has(i) && !has(i + 1));
  if (chosen.length === weekdays.length) return 'Every day';
  return firsts.length === 1 && chosen.length > 2 ? `${capitalised(firsts[0])} to ${capitalised(last)}` : chosen.map(capitalised).join(', ');
}

/** A day from midnight to midnight, with the schedule's hours filled in. */
function dayBar({ from, to, action, paused }) {
  const [start, end] = [from, to].map(time => (Number(time.slice(0, 2)) + time.slice(3, 5) / 60) / 24 * 100);
  const stretches = start < end ? [[start, end]] : [[0, end], [start, 100]];
  return h('div', { 'aria-hidden': 'true' },
    h('div', { class: `bar meter ${paused ? 'paused' : tones[action]}` }, stretches.map(([left, right]) => h('span', { style: `left: ${left}%; width: ${right - left}%` }))),
    h('div', { class: 'spread scale' }, ['00:00', '12:00', '24:00'].map(time => h('span', {}, time === '12:00' ? 'noon' : 'midnight'))));
}

function nextText({ paused, paused_until, active, starts, ends, devices, kind }) {
  const now = server.now();
  const moment = time => `${when(time, now)}, in ${span(time - now)}`;
  if (paused) return paused_until ? `Resumes ${moment(paused_until)}` : 'Off until it is resumed';
  if (devices.length === 0 && kind !== 'household' && kind !== 'line') return 'Covers no device';
  return active ? ends > 0 && `Ends ${moment(ends)}` : starts > 0 && `Starts ${moment(starts)}`;
}
