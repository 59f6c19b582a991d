// The pages, in the order of the menu. An address is #/PATH/ARGUMENT?OPTIONS.

import { automata } from './develop/automata.js';
import { cqlConsole } from './develop/console.js';
import { graph } from './develop/graph.js';
import { alerts } from './household/alerts.js';
import { allowances } from './household/allowances.js';
import { devices } from './household/devices.js';
import { history } from './household/history.js';
import { personPage } from './household/member.js';
import { overview } from './household/overview.js';
import { schedules } from './household/schedules.js';
import { settings } from './household/settings.js';
import { sites } from './household/sites.js';
import { wifi } from './household/wifi.js';

// A page with `tab` is in a phone's tab bar. One with `household` needs the household's tables.
// One with `under` is not in the menu, which marks that page for it.
export const sections = [
  {
    title: 'Household',
    routes: [
      { path: 'overview', title: 'Overview', view: overview, tab: true, household: true },
      { path: 'devices', title: 'Devices', view: devices, tab: true, household: true },
      { path: 'people', title: 'Person', view: personPage, under: 'devices', household: true },
      { path: 'allowances', title: 'Allowances', view: allowances, tab: true, household: true },
      { path: 'schedules', title: 'Schedules', view: schedules, household: true },
      { path: 'history', title: 'History', view: history, tab: true, household: true },
      { path: 'sites', title: 'Sites', view: sites },
      { path: 'wifi', title: 'Wi-Fi', view: wifi },
      { path: 'alerts', title: 'Alerts', view: alerts, household: true },
      { path: 'settings', title: 'Settings', view: settings, household: true },
    ],
  },
  {
    title: 'Develop',
    routes: [
      { path: 'console', title: 'Console', view: cqlConsole },
      { path: 'automata', title: 'Automata', view: automata },
      { path: 'graph', title: 'Data flow', view: graph },
    ],
  },
];

export const routes = sections.flatMap(section => section.routes);

/** Reads the address. One that names no page leads to the first. */
export function currentPlace() {
  const [, path, argument = '', options] = location.hash.match(/^#\/([^/?]*)(?:\/([^?]*))?(?:\?(.*))?$/) ?? [];
  return {
    route: routes.find(route => route.path === path) ?? routes[0],
    argument: new URLSearchParams(`a=${argument.replace(/[+&]/g, encodeURIComponent)}`).get('a'), // unlike decodeURIComponent, this cannot throw
    options: new URLSearchParams(options),
  };
}
