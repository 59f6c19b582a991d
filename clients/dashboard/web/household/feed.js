// The household's live events: recent rates, and alerts as they are raised. All pages share one stream.

import { cql, select } from '../lib/api.js';
import { followInView } from '../lib/events.js';
import { second, sum } from '../lib/format.js';
import { server } from '../lib/server.js';
import { pause } from '../lib/wait.js';

export const lineSeconds = 300;
export const deviceSeconds = 60;
const smoothingSeconds = 3; // downloads come in bursts, and a figure that jumps cannot be read
const sources = [['topic', 'LineRate'], ['topic', 'DeviceRates'], ['topic', 'Alerts']];

/** Dispatches "tick" when there are new rates, and "alert" with a row of Alerts. */
class Feed extends EventTarget {
  #line = new Map(); // second -> {down, up}
  #devices = new Map(); // second -> MAC -> {down, up}

  /** The last second that is surely whole: DeviceRates may arrive just after LineRate. */
  latest = 0;

  async run(signal) {
    while (!signal.aborted) {
      if (server.household && server.reachable) {
        // This fails only when the tables or the session are gone, which the shell shows.
        await followInView(sources, signal, {
          start: ({ topic }) => topic === 'LineRate' && this.#catchUp().catch(console.warn),
          rows: ({ topic, rows }) => this.#take(topic, rows.map(row => ({ ...row, timestamp: Date.parse(row.timestamp) }))),
        }).catch(console.warn);
      }
      await pause(server.status ? 2 : 0.05, signal);
    }
  }

  /** Returns the line's rates in the last seconds, oldest first. null is a second with no record. */
  line(direction, seconds = lineSeconds) {
    return this.#recent(seconds, at => this.#line.get(at)?.[direction] ?? null);
  }

  device(macaddr, direction, seconds = deviceSeconds) {
    return this.#recent(seconds, at => this.#devices.get(at)?.get(macaddr)?.[direction] ?? 0);
  }

  /** Returns {down, up} just now, of a device or else of the line. */
  rates(macaddr) {
    const mean = direction => {
      const values = macaddr ? this.device(macaddr, direction, smoothingSeconds) : this.line(direction, smoothingSeconds);
      return sum(values, value => value ?? 0) / smoothingSeconds;
    };
    return { down: mean('down'), up: mean('up') };
  }

  #recent(seconds, valueAt) {
    return Array.from({ length: seconds }, (_, i) => valueAt(this.latest - seconds + 1 + i));
  }

  async #catchUp() {
    const since = seconds => (seconds + 2) * 1e9;
    this.#take('DeviceRates', await select(cql`select * from DeviceRates where tstamp >= now() - ${since(deviceSeconds)}`));
    this.#take('LineRate', await select(cql`select * from LineRate where tstamp >= now() - ${since(lineSeconds)}`));
  }

  #take(topic, rows) {
    for (const row of rows) {
      const at = Math.floor(row.timestamp / second);
      if (topic === 'Alerts') {
        this.dispatchEvent(new CustomEvent('alert', { detail: row }));
      } else if (topic === 'DeviceRates') {
        this.#devices.set(at, (this.#devices.get(at) ?? new Map()).set(row.macaddr, row));
      } else {
        this.#line.set(at, row);
        this.latest = at - 1;
      }
    }
    if (topic !== 'LineRate') return;
    forgetBefore(this.#line, this.latest - lineSeconds);
    forgetBefore(this.#devices, this.latest - deviceSeconds);
    this.dispatchEvent(new Event('tick'));
  }
}

function forgetBefore(bySecond, oldest) {
  for (const at of bySecond.keys()) {
    if (at < oldest) bySecond.delete(at);
  }
}

export const feed = new Feed();
