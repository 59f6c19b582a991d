// A chart of values over time, as lines or as stacked bars. The marks are an SVG that is
// stretched to fit, and the text is HTML, so nothing needs measuring and nothing is distorted.

import { h, patch, svg } from '../lib/dom.js';
import { sum } from '../lib/format.js';

const height = 100; // of the SVG's own space, in which each slot is 1 wide
const gridLines = 4;

/**
 * Returns {element, draw}. What draw takes:
 *   marks   lines or bars
 *   series  [{name, colour, values}], with a value for each slot; null is a gap
 *   slots   [{title, tick}]: the heading of a slot's readout, and its text on the axis, if any
 *   format  a function that writes a value
 *   unit    how many of what format shows make one value, so that the grid falls on round figures
 */
export function chart(label) {
  const plot = h('div', { class: 'plot', tabindex: 0, role: 'group', 'aria-label': `${label}. The arrow keys read its values.` });
  const ticks = h('div', { class: 'ticks', 'aria-hidden': 'true' });
  let data = null;
  let cursor = null;

  function draw(next = data) {
    data = next;
    if (!data) return;
    const { marks, series, slots, format, unit = 1 } = data;
    const top = roundUp(marks.peak(series, slots) * unit / gridLines) * gridLines / unit;
    patch(plot,
      Array.from({ length: gridLines + 1 }, (_, i) =>
        h('div', { class: 'grid', style: `bottom: ${i / gridLines * 100}%`, 'aria-hidden': 'true' }, h('span', {}, i ? format(top * i / gridLines) : '0'))),
      svg('svg', { viewBox: `0 0 ${slots.length} ${height}`, preserveAspectRatio: 'none', 'aria-hidden': 'true' },
        marks.draw(series, slots, value => value / top * height)),
      h('div', { 'data-key': 'readout', 'aria-live': marks === bars && 'polite' }, cursor !== null && cursor < slots.length && readout(data, cursor)));
    patch(ticks, slots.map(({ tick }, i) => tick && h('span', { style: `left: ${centre(i, slots)}%` }, tick)));
  }

  function moveTo(slot) {
    cursor = slot === null || !data ? null : Math.min(Math.max(slot, 0), data.slots.length - 1);
    draw();
  }

  plot.onpointermove = plot.onpointerdown = event => {
    const box = plot.getBoundingClientRect();
    moveTo(Math.floor((event.clientX - box.left) / box.width * data?.slots.length));
  };
  plot.onpointerleave = event => event.pointerType === 'mouse' && moveTo(null);
  plot.onblur = () => moveTo(null);
  plot.onkeydown = event => {
    const step = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity }[event.key];
    if (!step) return;
    event.preventDefault();
    moveTo((cursor ?? data?.slots.length) + step);
  };
  return { element: h('div', { class: 'chart' }, plot, ticks), draw };
}

const centre = (slot, slots) => (slot + 0.5) / slots.length * 100;

function roundUp(value) {
  if (value <= 1000) return 1000;
  const magnitude = 10 ** Math.floor(Math.log10(value));
  return magnitude * [1, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10].find(step => step * magnitude >= value);
}

function readout({ series, slots, format }, slot) {
  const at = centre(slot, slots);
  return h('div', { class: `cursor ${at > 50 ? 'late' : ''}`, style: `left: ${at}%` },
    h('div', { class: 'readout' },
      h('strong', {}, slots[slot].title),
      series.map(({ name, colour, values }) =>
        h('div', {}, swatch(colour), h('span', {}, name), h('b', {}, values[slot] === null ? '–' : format(values[slot]))))));
}

export const swatch = colour => h('i', { class: 'swatch', style: `color: var(--${colour})` });

export const legend = series => h('div', { class: 'legend' }, series.map(({ name, colour }) => h('span', {}, swatch(colour), name)));

export const lines = {
  peak: series => Math.max(0, ...series.flatMap(({ values }) => values)),
  draw: (series, _, scale) => series.toReversed().map(({ colour, values }) => {
    const runs = unbroken(values.map((value, i) => value === null ? null : [i + 0.5, (height - scale(value)).toFixed(2)]));
    return svg('g', { style: `color: var(--${colour})` },
      svg('path', { class: 'area', d: runs.map(run => `M${run[0][0]} ${height}L${run.join(' ')}V${height}z`).join('') }),
      svg('path', { class: 'line', d: runs.map(run => `M${run.join(' ')}`).join('') }));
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
      style: `color: var(--${colour})`,
      d: values.map((value, i) => {
        tops[i] -= scale(value);
        return value ? `M${i + 0.14} ${tops[i]}h0.72v${scale(value)}h-0.72z` : '';
      }).join(''),
    }));
  },
};

/** A small line with no axes, to stand beside its latest figure. */
export function sparkline(series) {
  const top = Math.max(lines.peak(series), 20_000) * 1.05; // the floor keeps idle chatter flat
  return svg('svg', { class: 'sparkline', viewBox: `0 0 ${series[0].values.length} ${height}`, preserveAspectRatio: 'none', 'aria-hidden': 'true' },
    lines.draw(series, null, value => value / top * height));
}
