// Names the household's dates, such as "2026-03", "2026-03-14" and "2026-03-14 21:00", and steps through them.
// They belong to no zone, so they are handled as UTC. Only the server knows when each begins.

function parse(date) {
  const [year, month, day = 1, hour = 0, minute = 0] = date.match(/\d+/g).map(Number);
  return new Date(Date.UTC(year, month - 1, day, hour, minute));
}

function namer(options) {
  const format = new Intl.DateTimeFormat(undefined, { ...options, timeZone: 'UTC' });
  return (date, last) => last ? format.formatRange(parse(date), parse(last)) : format.format(parse(date));
}

export const dateName = {
  hour: namer({ weekday: 'short', hour: 'numeric', minute: '2-digit' }),
  day: namer({ weekday: 'short', day: 'numeric', month: 'short', year: 'numeric' }),
  month: namer({ month: 'long', year: 'numeric' }),
  days: namer({ day: 'numeric', month: 'short', year: 'numeric' }),
  months: namer({ month: 'short', year: 'numeric' }),
};

export const tickName = { hour: namer({ hour: 'numeric' }), day: namer({ day: 'numeric', month: 'short' }), month: namer({ month: 'short' }) };

/** Names a slot of history. A month that begins on the day of a bill is named by its days. */
export const slotName = (per, { date, last_date }) => per === 'month' && !date.endsWith('-01') ? dateName.days(date, last_date) : dateName[per](date);

export const monthOf = date => date.slice(0, 7);

export function addDays(date, days) {
  const moved = parse(date);
  moved.setUTCDate(moved.getUTCDate() + days);
  return moved.toISOString().slice(0, 10);
}

export function addMonths(month, months) {
  const moved = parse(month);
  moved.setUTCMonth(moved.getUTCMonth() + months);
  return monthOf(moved.toISOString());
}
