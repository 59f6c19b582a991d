// Short messages that go away by themselves.

import { h } from '../lib/dom.js';
import { reason } from '../lib/format.js';

const shownSeconds = 6;
const maxShown = 3;

export function toast(message, tone = '') {
  const tray = document.getElementById('toasts');
  if (!tray) return; // signed out meanwhile
  const element = tray.appendChild(h('p', { class: `toast ${tone}` }, message));
  if (tray.children.length > maxShown) tray.firstChild.remove();
  setTimeout(() => element.remove(), shownSeconds * 1000);
}

export const toastError = error => toast(reason(error), 'bad');
