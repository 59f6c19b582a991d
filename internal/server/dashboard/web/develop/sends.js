// What an automaton has sent, newest first.

import { h, patch } from '../lib/dom.js';
import { followInView } from '../lib/events.js';
import { counted, exactClock, sentence } from '../lib/format.js';
import { maxShownRows } from '../lib/limits.js';
import { code, empty, notice } from '../ui/parts.js';
import { scrollingTable, showValue, throttled } from './results.js';

const columns = [
  { title: 'Time', cell: send => exactClock(Date.parse(send.time)) },
  { title: 'Values', cell: send => send.values.map((value, i) => [i > 0 && ', ', showValue(value)]) },
];

export function sends(page, { name }) {
  const element = h('div', { id: 'sends' });
  let newest = [], missed = 0;

  function draw() {
    patch(element,
      missed > 0 && notice('warn', `Missed ${counted(missed, 'send')}.`, 'They came faster than this page could read.'),
      newest.length
        ? scrollingTable('Sends', columns, newest, send => send.number)
        : empty('automata', 'Nothing sent yet', 'Each call of ', code('send'), ' appears here.'));
  }
  const drawSoon = throttled(draw, page.signal);

  followInView([['snapshot', name]], page.signal, {
    start({ resumed }) {
      if (!resumed) [newest, missed] = [[], 0];
      drawSoon();
    },
    sends({ seq, lost, sends: arrived }) {
      const numbered = arrived.map((send, i) => ({ ...send, number: seq + i }));
      newest = [...numbered.slice(-maxShownRows).reverse(), ...newest].slice(0, maxShownRows);
      missed += lost;
      drawSoon();
    },
  }).catch(error => patch(element, empty('automata', 'Its sends cannot be shown', sentence(error.message))));
  return element;
}
