// A code editor: a transparent textarea over a coloured copy of its text. The browser does
// the editing, so undo, input methods and screen readers work, and Tab leaves it.

import { h, patch } from '../lib/dom.js';
import { sentence } from '../lib/format.js';
import { maxColouredLength } from '../lib/limits.js';
import { icon } from '../ui/icons.js';
import { Completion } from './completion.js';
import { colourLines } from './highlight.js';

export class Editor {
  #copy = h('div', { class: 'code', 'aria-hidden': 'true' });
  #message = h('div', { id: 'editor-message', role: 'alert' });
  #error = null;
  #input;
  #syntax;
  #completion;

  /** onRun is called for Ctrl+Enter, and onEdit after each change. names suggests words, as Completion describes. */
  constructor({ label, syntax, text, readOnly, names = () => [], onEdit, onRun }) {
    this.#syntax = syntax;
    this.#input = h('textarea', {
      'aria-label': label, 'aria-describedby': this.#message.id, readonly: readOnly,
      spellcheck: 'false', autocapitalize: 'off', autocomplete: 'off', autocorrect: 'off',
      oninput: () => {
        this.showError(null);
        this.#completion.suggest(offset => this.#boxAt(offset));
        onEdit();
      },
      onkeydown: event => {
        if (event.isComposing || readOnly) return;
        if (this.#completion.handle(event)) event.preventDefault();
        if (event.key !== 'Enter') return;
        event.preventDefault();
        if (!event.ctrlKey && !event.metaKey) this.#breakLine();
        else if (!event.repeat) onRun();
      },
    });
    this.#completion = new Completion(this.#input, names);
    this.element = h('div', { class: 'editor' },
      h('div', { class: 'editor-scroll' }, h('div', { class: 'editor-layers' }, this.#copy, this.#input)), this.#completion.element, this.#message);
    this.#input.value = text;
    this.showError(null);
  }

  get text() {
    return this.#input.value;
  }

  /** Replaces the text as typing would, so that Undo brings the old one back. */
  replace(text) {
    this.#input.focus();
    this.#input.select();
    document.execCommand('insertText', false, text);
    this.#completion.hide();
  }

  /** Marks the place of an error from the server, and shows its message. null clears it. */
  showError(error) {
    this.#error = error;
    const position = error?.position;
    const lines = colourLines(this.text, this.text.length <= maxColouredLength && this.#syntax);
    const faulty = position ? Math.min(position.line, lines.length) - 1 : -1;
    this.#input.setAttribute('aria-invalid', Boolean(error));
    patch(this.#copy, lines.map((pieces, i) => i === faulty ? faultyLine(pieces, position.column) : h('div', {}, pieces.map(coloured))));
    patch(this.#message, error && h('p', { class: 'editor-error' },
      icon('bad'),
      position && h('button', { type: 'button', onclick: () => this.goToError() }, `Line ${position.line}, column ${position.column}`),
      h('span', {}, position?.message ?? sentence(error.message))));
  }

  goToError() {
    const position = this.#error?.position;
    if (!position) return;
    const lines = this.text.split('\n').slice(0, position.line);
    const offset = [...lines.slice(0, -1), before(lines.at(-1), position.column)].join('\n').length;
    this.#input.setSelectionRange(offset, offset);
    this.#input.focus({ preventScroll: true });
    this.#copy.querySelector('.faulty').scrollIntoView({ block: 'nearest' });
  }

  /** Measures the coloured copy, since a textarea does not tell where its characters are. */
  #boxAt(offset) {
    const lines = this.text.slice(0, offset).split('\n');
    const line = this.#copy.children[lines.length - 1];
    const pieces = document.createTreeWalker(line, NodeFilter.SHOW_TEXT);
    let column = lines.at(-1).length;
    while (pieces.nextNode() && column >= pieces.currentNode.length) column -= pieces.currentNode.length;
    const range = new Range();
    range.setStart(pieces.currentNode, column);
    return range.getBoundingClientRect();
  }

  #breakLine() {
    const line = this.text.slice(0, this.#input.selectionStart).split('\n').at(-1);
    document.execCommand('insertText', false, `\n${line.match(/^[ \t]*/)[0]}`); // the only way to type that can be undone
  }
}

/** The server counts columns in characters, and JavaScript in UTF-16 units. */
const before = (line, column) => [...line].slice(0, column - 1).join('');

const coloured = ({ text, kind }) => kind ? h('span', { class: kind }, text) : text;

function faultyLine(pieces, column) {
  const line = pieces.map(({ text }) => text).join('');
  const head = before(line, column);
  const [culprit] = line.slice(head.length).match(/^(?:\w+|.?)/u);
  return h('div', { class: 'faulty' }, head, h('mark', {}, culprit), line.slice(head.length + culprit.length));
}
