// Turns a result that has times and numbers into a chart's lines.

import { date, day, exactClock, fullTime, number } from '../lib/format.js';
import { joinedLines, seriesColour, seriesColours } from '../ui/chart.js';

/** Returns the columns to plot, or null. A continuous select's rows all have a time. One column of text names the lines. */
export function plottable({ columns, types }, streamed) {
  const ofType = (...wanted) => columns.filter((_, i) => wanted.includes(types[i]));
  const time = ofType('tstamp')[0] ?? (streamed && 'timestamp');
  const numbers = ofType('integer', 'real');
  return time && numbers.length > 0 ? { time, numbers, groups: ofType('varchar') } : null;
}

export function plotData({ time, numbers, groups }, rows) {
  const timed = rows.map(row => ({ row, at: Date.parse(row[time]) })).filter(({ at }) => !Number.isNaN(at));
  const times = [...new Set(timed.map(({ at }) => at))].sort((a, b) => a - b);
  const slotOf = new Map(times.map((at, i) => [at, i]));
  const grouped = Map.groupBy(timed, ({ row }) => groups.map(name => row[name]).join(' '));
  const all = [...grouped].flatMap(([group, members]) => numbers.map(column => ({ group, column, members })));

  const series = all.slice(0, seriesColours).map(({ group, column, members }, rank) => {
    const values = times.map(() => null);
    for (const { row, at } of members) {
      if (row[column] !== null && Number.isFinite(Number(row[column]))) values[slotOf.get(at)] = Number(row[column]);
    }
    return { name: [group, (!group || numbers.length > 1) && column].filter(Boolean).join(': '), colour: seriesColour(rank), values };
  });
  const length = times.at(-1) - times[0];
  const tickName = length > 3 * day ? date : exactClock;
  let nextTick = 0.1; // a label at either end would be cut
  const slots = times.map(at => {
    const place = length ? (at - times[0]) / length : 0.5;
    const ticked = place >= nextTick && place < 0.92;
    if (ticked) nextTick = place + 0.38;
    return { title: fullTime(at), place, tick: ticked && tickName(at) };
  });
  return { marks: joinedLines, series, slots, format: number, least: 0, omitted: all.length - series.length };
}
