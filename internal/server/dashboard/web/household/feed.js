// The household's recent rates. They are followed only while a page shows them.

import { cql, select } from '../lib/api.js';
import { followInView } from '../lib/events.js';
import { second, sum } from '../lib/format.js';
import { pause } from '../lib/wait.js';

const lineSeconds = 300;
const deviceSeconds = 60;
const smoothingSeconds = 4; // each rate is a mean of these: video comes in bursts, and a figure that jumps cannot be read
const sources = [['topic', 'LineRate'], ['topic', 'DeviceRates']];

class Feed {
  #line = new Map(); // second -> {down, up}
  #devices = new Map(); // second -> MAC -> {down, up}

  /** The last second that is surely whole: DeviceRates may arrive just after LineRate. */
  latest = 0;

  /** Calls draw whenever there are new rates, until signal is aborted. */
  async follow(signal, draw) {
    while (!signal.aborted) {
      // This fails only when the tables or the session are gone, which the shell shows.
      await followInView(sources, signal, {
        start: ({ topic }) => topic === 'LineRate' && this.#catchUp().then(draw, console.warn),
        rows: ({ topic, rows }) => {
          this.#take(topic, rows.map(row => ({ ...row, timestamp: Date.parse(row.timestamp) })));
          if (topic === 'LineRate') draw();
        },
      }).catch(console.warn);
      await pause(2, signal);
    }
  }

  // The methods below take the MACs of some devices, or nothing for all.

  /** How many seconds a chart can show. A server that has just started still fills a minute. */
  held(macaddrs) {
    return macaddrs ? deviceSeconds : Math.min(Math.max(this.latest - Math.min(...this.#line.keys()) + 1, deviceSeconds), lineSeconds);
  }

  /** Returns the rates in the last seconds, oldest first. null is a second with no record. */
  recent(macaddrs, direction, seconds = deviceSeconds) {
    return this.#smoothed(seconds, macaddrs
      ? at => sum(macaddrs, macaddr => this.#devices.get(at)?.get(macaddr)?.[direction] ?? 0)
      : at => this.#line.get(at)?.[direction] ?? null);
  }

  /** Returns {down, up} just now. */
  rates(macaddrs) {
    const now = direction => this.recent(macaddrs, direction, 1)[0] ?? 0;
    return { down: now('down'), up: now('up') };
  }

  #smoothed(seconds, valueAt) {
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
      if (topic === 'DeviceRates') {
        this.#devices.set(at, (this.#devices.get(at) ?? new Map()).set(row.macaddr, row));
      } else {
        this.#line.set(at, row);
        this.latest = at - 1;
      }
    }
    if (topic !== 'LineRate') return;
    forgetBefore(this.#line, this.latest - lineSeconds - smoothingSeconds);
    forgetBefore(this.#devices, this.latest - deviceSeconds - smoothingSeconds);
  }
}

function forgetBefore(bySecond, oldest) {
  for (const at of bySecond.keys()) {
    if (at < oldest) bySecond.delete(at);
  }
}

export const feed = new Feed();
