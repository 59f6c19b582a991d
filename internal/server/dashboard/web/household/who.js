// How the pages name, and link to, whatever a limit or some use belongs to. That is a {kind, who, label}.

import { h } from '../lib/dom.js';
import { options } from '../ui/form.js';

const personPrefix = 'person:';

export const personWho = name => personPrefix + name;

export function nameOf({ kind, who, label }) {
  switch (kind) {
    case 'household': return 'Whole household';
    case 'default': return 'Each new device';
    case 'nobody': return 'Shared devices';
    case 'network': return `Network ${label}`;
    case 'line': return who.replace('line:', 'Line ');
    default: return label;
  }
}

/** The icon of each kind, in the order in which lists show them. */
export const kindIcons = { household: 'home', line: 'sites', network: 'wifi', person: 'person', device: 'devices', address: 'devices', default: 'add' };

export function pageOf({ kind, who }) {
  if (kind === 'device') return `#/devices/${encodeURIComponent(who)}`;
  return kind === 'person' ? `#/people/${encodeURIComponent(who.slice(personPrefix.length))}` : null;
}

/** The same for an alert, which has only the who. */
export function pageOfWho(who) {
  if (who.startsWith(personPrefix)) return pageOf({ kind: 'person', who });
  return /^(\w\w:){5}\w\w$/.test(who) ? pageOf({ kind: 'device', who }) : who && '#/allowances';
}

/** Its name, as a link if it has a page. */
export const linkTo = subject => pageOf(subject) ? h('a', { class: 'name', href: pageOf(subject) }, nameOf(subject)) : nameOf(subject);

export const personLink = name => linkTo({ kind: 'person', who: personWho(name), label: name });

/** The options of a select of people, devices and the named lines. */
export function whoOptions({ people, devices }, lines, chosen) {
  const group = (label, pairs) => pairs.length > 0 && h('optgroup', { label, 'data-key': label }, options(pairs, chosen));
  const pair = ({ who, label }) => [who, label];
  return [group('People', people.map(pair)), group('Devices', devices.map(pair)), group('Lines', lines.map(name => [`line:${name}`, `Line ${name}`]))];
}
