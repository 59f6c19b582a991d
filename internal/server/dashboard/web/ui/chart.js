// A chart of values over time, as lines or as stacked bars. The marks are an SVG that is
// stretched to fit, and the text is HTML, so nothing needs measuring and nothing is distorted.

import { h, patch, svg } from '../lib/dom.js';
import { sum } from '../lib/format.js';

const height = 100; // of the SVG's own space, in which each slot is 1 wide
const gridLines = 4;

const maxReadoutLines = 8;

/** How many series have a colour in style/base.css. Each later one turns the hue by the golden angle, which keeps neighbours apart. */
export const seriesColours = 6;
export const seriesColour = rank => rank < seriesColours ? `var(--series-${rank + 1})` : `oklch(${rank % 2 ? 48 : 78}% 0.13 ${rank * 137.5 + 20})`;

/**
 * Returns {element, draw}. What draw takes:
 *   marks   lines or bars
 *   series  [{name, colour, values}], with a value for each slot; null is a gap
 *   slots   [{title, tick, place}]: the heading of a slot's readout; its text on the axis, if any; and
 *           where it lies from 0 to 1, if the slots are not evenly spaced
 *   format  a function that writes a value
 *   unit    how many of what format shows make one value, so that the grid falls on round figures
 *   least   the smallest step of the grid, so that a trickle does not fill the chart
 * onChoose gets the slot that is clicked, or at which Enter is pressed, and returns whether the chart will now show other slots.
 */
export function chart(label, onChoose) {
  const plot = h('div', { class: 'plot', tabindex: 0, role: 'group', 'aria-label': `${label}. The arrow keys read its values${onChoose ? ', and Enter chooses one' : ''}.` });
  const ticks = h('div', { class: 'ticks', 'aria-hidden': 'true' });
  let data = null;
  let cursor = null;

  function draw(next = data) {
    data = next;
    if (!data) return;
    const { marks, series, slots, format, unit = 1, least = 1000 } = data;
    const { bottom, step } = gridFor(lowest(series) * unit, marks.peak(series, slots) * unit, least);
    const gridValue = i => (bottom + i * step) / unit;
    patch(plot,
      Array.from({ length: gridLines + 1 }, (_, i) =>
        h('div', { class: 'grid', style: `bottom: ${i / gridLines * 100}%`, 'aria-hidden': 'true' }, h('span', {}, gridValue(i) ? format(gridValue(i)) : '0'))),
      svg('svg', { viewBox: `0 0 ${slots.length} ${height}`, preserveAspectRatio: 'none', 'aria-hidden': 'true' },
        marks.draw(series, slots, value => (value * unit - bottom) / (step * gridLines) * height)),
      h('div', { 'data-key': 'readout', 'aria-live': marks === bars && 'polite' }, cursor !== null && cursor < slots.length && readout(data, cursor)));
    patch(ticks, slots.map(({ tick }, i) => tick && h('span', { style: `left: ${centre(i, slots)}%` }, tick)));
  }

  function moveTo(slot) {
    cursor = slot === null || !data ? null : Math.min(Math.max(slot, 0), data.slots.length - 1);
    draw();
  }

  plot.onpointermove = plot.onpointerdown = event => {
    const box = plot.getBoundingClientRect();
    moveTo(data && nearest((event.clientX - box.left) / box.width * 100, data.slots));
  };
  plot.onclick = () => cursor !== null && onChoose?.(cursor) && moveTo(null);
  plot.onpointerleave = event => event.pointerType === 'mouse' && moveTo(null);
  plot.onblur = () => moveTo(null);
  plot.onkeydown = event => {
    if (event.key === 'Enter') plot.click();
    const step = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity }[event.key];
    if (!step) return;
    event.preventDefault();
    moveTo((cursor ?? data?.slots.length) + step);
  };
  return { element: h('div', { class: 'chart' }, plot, ticks), draw };
}

/** In percent of the width. */
const centre = (slot, slots) => (slots[slot].place ?? (slot + 0.5) / slots.length) * 100;

function nearest(percent, slots) {
  const distance = slot => Math.abs(centre(slot, slots) - percent);
  return slots.reduce((best, _, slot) => distance(slot) < distance(best) ? slot : best, 0);
}

