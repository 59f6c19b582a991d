// A ranking of sites, each of which opens to show its host names, and the switch that keeps their totals.

import { h } from '../lib/dom.js';
import { dateAndClock, size } from '../lib/format.js';
import { server } from '../lib/server.js';
import { formDialog } from '../ui/dialog.js';
import { bar, empty } from '../ui/parts.js';
import { bytesIn, changeSettings, loadSettings } from './model.js';

// A site is never a link: whoever is on the network chooses its text.
export function siteRanking(sites) {
  if (sites.length === 0) return empty('sites', 'No sites recorded in this time');
  const most = Math.max(...sites.map(bytesIn));
  const line = (name, volume) => h('div', { class: 'spread' }, h('span', { class: 'title' }, name), h('span', {}, size(bytesIn(volume))));
  return h('ol', { class: 'ranking' }, sites.map(site => {
    const { label, hosts } = site;
    const summary = [line(label, site), bar(bytesIn(site) / most, site.site ? '' : 'paused')];
    return h('li', { 'data-key': site.site }, hosts.some(({ host }) => host !== label)
      ? h('details', {}, h('summary', {}, summary), hosts.map(host => line(host.host, host)))
      : summary);
  }));
}

/** The ranking from an answer of loadSites, and why it may not reach back as far as was asked. */
export function siteList({ sites, from, kept }) {
  return [
    siteRanking(sites),
    from && h('p', { class: 'footnote' }, `Records of sites go back to ${dateAndClock(Date.parse(from))}. `, !kept && [
      'They are held only in memory. ',
      server.admin && h('button', { class: 'link', type: 'button', onclick: () => keepSitesDialog(true) }, 'Keep daily totals'),
    ]),
  ];
}

export function keepSitesDialog(keep) {
  formDialog({
    title: keep ? 'Keep daily totals by site?' : 'Stop keeping totals by site?',
    content: async () => h('p', { class: 'quiet' }, keep
      ? `Each device’s total for each site is written to disk, and kept for ${(await loadSettings()).site_days} days. Whoever can sign in here can read them.`
      : 'The totals that are on disk are deleted.'),
    action: keep ? 'Keep them' : 'Stop and delete',
    kind: keep ? 'primary' : 'danger',
    submit: (_, attempt) => changeSettings({ keep_sites: keep }, attempt),
  });
}
