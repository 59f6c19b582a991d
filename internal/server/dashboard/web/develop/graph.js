// The data-flow graph: which automata and queries read and write which tables, and how fast.

import { h, patch, svg } from '../lib/dom.js';
import { count, counted, perSecond, sum } from '../lib/format.js';
import { maxGraphNodes } from '../lib/limits.js';
import { code, empty, notice } from '../ui/parts.js';
import { automatonAddress } from './automaton.js';
import { selectFrom } from './console.js';
import { layOut } from './layout.js';

const box = { width: 152, height: 44, character: 7.6, padding: 24 }; // a column of boxes widens to fit its longest name
const gap = { column: 60, row: 14, lane: 12 };
const timer = 'Timer'; // left out, since so many subscribe to it that its edges would hide the rest

const consoleAddress = cql => `#/console?${new URLSearchParams({ cql })}`;

export function graph(page) {
  const element = h('section', { class: 'card' });
  let chosen = null; // the node under the pointer or with the focus
  let flow;

  function draw() {
    const choose = id => {
      chosen = id;
      draw();
    };
    patch(element, flow.nodes.size + flow.omitted === 0
      ? empty('graph', 'Nothing flows yet', 'Register an automaton, or name a continuous query with ', code('CREATE STREAM name AS select'), '.')
      : [
        h('header', {}, key()),
        flow.omitted > 0 && notice('warn', `Left out ${count(flow.omitted)} automata and queries.`, `The graph stops at ${maxGraphNodes} nodes.`),
        flow.nodes.size > 0 && h('div', { class: 'graph' }, picture(flow, chosen, choose)),
      ]);
  }

  page.onStatus(status => {
    flow = describe(status);
    draw();
  });
  return element;
}

function key() {
  const meanings = {
    stream: 'Stream', persistent: 'Persistent table', automaton: 'Automaton', query: 'Continuous query', busy: 'Busy now', lookup: 'Only looked up',
  };
  return h('div', { class: 'legend' }, Object.entries(meanings).map(([kind, name]) => h('span', {}, h('i', { class: `sample ${kind}` }), name)));
}

/** Turns the status into nodes and edges. A named stream and its query are one node. */
function describe({ tables, automata, queries }) {
  const nodes = new Map();
  const edges = [];
  const known = new Map(tables.map(table => [table.name, table]));
  const namedStreams = new Map(queries.map(query => [query.name, query]));
  const wanted = queries.filter(({ stopped, saved, name }) => !stopped || saved || known.has(name)); // a client's query that failed is over

  function tableNode(name) {
    const table = known.get(name) ?? { name, rows: 0, rate: 0 };
    const id = `table ${name}`;
    if (!nodes.has(id)) {
      const { stopped, faults, last_fault } = namedStreams.get(name) ?? {};
      nodes.set(id, {
        name,
        kind: namedStreams.has(name) ? 'query' : table.persistent ? 'persistent' : 'stream',
        fault: stopped && (last_fault || 'stopped'),
        detail: table.persistent ? counted(table.rows, 'row') : `${perSecond(table.rate)} · ${faults ? counted(faults, 'fault') : `${count(table.rows)} held`}`,
        busy: table.rate > 0,
        href: consoleAddress(selectFrom(table)),
      });
    }
    return id;
  }

  function workerNode(worker, kind) {
    const id = `${kind} ${worker.name}`;
    nodes.set(id, {
      name: worker.name,
      kind,
      fault: worker.stopped && (worker.last_fault || 'stopped'),
      detail: [perSecond(worker.rate), worker.inputs.includes(timer) && timer, worker.faults && counted(worker.faults, 'fault')].filter(Boolean).join(' · '),
      busy: worker.rate > 0,
      href: kind === 'automaton' ? automatonAddress(worker.name) : consoleAddress(worker.source),
    });
    return id;
  }

  let omitted = 0;
  for (const [kind, workers] of [['automaton', automata], ['query', wanted]]) {
    for (const worker of workers) {
      const named = kind === 'query' && known.has(worker.name);
      const inputs = worker.inputs.filter(name => name !== timer);
      const lookups = worker.reads.filter(name => !worker.inputs.includes(name));
      const touched = new Set([...inputs, ...lookups, ...worker.outputs, ...named ? [worker.name] : []]);
      const added = [...touched].filter(name => !nodes.has(`table ${name}`)).length + (named ? 0 : 1);
      if (nodes.size + added > maxGraphNodes) {
        omitted++;
        continue;
      }
      const id = named ? tableNode(worker.name) : workerNode(worker, kind);
      edges.push(
        ...inputs.map(name => ({ from: tableNode(name), to: id })),
        ...lookups.map(name => ({ from: tableNode(name), to: id, loose: true })),
        ...worker.outputs.map(name => ({ from: id, to: tableNode(name) })));
    }
  }
  // Edges of streams come first so that they run forward, and the backward edge of any cycle is a table's.
  const stored = edge => [edge.from, edge.to].some(id => nodes.get(id).kind === 'persistent');
  return { nodes, edges: edges.filter(({ from, to }) => from !== to).sort((a, b) => stored(a) - stored(b)), omitted };
}

