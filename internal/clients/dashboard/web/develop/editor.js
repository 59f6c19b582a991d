// A code editor: a transparent textarea over a coloured copy of its text. The browser does
// the editing, so undo, input methods and screen readers work, and Tab leaves it.

import { h, patch } from '../lib/dom.js';
import { sentence } from '../lib/format.js';
import { maxColouredLength } from '../lib/limits.js';
import { icon } from '../ui/icons.js';
import { colourLines } from './highlight.js';

export class Editor {
  #copy = h('div', { class: 'code', 'aria-hidden': 'true' });
  #message = h('div', { id: 'editor-message', role: 'alert' });
  #error = null;
  #input;
  #syntax;

  /** onRun is called for Ctrl+Enter, and onEdit after each change. */
  constructor({ label, syntax, text, readOnly, onEdit, onRun }) {
    this.#syntax = syntax;
    this.#input = h('textarea', {
      'aria-label': label, 'aria-describedby': this.#message.id, readonly: readOnly,
      spellcheck: 'false', autocapitalize: 'off', autocomplete: 'off', autocorrect: 'off',
      oninput: () => {
        this.showError(null);
        onEdit();
      },
      onkeydown: event => {
        if (event.key !== 'Enter' || event.isComposing || readOnly) return;
        event.preventDefault();
        if (event.ctrlKey || event.metaKey) onRun();
        else this.#breakLine();
      },
    });
    this.element = h('div', { class: 'editor' }, h('div', { class: 'editor-scroll' }, h('div', { class: 'editor-layers' }, this.#copy, this.#input)), this.#message);
    this.text = text;
  }

  get text() {
    return this.#input.value;
  }

  set text(text) {
    this.#input.value = text;
    this.showError(null);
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
