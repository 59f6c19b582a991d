// What the page knows of the server: its status, its clock, and whether it answers.

import { request } from './api.js';
import { statusSeconds, statusTimeoutSeconds } from './limits.js';
import { pause, visible } from './wait.js';

/** Dispatches "change" after each request for the status, and "signedout" if the session is no longer good. */
class Server extends EventTarget {
  admin = false;
  reachable = true;
  status = null;
  heard = 0; // the time of the status
  #skew = 0;

  /** The time by the server's clock, which a router's and a phone's need not agree on. */
  now() {
    return Date.now() + this.#skew;
  }

  /** Whether a table is in use. To name a standard one in a query would create it. */
  has(table) {
    return this.status.tables.some(({ name }) => name.toLowerCase() === table.toLowerCase());
  }

  /** Whether the server runs with --household. */
  get household() {
    return Boolean(this.status) && this.has('LineRate') && this.has('Household')
      && this.status.automata.some(({ name }) => name.startsWith('household_'));
  }

  async watch(signal) {
    this.status = null;
    while (!signal.aborted) {
      await this.refresh();
      await pause(statusSeconds, signal);
      await visible();
    }
  }

  async refresh() {
    try {
      this.status = await request('GET', 'status', undefined, AbortSignal.timeout(statusTimeoutSeconds * 1000));
      this.heard = Date.parse(this.status.now);
      this.#skew = this.heard - Date.now();
      this.reachable = true;
    } catch (error) {
      this.reachable = error.status === 401;
      if (error.status === 401) this.dispatchEvent(new Event('signedout'));
    }
    this.dispatchEvent(new Event('change'));
  }
}

export const server = new Server();
