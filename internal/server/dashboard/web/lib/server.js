// What the page knows of the server: its status, its clock, and whether it answers.

import { cql, request, select } from './api.js';
import { setZone } from './format.js';
import { statusSeconds, statusTimeoutSeconds } from './limits.js';
import { pause, visible } from './wait.js';

const hasTable = (status, table) => status.tables.some(({ name }) => name.toLowerCase() === table.toLowerCase());

const countsHousehold = status => hasTable(status, 'LineRate') && hasTable(status, 'Household') && status.automata.some(({ name }) => name.startsWith('household_'));

/** Keeps the last zone if this fails, since the server may only be busy. */
const loadZone = () => request('GET', 'household/settings').then(({ zone_name }) => setZone(zone_name), console.warn);

/** Dispatches "change" after each request for the status, and "signedout" if the session is no longer good. */
class Server extends EventTarget {
  admin = false;
  reachable = true;
  status = null;
  meterProblems = []; // the reasons why traffic is not being counted in full
  heard = 0; // the time of the status
  #skew = 0;

  /** Returns the time by the server's clock, which may differ from the browser's. */
  now() {
    return Date.now() + this.#skew;
  }

  /** Whether a table is in use. Ask first, because naming a standard table in a query creates it. */
  has(table) {
    return hasTable(this.status, table);
  }

  /** Whether the server runs with --household. */
  get household() {
    return Boolean(this.status) && countsHousehold(this.status);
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
      const status = await request('GET', 'status', undefined, AbortSignal.timeout(statusTimeoutSeconds * 1000));
      this.heard = Date.parse(status.now);
      this.#skew = this.heard - Date.now();
      this.reachable = true;
      if (countsHousehold(status)) await loadZone(); // before any page can show a time
      this.status = status;
      this.meterProblems = await this.#loadMeterProblems();
    } catch (error) {
      this.reachable = error.status === 401;
      if (error.status === 401) this.dispatchEvent(new Event('signedout'));
    }
    this.dispatchEvent(new Event('change'));
  }

  /** Keeps the last answer if this one fails, since the server may only be busy. */
  async #loadMeterProblems() {
    if (!this.status.tables.some(({ name, rows }) => name === 'MeterProblems' && rows > 0)) return [];
    return select(cql`select message, advice from MeterProblems order by id`).catch(() => this.meterProblems);
  }
}

export const server = new Server();
