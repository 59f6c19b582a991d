// Light or dark. The page follows the system unless it has been switched to the other.

import { preferences } from '../lib/saved.js';

const root = document.documentElement;

export function restoreTheme() {
  root.style.colorScheme = preferences.get('theme') ?? '';
}

export function toggleTheme() {
  const system = matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light';
  const next = (root.style.colorScheme || system) === 'dark' ? 'light' : 'dark';
  root.style.colorScheme = next === system ? '' : next;
  preferences.set('theme', root.style.colorScheme);
}
