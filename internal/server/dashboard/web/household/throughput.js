// The card with a live chart of download and upload.

import { clock, exactClock, rate, second } from '../lib/format.js';
import { chart, legend, lines } from '../ui/chart.js';
import { card } from '../ui/parts.js';
import { feed } from './feed.js';
import { directions } from './parts.js';

/** Returns {element, draw}. draw takes the MACs of the devices to show, or nothing for all. */
export function throughput() {
  const picture = chart('Download and upload in the last minutes');
  function draw(macaddrs) {
    if (!feed.latest) return;
    const seconds = feed.held(macaddrs);
    const [every, name] = seconds < 120 ? [30, exactClock] : [60, clock];
    const roomFor = at => feed.latest - at > seconds / 15; // at the right edge a label would be cut
    const tick = at => at % every === 0 && roomFor(at) && name(at * second).replace(/\s[AP]M$/i, ''); // five must fit a phone
    picture.draw({
      marks: lines,
      format: rate,
      unit: 8,
      series: directions.map(direction => ({ ...direction, values: feed.recent(macaddrs, direction.key, seconds) })),
      slots: Array.from({ length: seconds }, (_, i) => {
        const at = feed.latest - seconds + 1 + i;
        return { title: exactClock(at * second), tick: tick(at) };
      }),
    });
  }
  return { element: card('Throughput', legend(directions), picture.element), draw };
}
