// Lays a directed graph out in columns, so that edges run from left to right and seldom cross.

const sweeps = 6;

/**
 * Takes ids, and edges {from, to} between them. Returns the columns, each a list of
 * places {id} from the top, and for each edge its route: the places that it passes,
 * from left to right. A place with no id keeps a lane free for an edge that skips a column.
 */
export function layOut(ids, edges) {
  const order = flowOrder(ids, edges);
  const spans = edges.map(edge => {
    const backward = order.indexOf(edge.from) > order.indexOf(edge.to);
    return { edge, backward, left: backward ? edge.to : edge.from, right: backward ? edge.from : edge.to };
  });
  const depth = depths(order, spans);

  const columns = [];
  function place(column, id) {
    const added = { id, column, before: [], after: [] };
    (columns[column] ??= []).push(added);
    return added;
  }
  const places = new Map(ids.map(id => [id, place(depth.get(id), id)]));
  const routes = spans.map(({ edge, backward, left, right }) => {
    const stops = [places.get(left)];
    for (let column = depth.get(left) + 1; column <= depth.get(right); column++) {
      const next = column === depth.get(right) ? places.get(right) : place(column);
      stops.at(-1).after.push(next);
      next.before.push(stops.at(-1));
      stops.push(next);
    }
    return { edge, backward, stops };
  });
  untangle(columns);
  return { columns, routes };
}

/** Orders ids so that every edge runs forward, but for those that close a cycle. */
function flowOrder(ids, edges) {
  const leaving = Map.groupBy(edges, edge => edge.from);
  const targets = new Set(edges.map(edge => edge.to));
  const seen = new Set();
  const finished = [];
  function visit(id) {
    if (seen.has(id)) return;
    seen.add(id);
    for (const edge of leaving.get(id) ?? []) visit(edge.to);
    finished.push(id);
  }
  for (const id of [...ids.filter(id => !targets.has(id)), ...ids]) visit(id);
  return finished.reverse();
}

/** Puts each node just after the last that feeds it, and each source just before the first that it feeds. */
function depths(order, spans) {
  const into = Map.groupBy(spans, span => span.right);
  const outOf = Map.groupBy(spans, span => span.left);
  const depth = new Map();
  for (const id of order) depth.set(id, Math.max(0, ...(into.get(id) ?? []).map(span => depth.get(span.left) + 1)));
  for (const id of order.filter(id => !into.has(id) && outOf.has(id))) {
    depth.set(id, Math.min(...outOf.get(id).map(span => depth.get(span.right))) - 1);
  }
  return depth;
}

/** Sorts each column by the mean height of its places' neighbours, to the right and the left in turn. */
function untangle(columns) {
  const height = place => (columns[place.column].indexOf(place) + 0.5) / columns[place.column].length;
  for (let sweep = 0; sweep < sweeps; sweep++) {
    const side = sweep % 2 ? 'before' : 'after';
    for (const column of sweep % 2 ? columns : columns.toReversed()) {
      const pull = new Map(column.map(place => {
        const neighbours = place[side].length ? place[side] : [place];
        return [place, neighbours.reduce((total, neighbour) => total + height(neighbour), 0) / neighbours.length];
      }));
      column.sort((a, b) => pull.get(a) - pull.get(b));
    }
  }
}
