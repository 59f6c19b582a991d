// The console's result: as a table or a chart, and saved as CSV just as it was received.

import { h, patch } from '../lib/dom.js';
import { count } from '../lib/format.js';
import { maxShownRows } from '../lib/limits.js';
import { chart, legend } from '../ui/chart.js';
import { segments } from '../ui/form.js';
import { button } from '../ui/parts.js';
import { plotData, plottable } from './plot.js';
import { resultTable } from './results.js';
import { toCSV } from './rows.js';

/**
 * Returns {element, show}. What show takes, all of it optional:
 *   heading, state   the title, and a badge beside it
 *   notes            what goes above the rows
 *   schema, rows     the result; `key` tells its rows apart, and `streamed` says that each has a time
 */
export function resultView() {
  const [top, tabular, plotKey] = [h('div', {}), h('div', {}), h('div', {})];
  const picture = chart('The result over time');
  const plotted = h('div', { hidden: true }, plotKey, picture.element);
  let shown, form = 'table';

  function show(next = shown) {
    shown = next;
    const { heading, state, notes, schema, rows, key, streamed } = shown;
    const axes = schema && rows.length > 0 && plottable(schema, streamed);
    plotted.hidden = !axes || form !== 'chart';
    patch(top,
      heading && h('header', {}, h('h2', { role: !streamed && 'status' }, heading), state, h('div', { class: 'actions' },
        axes && segments('form', 'Show as', [['table', 'Table'], ['chart', 'Chart']], form, event => {
          form = event.target.value;
          show();
        }),
        schema && button('CSV', () => save(toCSV(schema, rows)), { symbol: 'download', kind: 'plain' }))),
      notes);
    patch(tabular, schema && plotted.hidden && resultTable(schema, rows.slice(0, maxShownRows), key));
    if (plotted.hidden) return;
    const data = plotData(axes, rows);
    patch(plotKey, legend(data.series), data.omitted > 0 && h('p', { class: 'footnote' }, `Left out ${count(data.omitted)} more lines.`));
    picture.draw(data);
  }
  return { element: h('section', { class: 'card', id: 'output' }, top, tabular, plotted), show };
}

function save(csv) {
  const href = URL.createObjectURL(new Blob([csv], { type: 'text/csv' }));
  h('a', { href, download: 'result.csv' }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000); // the browser reads it after the click returns
}
