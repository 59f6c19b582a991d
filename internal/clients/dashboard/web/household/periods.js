// The hours, days and months of History. The server decides where each begins, in a zone that
// the browser may not share, so slots are counted from a row's start and named for a time well inside.

import { day, hour } from '../lib/format.js';

const meanMonth = 30.44 * day;

function namer(options, inside) {
  const format = new Intl.DateTimeFormat(undefined, options);
  return start => format.format(start + inside);
}

function addMonths(start, n) {
  const noon = new Date(start + day / 2);
  const [year, month] = [noon.getFullYear(), noon.getMonth() + n];
  const lastDay = new Date(year, month + 1, 0).getDate();
  return noon.setFullYear(year, month, Math.min(noon.getDate(), lastDay)) - day / 2;
}

export const periods = {
  hour: {
    label: 'Hours', heading: 'Last 48 hours', slots: 48, length: hour, tickEvery: 8,
    add: (start, n) => start + n * hour,
    title: namer({ weekday: 'short', hour: 'numeric', minute: '2-digit' }, 0),
    tick: namer({ hour: 'numeric' }, 0),
  },
  day: {
    label: 'Days', heading: 'Last 30 days', slots: 30, length: day, tickEvery: 6,
    add: (start, n) => start + n * day,
    title: namer({ weekday: 'short', day: 'numeric', month: 'long' }, day / 2),
    tick: namer({ day: 'numeric', month: 'short' }, day / 2),
  },
  month: {
    label: 'Months', heading: 'Last 12 months', slots: 12, length: meanMonth, tickEvery: 2,
    add: addMonths,
    title: start => `From ${namer({ dateStyle: 'long' }, day / 2)(start)}`,
    tick: namer({ month: 'short' }, day / 2),
  },
};

/** Returns the slots that end with the present one, also those with no rows, and a function that finds a start's slot. */
export function slotsOf(period, latestStart, now) {
  let idle = Math.max(Math.floor((now - latestStart) / period.length) - 1, 0);
  while (period.add(latestStart, idle + 1) <= now) idle++;
  const latestSlot = period.slots - 1 - idle;
  return {
    slots: Array.from({ length: period.slots }, (_, i) => {
      const start = period.add(latestStart, i - latestSlot);
      return { title: period.title(start), tick: (period.slots - 1 - i) % period.tickEvery === 0 && period.tick(start) };
    }),
    slotOf: start => latestSlot + Math.round((start - latestStart) / period.length),
  };
}
