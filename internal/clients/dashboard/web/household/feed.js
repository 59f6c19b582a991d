// The household's live events: recent rates, and alerts as they are raised. All pages share one stream.

import { cql, select } from '../lib/api.js';
import { followInView } from '../lib/events.js';
import { second, sum } from '../lib/format.js';
import { server } from '../lib/server.js';
import { pause } from '../lib/wait.js';

export const lineSeconds = 300;
const deviceSeconds = 60;
const smoothingSeconds = 4; // each rate is a mean of these: video comes in bursts, and a figure that jumps cannot be read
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

  /** How many seconds of the line's rates are held. */
  get held() {
    return this.#line.size ? this.latest - Math.min(...this.#line.keys()) + 1 : 0;
  }

  /** Returns the line's rates in the last seconds, oldest first. null is a second with no record. */
  line(direction, seconds) {
    return this.#recent(seconds, at => this.#line.get(at)?.[direction] ?? null);
  }

  device(macaddr, direction, seconds = deviceSeconds) {
    return this.#recent(seconds, at => this.#devices.get(at)?.get(macaddr)?.[direction] ?? 0);
  }

  /** Returns {down, up} just now, of a device or else of the line. */
  rates(macaddr) {
    const now = direction => (macaddr ? this.device(macaddr, direction, 1) : this.line(direction, 1))[0] ?? 0;
    return { down: now('down'), up: now('up') };
  }

  #recent(seconds, valueAt) {
    const lead = smoothingSeconds - 1;
    const raw = Array.from({ length: lead + seconds }, (_, i) => valueAt(this.latest - lead - seconds + 1 + i));
    return raw.slice(lead).map((value, i) => {
      const known = raw.slice(i, i + smoothingSeconds).filter(other => other !== null);
      return value === null ? null : sum(known, Number) / known.length;
    });
  }

  async #catchUp() {
    const since = seconds => (seconds + smoothingSeconds + 2) * 1e9;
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
    forgetBefore(this.#line, this.latest - lineSeconds - smoothingSeconds);
    forgetBefore(this.#devices, this.latest - deviceSeconds - smoothingSeconds);
    this.dispatchEvent(new Event('tick'));
  }
}

function forgetBefore(bySecond, oldest) {
  for (const at of bySecond.keys()) {
    if (at < oldest) bySecond.delete(at);
  }
}

export const feed = new Feed();
