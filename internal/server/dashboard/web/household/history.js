// The use of the household, a person, a device or a line.

import { h } from '../lib/dom.js';
import { segments } from '../ui/form.js';
import { loadUsage } from './model.js';
import { usageBrowser } from './usage.js';
import { whoFilter } from './who-filter.js';

const groupings = [['device', 'Devices'], ['person', 'People'], ['line', 'Lines']];

export function history(page) {
  const by = () => page.option('by', groupings.map(([name]) => name));
  const grouping = segments('by', 'Show by', groupings, by(), event => page.choose({ by: event.target.value }));
  page.actions.append(whoFilter(page, async () => Object.keys((await loadUsage()).lines)), grouping);

  return h('div', {}, usageBrowser(page, () => {
    const who = page.options.get('who');
    grouping.hidden = Boolean(who);
    if (!who) return { by: by(), split: true };
    return { who, by: who.startsWith('line:') ? 'line' : 'device', split: who.startsWith('person:') };
  }));
}
