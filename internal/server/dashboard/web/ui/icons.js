// Line icons, each one path on a grid of 24.

import { svg } from '../lib/dom.js';

const circle = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;

const paths = {
  overview: 'M3 13h4l3-8 4 14 3-6h4',
  devices: 'M13 16H4V6h15v2M2 19h11M16 11h6v9h-6z',
  allowances: 'M5 19a9 9 0 1 1 14 0M12 14l4-5',
  schedules: `${circle(12, 12, 9)}M12 7v5l3.5 2`,
  history: 'M5 20v-7M10 20V5M15 20V10M20 20v-5',
  sites: `${circle(12, 12, 9)}M3 12h18M12 3c-5 5-5 13 0 18c5-5 5-13 0-18`,
  wifi: 'M3 9.5a13 13 0 0 1 18 0M6 13a8.6 8.6 0 0 1 12 0M9 16.3a4.3 4.3 0 0 1 6 0M12 19.5v.1',
  alerts: 'M4 17h16l-2-3v-4a6 6 0 0 0-12 0v4zM10 20.5h4',
  settings: `M4 7h8M18 7h2M4 17h2M12 17h8${circle(15, 7, 2.5)}${circle(9, 17, 2.5)}`,
  console: 'M4 7l5 5-5 5M12 18h8',
  automata: 'M7 7h10v10H7zM10 3v4M14 3v4M10 17v4M14 17v4M3 10h4M3 14h4M17 10h4M17 14h4',
  graph: `${circle(5, 12, 2.5)}${circle(19, 5.5, 2.5)}${circle(19, 18.5, 2.5)}M7.5 11l9-4.5M7.5 13l9 4.5`,
  menu: 'M4 7h16M4 12h16M4 17h16',
  theme: 'M20 14.5A8.5 8.5 0 1 1 9.5 4a7.5 7.5 0 0 0 10.5 10.5z',
  leave: 'M10 4H5v16h5M10 12h10M16 8l4 4-4 4',
  down: 'M12 5v14M6 13l6 6 6-6',
  up: 'M12 19V5M6 11l6-6 6 6',
  add: 'M12 5v14M5 12h14',
  edit: 'M4 20l1-4.5L16 4.5 19.5 8 8.5 19zM13.5 7l3.5 3.5',
  remove: 'M4 7h16M9 7V4h6v3M6.5 7l1 13h9l1-13',
  download: 'M12 4v11M7 10l5 5 5-5M5 20h14',
  upload: 'M12 15V4M7 9l5-5 5 5M5 20h14',
  previous: 'M14.5 6l-6 6 6 6',
  next: 'M9.5 6l6 6-6 6',
  block: `${circle(12, 12, 9)}M5.7 5.7l12.6 12.6`,
  merge: 'M6 4v3c0 4 6 4 6 8M18 4v3c0 4-6 4-6 8v5M8.5 16.5L12 20l3.5-3.5',
  request: 'M4 5h16v11h-8l-4.5 4v-4H4zM12 8v5M9.5 10.5h5',
  calendar: 'M4 6h16v14H4zM4 11h16M8 3v5M16 3v5',
  person: `${circle(12, 8, 4)}M4.5 20a7.5 6 0 0 1 15 0`,
  home: 'M4 11l8-7 8 7v9H4zM10 20v-6h4v6',
  good: `${circle(12, 12, 9)}M8 12.5l3 3 5-6.5`,
  info: `${circle(12, 12, 9)}M12 11v5M12 8v.1`,
  warn: 'M12 4l9.5 16h-19zM12 10v4M12 17v.1',
  bad: `${circle(12, 12, 9)}M12 7.5V13M12 16.5v.1`,
};

export const icon = name => svg('svg', { class: 'icon', viewBox: '0 0 24 24', 'aria-hidden': 'true' }, svg('path', { d: paths[name] }));
