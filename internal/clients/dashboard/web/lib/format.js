// Numbers and times as people read them. Times are milliseconds since 1970, and are shown in the browser's zone.

export const second = 1000;
export const minute = 60 * second;
export const hour = 60 * minute;
export const day = 24 * hour;

const threeDigits = new Intl.NumberFormat(undefined, { maximumSignificantDigits: 3 });
const whole = new Intl.NumberFormat(undefined, { maximumFractionDigits: 0 });

function scaled(amount, units) {
  let unit = 0;
  for (; Math.abs(amount) >= 999.5 && unit < units.length - 1; unit++) amount /= 1000;
  return `${threeDigits.format(unit === 0 ? Math.round(amount) : amount)}\u00a0${units[unit]}`;
}

/** A gigabyte is 1,000 megabytes, as on a bill. */
export const size = bytes => scaled(Number(bytes), ['B', 'kB', 'MB', 'GB', 'TB', 'PB']);

/** Rates are in bits, as lines are sold. */
export const rate = bytesPerSecond => scaled(Number(bytesPerSecond) * 8, ['bit/s', 'kbit/s', 'Mbit/s', 'Gbit/s', 'Tbit/s']);

export const count = n => whole.format(n);
export const counted = (n, noun) => `${count(n)} ${noun}${n === 1 ? '' : 's'}`;
export const perSecond = n => `${n < 100 ? threeDigits.format(Math.round(n * 10) / 10) : count(n)}/s`;
export const percent = fraction => `${count(Math.floor(fraction * 100))}%`;

function timeFormat(options) {
  const format = new Intl.DateTimeFormat(undefined, options);
  return time => format.format(time);
}

export const clock = timeFormat({ hour: 'numeric', minute: '2-digit' });
export const exactClock = timeFormat({ hour: 'numeric', minute: '2-digit', second: '2-digit' });
export const date = timeFormat({ day: 'numeric', month: 'short' });
export const fullTime = timeFormat({ dateStyle: 'medium', timeStyle: 'medium' });

/** Completes "resets ...": "at 14:00" within the next day, and otherwise "on 3 Jan". */
export const when = (time, now) => Math.abs(time - now) < day ? `at ${clock(time)}` : `on ${date(time)}`;

export function span(length) {
  if (length < 2 * minute) return counted(Math.max(Math.round(length / second), 1), 'second');
  if (length < 2 * hour) return counted(Math.round(length / minute), 'minute');
  if (length < 2 * day) return counted(Math.round(length / hour), 'hour');
  return counted(Math.round(length / day), 'day');
}

export const ago = (time, now) => now - time < 2 * minute ? 'just now' : `${span(now - time)} ago`;

export const capitalised = text => text.charAt(0).toUpperCase() + text.slice(1);

/** Makes a sentence of one of the server's messages. */
export const sentence = text => capitalised(text) + (/[.?!]$/.test(text) ? '' : '.');

export const sum = (items, amount) => items.reduce((total, item) => total + amount(item), 0);
