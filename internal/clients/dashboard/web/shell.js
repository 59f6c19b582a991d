// The frame around the pages: the menu, the state of the connection, and the page that the address names.

import { feed } from './household/feed.js';
import { noHousehold } from './household/parts.js';
import { request } from './lib/api.js';
import { h, patch } from './lib/dom.js';
import { clock } from './lib/format.js';
import { Page } from './lib/page.js';
import { server } from './lib/server.js';
import { currentPlace, routes, sections } from './routes.js';
import { icon } from './ui/icons.js';
import { brand, notice } from './ui/parts.js';
import { toggleTheme } from './ui/theme.js';
import { toast, toastError } from './ui/toast.js';

/** Shows the dashboard, and resolves when the session has ended. */
export function runShell() {
  const session = new AbortController();
  const { signal } = session;
  const menu = h('nav', { class: 'menu', id: 'menu', 'aria-label': 'Pages' });
  const tabs = h('nav', { class: 'tabs', 'aria-label': 'Main pages' });
  const banner = h('div', { class: 'banner', role: 'alert' });
  const main = h('main', { tabindex: -1 });
  let page, hadHousehold;

  function setMenuOpen(open) {
    menu.classList.toggle('open', open);
    drawFrame();
    if (open) menu.querySelector('[aria-current]').focus();
  }

  function drawFrame() {
    const open = menu.classList.contains('open');
    patch(menu, menuItems(() => request('DELETE', 'session').then(() => session.abort(), toastError)));
    patch(tabs,
      routes.filter(route => route.tab).map(link),
      h('button', { 'aria-controls': 'menu', 'aria-expanded': String(open), onclick: () => setMenuOpen(!open) }, icon('menu'), 'More'));
    patch(banner, warnings());
    main.classList.toggle('stale', !server.reachable);
  }

  function openPage() {
    const place = currentPlace();
    page?.close();
    page = new Page(place);
    hadHousehold = server.household;
    document.title = `${place.route.title} · hwcache`;
    const content = place.route.household && !server.household ? noHousehold() : place.route.view(page);
    main.replaceChildren(
      h('header', { class: 'page-header' }, h('h1', {}, place.route.title), page.actions),
      page.problems, ...[content].flat());
  }

  function serverChanged() {
    drawFrame();
    if (server.status && (!page || (currentPlace().route.household && hadHousehold !== server.household))) openPage();
  }

  function navigated() {
    for (const dialog of document.querySelectorAll('dialog')) dialog.close();
    setMenuOpen(false);
    if (!server.status) return;
    openPage();
    scrollTo(0, 0);
    if (!main.contains(document.activeElement)) main.focus({ preventScroll: true });
  }

  addEventListener('hashchange', navigated, { signal });
  addEventListener('keydown', event => event.key === 'Escape' && setMenuOpen(false), { signal });
  menu.addEventListener('click', event => event.target.closest('a') && setMenuOpen(false));
  server.addEventListener('change', serverChanged, { signal });
  server.addEventListener('signedout', () => session.abort(), { signal });
  feed.addEventListener('alert', event => toast(event.detail.message), { signal });

  document.body.replaceChildren(
    h('button', { class: 'button skip', onclick: () => main.focus() }, 'Skip to the page'),
    menu, h('div', { class: 'sheet' }, banner, main), tabs,
    h('div', { id: 'toasts', role: 'status' }));
  server.watch(signal);
  feed.run(signal);
  drawFrame();

  return new Promise(resolve => signal.addEventListener('abort', () => {
    page?.close();
    resolve();
  }));
}

function link(route) {
  return h('a', { href: `#/${route.path}`, 'aria-current': route === currentPlace().route && 'page' }, icon(route.path), route.title);
}

function menuItems(signOut) {
  return [
    brand(),
    sections.map(section => h('div', { class: 'menu-section' }, h('h2', {}, section.title), section.routes.map(link))),
    h('footer', {},
      h('div', { class: 'session' },
        h('span', { class: `dot ${server.reachable ? 'good' : 'bad'}` }),
        server.reachable ? 'Live' : 'Offline',
        h('span', { class: 'quiet' }, server.admin ? 'Admin' : 'Read-only')),
      h('button', { class: 'icon-button', title: 'Switch between light and dark', onclick: toggleTheme }, icon('theme')),
      h('button', { class: 'icon-button', title: 'Sign out', onclick: signOut }, icon('leave'))),
  ];
}

function warnings() {
  if (!server.reachable) {
    return notice('bad', 'Lost the server.', server.status ? `This is how things were at ${clock(server.heard)}. Trying again…` : 'Trying again…');
  }
  const error = server.status?.storage_error;
  return error && notice('bad', 'The server cannot write to its disk.', error);
}
