// Numbers and times as people read them. Times are milliseconds since 1970, and are shown in the household's zone if there is one.

export const second = 1000;
export const minute = 60 * second;
export const hour = 60 * minute;
export const day = 24 * hour;

const threeDigits = new Intl.NumberFormat(undefined, { maximumSignificantDigits: 3 });
const compact = new Intl.NumberFormat(undefined, { notation: 'compact', maximumSignificantDigits: 4 });
const whole = new Intl.NumberFormat(undefined, { maximumFractionDigits: 0 });

function scaled(amount, units) {
  let unit = 0;
  for (; Math.abs(amount) >= 999.5 && unit < units.length - 1; unit++) amount /= 1000;
  return `${threeDigits.format(unit === 0 ? Math.round(amount) : amount)}\u00a0${units[unit]}`;
}

/** A gigabyte is 1,000 megabytes, as on a bill. */
export const size = bytes => scaled(Number(bytes), ['B', 'kB', 'MB', 'GB', 'TB', 'PB']);

/** Rates are shown in bits a second, the unit in which connections are sold. */
export const rate = bytesPerSecond => scaled(Number(bytesPerSecond) * 8, ['bit/s', 'kbit/s', 'Mbit/s', 'Gbit/s', 'Tbit/s']);

export const count = n => whole.format(n);
export const number = n => compact.format(n);
export const counted = (n, noun) => `${count(n)} ${noun}${n === 1 ? '' : 's'}`;
export const perSecond = n => `${n < 100 ? threeDigits.format(Math.round(n * 10) / 10) : count(n)}/s`;
export const percent = fraction => `${count(Math.floor(fraction * 100))}%`;

/** The zone in which times are shown. Its name is undefined while that is the browser's own. */
export const zone = { name: undefined };

export function setZone(name) {
  try {
    new Intl.DateTimeFormat(undefined, { timeZone: name });
    zone.name = name;
  } catch {
    zone.name = 'UTC'; // the zone is newer than the browser, and UTC can at least be named truly
  }
}

function timeFormat(options) {
  const formats = new Map();
  return time => {
    if (!formats.has(zone.name)) formats.set(zone.name, new Intl.DateTimeFormat(undefined, { timeZone: zone.name, ...options }));
    return formats.get(zone.name).format(time);
  };
}

const hourAndMinute = { hour: 'numeric', minute: '2-digit' };

export const clock = timeFormat(hourAndMinute);
export const exactClock = timeFormat({ ...hourAndMinute, second: '2-digit' });
export const date = timeFormat({ day: 'numeric', month: 'short' });
export const dateAndClock = timeFormat({ day: 'numeric', month: 'short', ...hourAndMinute });
export const fullTime = timeFormat({ dateStyle: 'medium', timeStyle: 'medium' });

const zonedClock = timeFormat({ ...hourAndMinute, timeZoneName: 'short' });
const utcClock = timeFormat({ ...hourAndMinute, timeZone: 'UTC' });
const browsersClock = timeFormat({ ...hourAndMinute, timeZone: undefined });

/** Writes a time of day, such as "21:00", as the reader's clock would. */
export const timeOfDay = text => utcClock(text.slice(0, 2) * hour + text.slice(3, 5) * minute);

/** Completes "resets ...": "at 14:00" within the next day, and otherwise "on 3 Jan at 14:00". If the reader's clock differs, the zone is named. */
export function when(time, now) {
  const at = `at ${clock(time) === browsersClock(time) ? clock(time) : zonedClock(time)}`;
  if (Math.abs(time - now) < day) return at;
  return clock(time) === timeOfDay('00:00') ? `on ${date(time)}` : `on ${date(time)} ${at}`;
}

export function hoursAndMinutes(seconds) {
  const [hours, minutes] = [Math.floor(seconds / 3600), Math.floor(seconds % 3600 / 60)];
  return [hours > 0 && `${count(hours)}\u00a0h`, (minutes > 0 || hours === 0) && `${minutes}\u00a0min`].filter(Boolean).join(' ');
}

export function span(length) {
  if (length < 2 * minute) return counted(Math.max(Math.round(length / second), 1), 'second');
  if (length < 2 * hour) return counted(Math.round(length / minute), 'minute');
  if (length < 2 * day) return counted(Math.round(length / hour), 'hour');
  return counted(Math.round(length / day), 'day');
}

export const ago = (time, now) => now - time < 2 * minute ? 'just now' : `${span(now - time)} ago`;

export const capitalised = text => text.charAt(0).toUpperCase() + text.slice(1);

/** Capitalises and punctuates one of the server's messages. */
export const sentence = text => capitalised(text) + (/[.?!]$/.test(text) ? '' : '.');

/** Says why something failed. An error in a program has its place elsewhere. */
export const reason = error => sentence(error.position?.message ?? error.message);

export const sum = (items, amount) => items.reduce((total, item) => total + amount(item), 0);
