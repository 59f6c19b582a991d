// Which alerts are new to this browser. It asks by number, so none is missed while the tab is hidden or closed.

import { cql, select } from '../lib/api.js';
import { hiddenAlertSeconds, maxShownRows, statusSeconds } from '../lib/limits.js';
import { preferences } from '../lib/saved.js';
import { server } from '../lib/server.js';
import { pauseInView } from '../lib/wait.js';

export const loadAlerts = (most = maxShownRows) => select(cql`select timestamp, id, kind, who, message from Alerts order by id desc limit ${most}`);

/** Dispatches "change" when the count of unread alerts may have changed, and "alert" with each new row of Alerts. */
class Inbox extends EventTarget {
  unread = 0;
  #newest = null;
  #lastRead = 0; // for a browser that stores nothing

  /** The number of the newest alert that was read, in any tab. */
  get lastRead() {
    return preferences.get('last alert read') ?? this.#lastRead;
  }

  markRead(id) {
    this.#setLastRead(id);
    this.unread = 0;
    this.dispatchEvent(new Event('change'));
  }

  async run(signal) {
    while (!signal.aborted) {
      if (server.household) await this.#check().catch(console.warn); // the shell shows a lost server
      await pauseInView(server.status ? statusSeconds : 0.05, hiddenAlertSeconds, signal);
    }
  }

  #setLastRead(id) {
    this.#lastRead = id;
    preferences.set('last alert read', id);
  }

  async #check() {
    const { lastRead } = this;
    const [{ newest, unread }] = await select(cql`
      select coalesce(max(id), 0) as newest, coalesce(sum(iif(id > ${lastRead}, 1, 0)), 0) as unread from Alerts`);
    if (lastRead !== this.lastRead) return; // they were read meanwhile
    if (newest < lastRead) this.#setLastRead(0); // another household is now at this address
    const known = this.#newest ?? newest;
    [this.#newest, this.unread] = [newest, unread];
    this.dispatchEvent(new Event('change'));
    if (newest <= known) return;
    for (const alert of (await loadAlerts(Math.min(newest - known, maxShownRows))).reverse()) {
      this.dispatchEvent(new CustomEvent('alert', { detail: alert }));
    }
  }
}

export const inbox = new Inbox();
