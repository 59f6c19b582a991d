// A Page is what a view is given: its route's argument and options, slots for its title and its buttons, and
// background work that ends when the user leaves.

import { notice } from '../ui/parts.js';
import { h, patch } from './dom.js';
import { reason } from './format.js';
import { server } from './server.js';
import { pause, visible } from './wait.js';

export class Page {
  subtitle = h('p', { class: 'subtitle quiet' });
  actions = h('div', { class: 'actions' });
  problems = h('div', { class: 'problems', role: 'alert' });
  #life = new AbortController();
  #pauses = new Set();
  #refreshes = 0;
  #errors = new Map();

  constructor({ route, argument, options }) {
    this.title = h('h1', {}, route.title);
    this.argument = argument;
    this.options = options;
    this.signal = this.#life.signal;
    addEventListener('changed', this.refresh, { signal: this.signal });
  }

  /** Puts options in the address, where a reload or a link finds them. An empty one is left out. */
  remember(options) {
    for (const [name, value] of Object.entries(options)) {
      if (value) this.options.set(name, value);
      else this.options.delete(name);
    }
    history.replaceState(null, '', location.hash.split('?')[0] + (this.options.size ? `?${this.options}` : ''));
  }

  /** Remembers options, and loads the page again with them. */
  choose(options) {
    this.remember(options);
    this.refresh();
  }

  /** Returns an option if it is one of these, and otherwise the fallback. */
  option(name, choices, fallback = choices[0]) {
    return choices.includes(this.options.get(name)) ? this.options.get(name) : fallback;
  }

  /** Calls load now, and then repeatedly. Updates and deletes are not events, so persistent tables must be polled. */
  async every(seconds, load) {
    while (!this.signal.aborted) {
      const refreshes = this.#refreshes;
      const error = await load().then(() => null, failure => failure);
      this.#report(load, error);
      if (refreshes === this.#refreshes) await this.#sleep(error ? Math.min(seconds, 2) : seconds);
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
    for (const controller of this.#pauses) controller.abort();
  };

  close() {
    this.#life.abort();
    this.refresh();
  }

  /** Waits for the given time, or until refresh is called. */
  async #sleep(seconds) {
    const controller = new AbortController();
    this.#pauses.add(controller);
    await pause(seconds, controller.signal);
    this.#pauses.delete(controller);
  }

  #report(load, error) {
    const shellTells = [0, 401, 503].includes(error?.status);
    if (error && !shellTells) this.#errors.set(load, reason(error));
    else this.#errors.delete(load);
    patch(this.problems, [...new Set(this.#errors.values())].map(text => notice('bad', 'Part of this page is out of date.', text)));
  }
}
