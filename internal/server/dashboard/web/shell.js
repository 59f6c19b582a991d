// The frame around the pages: the menu, the state of the connection, and the page that the address names.

import { inbox } from './household/inbox.js';
import { noHousehold } from './household/parts.js';
import { request } from './lib/api.js';
import { h, patch } from './lib/dom.js';
import { clock, zone } from './lib/format.js';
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
  const zoneNote = h('p', { class: 'footnote zone' });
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
      h('button', { 'aria-controls': 'menu', 'aria-expanded': String(open), onclick: () => setMenuOpen(!open) }, icon('menu'), 'More', unreadCount()));
    patch(banner, warnings());
    patch(zoneNote, zone.name && sections[0].routes.includes(currentPlace().route) && ['Dates and times are the household’s, in ', h('span', {}, `${zone.name.replaceAll('_', ' ')}.`)]);
    main.classList.toggle('stale', !server.reachable);
    document.title = `${inbox.unread ? `(${inbox.unread}) ` : ''}${page?.title.textContent ?? ''} · hwcache`;
  }

  function openPage() {
    const place = currentPlace();
    page?.close();
    page = new Page(place);
    hadHousehold = server.household;
    const content = place.route.household && !server.household ? noHousehold() : place.route.view(page);
    main.replaceChildren(
      h('header', { class: 'page-header' }, h('div', {}, page.title, page.subtitle), page.actions),
      page.problems, ...[content].flat(), zoneNote);
    drawFrame();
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
  addEventListener('click', ignoreDoubleClick, { signal, capture: true });
  menu.addEventListener('click', event => event.target.closest('a') && setMenuOpen(false));
  server.addEventListener('change', serverChanged, { signal });
  server.addEventListener('signedout', () => session.abort(), { signal });
  inbox.addEventListener('change', drawFrame, { signal });
  inbox.addEventListener('alert', event => toast(event.detail.message), { signal });

  document.body.replaceChildren(
    h('button', { class: 'button skip', onclick: () => main.focus() }, 'Skip to the page'),
    menu, h('div', { class: 'sheet' }, banner, main), tabs,
    h('div', { id: 'toasts', role: 'status' }));
  server.watch(signal);
  inbox.run(signal);
  drawFrame();

  return new Promise(resolve => signal.addEventListener('abort', () => {
    page?.close();
    resolve();
  }));
}

/** The second click of a pair would do a button's work again, if the first had finished by then. */
function ignoreDoubleClick(event) {
  if (event.detail < 2 || !event.target.closest('button.button')) return;
  event.preventDefault();
  event.stopPropagation();
}

const unreadCount = () => inbox.unread > 0 && h('span', { class: 'unread' }, inbox.unread > 99 ? '99+' : inbox.unread, h('span', { class: 'unseen' }, ' unread'));

function link(route) {
  const { path, under } = currentPlace().route;
  return h('a', { href: `#/${route.path}`, 'aria-current': route.path === (under ?? path) && 'page' },
    icon(route.path), route.title, route.path === 'alerts' && unreadCount());
}

function menuItems(signOut) {
  return [
    brand(),
    sections.map(section => h('div', { class: 'menu-section' }, h('h2', {}, section.title), section.routes.filter(route => !route.under).map(link))),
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
  return [
    error && notice('bad', 'The server cannot write to its disk.', error),
    server.meterProblems.map(({ message, advice }) => notice('bad', 'Some traffic is not being counted:', `${message}. ${advice}`)),
  ];
}