function picture({ nodes, edges }, chosen, choose) {
  const { columns, routes } = layOut([...nodes.keys()], edges);
  const room = place => place.id ? box.height + gap.row : gap.lane;
  const height = Math.max(...columns.map(column => sum(column, room)));
  let x = 0;
  for (const column of columns) {
    const width = Math.max(box.width, ...column.map(({ id }) => id ? nodes.get(id).name.length * box.character + box.padding : 0));
    const slack = (height - sum(column, room)) / (column.length + 1);
    let y = slack;
    for (const place of column) {
      Object.assign(place, { x, width, y: y + room(place) / 2 });
      y += room(place) + slack;
    }
    x += width + gap.column;
  }
  const width = x - gap.column / 2;

  const touches = edge => !nodes.has(chosen) || edge.from === chosen || edge.to === chosen;
  const near = new Set([chosen, ...edges.filter(touches).flatMap(edge => [edge.from, edge.to])]);
  const names = (id, end, other) => edges.filter(edge => edge[end] === id).map(edge => nodes.get(edge[other]).name).join(', ') || 'nothing';

  return svg('svg', { viewBox: `-4 0 ${width + 8} ${height}`, style: `min-width: ${width * 0.75}px; max-width: ${width * 1.1}px` },
    routes.map(route => arrow(route, nodes.get(route.edge.from).busy && nodes.get(route.edge.to).busy, touches(route.edge))),
    columns.flat().filter(place => place.id).map(({ id, x, y, width }) => {
      const { name, kind, fault, detail, href } = nodes.get(id);
      const [enter, leave] = [() => choose(id), () => choose(null)];
      return svg('a', {
        'data-key': id, href, class: `node ${kind} ${fault ? 'stopped' : ''} ${near.has(id) ? '' : 'faded'}`, transform: `translate(${x} ${y - box.height / 2})`,
        onpointerenter: enter, onpointerleave: leave, onfocus: enter, onblur: leave,
      },
      svg('title', {}, `${name}: from ${names(id, 'to', 'from')}; to ${names(id, 'from', 'to')}`, fault && `\n${fault}`),
      svg('rect', { width, height: box.height, rx: kind === 'stream' || kind === 'query' ? box.height / 2 : 8 }),
      svg('text', { x: width / 2, y: 19 }, name),
      svg('text', { x: width / 2, y: 34, class: 'detail' }, fault ? 'stopped' : detail));
    }));
}

function arrow({ edge, backward, stops }, busy, lit) {
  const [first, last] = [stops[0], stops.at(-1)];
  const beside = first.x === last.x; // in the same column, an edge leaves and arrives on the right
  const bend = gap.column / 2;
  const right = place => place.x + place.width;
  const path = stops.slice(1).map((stop, i) => {
    const [turn, end] = beside ? [right(stop) + bend, right(stop) + 5] : [stop.x - bend, stop.x - 5];
    return `H${right(stops[i])}C${turn} ${stops[i].y} ${turn} ${stop.y} ${end} ${stop.y}`;
  });
  const target = backward ? first : last;
  const head = backward || beside ? `M${right(target)} ${target.y}l7 -4v8z` : `M${target.x} ${target.y}l-7 -4v8z`;
  return svg('g', { class: `edge ${edge.loose ? 'lookup' : ''} ${busy && !edge.loose ? 'busy' : ''} ${lit ? '' : 'faded'}` },
    svg('path', { d: `M${right(first)} ${first.y}${path.join('')}` }),
    svg('path', { class: 'head', d: head }));
}
