// A Page is what a view is given: its place, a slot for its buttons, and work that ends when it is left.

import { notice } from '../ui/parts.js';
import { h, patch } from './dom.js';
import { sentence } from './format.js';
import { server } from './server.js';
import { pause, visible } from './wait.js';

export class Page {
  actions = h('div', { class: 'actions' });
  problems = h('div', { class: 'problems', role: 'alert' });
  #life = new AbortController();
  #naps = new Set();
  #refreshes = 0;
  #errors = new Map();

  constructor({ argument, options }) {
    this.argument = argument;
    this.options = options;
    this.signal = this.#life.signal;
  }

  /** Calls load now and then again and again. Updates and deletes are not events, so persistent tables must be polled. */
  async every(seconds, load) {
    while (!this.signal.aborted) {
      const refreshes = this.#refreshes;
      const error = await load().then(() => null, failure => failure);
      this.#report(load, error);
      if (refreshes === this.#refreshes) await this.#nap(error ? Math.min(seconds, 2) : seconds);
      await visible();
    }
  }

  /** Calls draw now, and with each new status. */
  onStatus(draw) {
    server.addEventListener('change', () => draw(server.status), { signal: this.signal });
    draw(server.status);
  }

  /** Loads everything again at once, as after a change. */
  refresh = () => {
    this.#refreshes++;
    for (const nap of this.#naps) nap.abort();
  };

  close() {
    this.#life.abort();
    this.refresh();
  }

  async #nap(seconds) {
    const nap = new AbortController();
    this.#naps.add(nap);
    await pause(seconds, nap.signal);
    this.#naps.delete(nap);
  }

  #report(load, error) {
    const shellTells = [0, 401, 503].includes(error?.status);
    if (error && !shellTells) this.#errors.set(load, error.position?.message ?? error.message);
    else this.#errors.delete(load);
    patch(this.problems, [...new Set(this.#errors.values())].map(text => notice('bad', 'Part of this page is out of date.', sentence(text))));
  }
}