const extreme = (pick, series) => series.flatMap(({ values }) => values).reduce((most, value) => pick(most, value), 0);
const lowest = series => extreme(Math.min, series);

/** Returns a grid of round figures that reaches from low to high, and has a line at 0. */
function gridFor(low, high, least) {
  const steps = low < 0 && high > 0 ? gridLines - 1 : gridLines; // 0 may fall anywhere within one
  const rough = Math.max((high - low) / steps, least) || 1;
  const magnitude = 10 ** Math.floor(Math.log10(rough));
  const step = magnitude * [1, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10].find(factor => factor * magnitude >= rough);
  return { bottom: Math.floor(low / step) * step, step };
}

function readout({ marks, series, slots, format }, slot) {
  const at = centre(slot, slots);
  const line = (mark, name, value) => h('div', {}, mark, h('span', {}, name), h('b', {}, value === null ? '–' : format(value)));
  const total = some => sum(some, ({ values }) => values[slot]);
  const listed = marks === bars ? series.filter(({ values }) => values[slot] > 0).sort((a, b) => b.values[slot] - a.values[slot]) : series;
  const rest = listed.slice(maxReadoutLines);
  return h('div', { class: `cursor ${at > 50 ? 'late' : ''}`, style: `left: ${at}%` },
    h('div', { class: 'readout' },
      h('strong', {}, slots[slot].title),
      listed.slice(0, maxReadoutLines).map(({ name, colour, values }) => line(swatch(colour), name, values[slot])),
      rest.length > 0 && line(null, `${rest.length} more`, total(rest)),
      marks === bars && listed.length !== 1 && line(null, 'Total', total(listed))));
}

export const swatch = colour => h('i', { class: 'swatch', style: `color: ${colour}` });

export const legend = series => h('div', { class: 'legend' }, series.map(({ name, colour }) => h('span', {}, swatch(colour), name)));

export const lines = {
  peak: series => extreme(Math.max, series),
  draw: (series, _, scale) => series.toReversed().map(({ colour, values }) => {
    const runs = unbroken(values.map((value, i) => value === null ? null : [i + 0.5, (height - scale(value)).toFixed(2)]));
    return svg('g', { style: `color: ${colour}` },
      svg('path', { class: 'area', d: runs.map(run => `M${run[0][0]} ${height}L${run.join(' ')}V${height}z`).join('') }),
      svg('path', { class: 'line', d: runs.map(run => `M${run.join(' ')}`).join('') }));
  }),
};

/** Lines that bridge their gaps, for series whose times differ. A lone point shows as a dot. */
export const joinedLines = {
  peak: lines.peak,
  draw: (series, slots, scale) => series.map(({ colour, values }) => {
    const points = values.flatMap((value, i) => value === null ? [] : [[centre(i, slots) / 100 * slots.length, height - scale(value)]]);
    return svg('path', { class: `line ${points.length === 1 ? 'lone' : ''}`, style: `color: ${colour}`, d: points.length > 0 && `M${points.join(' ')}h0` });
  }),
};

/** Splits points at their gaps. */
function unbroken(points) {
  const runs = [[]];
  for (const point of points) {
    if (point) runs.at(-1).push(point);
    else if (runs.at(-1).length) runs.push([]);
  }
  return runs.filter(run => run.length);
}

export const bars = {
  peak: (series, slots) => Math.max(0, ...slots.map((_, i) => sum(series, ({ values }) => values[i]))),
  draw(series, slots, scale) {
    const tops = slots.map(() => height);
    return series.map(({ colour, values }) => svg('path', {
      class: 'bars',
      style: `color: ${colour}`,
      d: values.map((value, i) => {
        tops[i] -= scale(value);
        return value ? `M${i + 0.14} ${tops[i]}h0.72v${scale(value)}h-0.72z` : '';
      }).join(''),
    }));
  },
};

/** A small line with no axes, to stand beside its latest figure. */
export function sparkline(series) {
  const top = Math.max(lines.peak(series), 20_000) * 1.05; // the minimum scale keeps background traffic looking flat
  return svg('svg', { class: 'sparkline', viewBox: `0 0 ${series[0].values.length} ${height}`, preserveAspectRatio: 'none', 'aria-hidden': 'true' },
    lines.draw(series, null, value => value / top * height));
}
