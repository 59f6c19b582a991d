// The select that narrows a page to a person, a device or a line. Its choice is the option `who` of the address.

import { h, patch } from '../lib/dom.js';
import { loadMembers } from './model.js';
import { whoOptions } from './who.js';

export function whoFilter(page, loadLines = async () => []) {
  const chooser = h('select', { 'aria-label': 'Whose', onchange: () => page.choose({ who: chooser.value }) });
  page.every(20, async () => {
    const [members, lines] = await Promise.all([loadMembers(), loadLines()]);
    const who = page.options.get('who') ?? '';
    patch(chooser, h('option', { value: '' }, 'Whole household'), whoOptions(members, lines));
    if (![...chooser.options].some(({ value }) => value === who)) chooser.append(h('option', { value: who }, who)); // it has been forgotten
    if (chooser.value !== who) chooser.value = who;
  });
  return chooser;
}
