// Suggests names for the word that is being typed in an editor.

import { h, patch } from '../lib/dom.js';
import { cqlSyntax } from './highlight.js';

const maxSuggestions = 8;

export const quoteName = name => /^[a-z_]\w*$/i.test(name) && !cqlSyntax.keywords.has(name.toLowerCase()) ? name : `\`${name.replaceAll('`', '``')}\``;

/** Returns the {text, detail} that could stand after `before` in a statement: tables, or the columns of those that it names. */
export function cqlNames(tables, statement, before) {
  const tableNames = tables.map(({ name, persistent }) => ({ text: name, detail: persistent ? 'table' : 'stream' }));
  if (/\b(from|join|into|update|table)\s+$/i.test(before)) return tableNames;
  const words = new Set(statement.toLowerCase().match(/\w+/g));
  const named = tables.filter(({ name }) => words.has(name.toLowerCase()));
  const columns = (named.length ? named : tables).flatMap(table => table.columns.map(({ name, type }) => ({ text: name, detail: type })));
  return before.endsWith('.') ? columns : [...columns, ...tableNames];
}

/** The list of suggestions at an editor's caret. The arrows choose, Tab takes one, and Escape hides them. */
export class Completion {
  element = h('ul', { class: 'suggestions', id: 'suggestions', role: 'listbox', 'aria-label': 'Suggestions', hidden: true, onpointerdown: event => event.preventDefault() });
  #found = [];
  #chosen = 0;
  #start = 0;
  #input;
  #names;

  /** names gets the whole text and the part before the word, and returns what could stand there. */
  constructor(input, names) {
    this.#input = input;
    this.#names = names;
    input.setAttribute('aria-controls', this.element.id);
    input.setAttribute('aria-autocomplete', 'list');
    for (const type of ['blur', 'pointerdown']) input.addEventListener(type, () => this.hide());
  }

  /** boxAt returns where on the screen an offset of the text is. */
  suggest(boxAt) {
    const { value, selectionStart } = this.#input;
    const word = value.slice(0, selectionStart).match(/\w{0,100}$/)[0].toLowerCase();
    this.#start = selectionStart - word.length;
    const before = value.slice(0, this.#start);
    const inText = [...before.replace(cqlSyntax.tokens, '')].includes("'");
    const names = word && !inText && !cqlSyntax.keywords.has(word) ? this.#names(value, before) : [];
    const matches = new Map(names.filter(({ text }) => text.toLowerCase().startsWith(word)).map(name => [name.text.toLowerCase(), name]));
    this.#found = matches.has(word) ? [] : [...matches.values()].slice(0, maxSuggestions);
    this.#chosen = 0;
    this.#draw();
    if (this.element.hidden) return;
    const { left, bottom } = boxAt(this.#start);
    this.element.style.cssText = `top: ${bottom + 4}px; left: ${Math.min(left, innerWidth - this.element.offsetWidth - 8)}px`;
  }

  hide() {
    this.#found = [];
    this.#draw();
  }

  /** Returns whether the key was for the list. */
  handle({ key, shiftKey }) {
    const step = { ArrowDown: 1, ArrowUp: this.#found.length - 1 }[key];
    if (this.#found.length === 0) return false;
    if (key === 'Tab' && !shiftKey) {
      this.#take(this.#found[this.#chosen]);
    } else if (step !== undefined) {
      this.#chosen = (this.#chosen + step) % this.#found.length;
      this.#draw();
    } else {
      this.hide();
      return key === 'Escape';
    }
    return true;
  }

  #take({ text }) {
    this.#input.selectionStart = this.#start;
    document.execCommand('insertText', false, quoteName(text));
    this.hide();
  }

  #draw() {
    this.element.hidden = this.#found.length === 0;
    this.#input.setAttribute('aria-activedescendant', this.element.hidden ? '' : `suggestion-${this.#chosen}`);
    patch(this.element, this.#found.map((name, i) =>
      h('li', { id: `suggestion-${i}`, role: 'option', 'aria-selected': String(i === this.#chosen), onclick: () => this.#take(name) },
        name.text, h('span', { class: 'quiet' }, name.detail))));
  }
}
