// Lays a directed graph out in columns, so that edges run from left to right and seldom cross.

const sweeps = 6;

/**
 * Takes ids, and edges {from, to, loose} between them. Returns the columns, each a list of
 * places {id} from the top, and for each edge its route: the places that it passes, from left
 * to right. A place with no id keeps a lane free for an edge that skips a column.
 *
 * Of the edges of a cycle, the last in the list runs backward. A loose edge may run any way.
 */
export function layOut(ids, edges) {
  const anchored = new Set(edges.filter(edge => !edge.loose).flatMap(edge => [edge.from, edge.to]));
  const depth = depths(ids, withoutCycles(edges.filter(edge => !edge.loose || !anchored.has(edge.from))));

  const columns = [];
  function place(column, id) {
    const added = { id, column, before: [], after: [] };
    (columns[column] ??= []).push(added);
    return added;
  }
  const places = new Map(ids.map(id => [id, place(depth.get(id), id)]));
  const routes = edges.map(edge => {
    const backward = depth.get(edge.from) > depth.get(edge.to);
    const [left, right] = (backward ? [edge.to, edge.from] : [edge.from, edge.to]).map(id => places.get(id));
    const lanes = Array.from({ length: right.column - left.column - 1 }, (_, i) => place(left.column + 1 + i));
    const stops = [left, ...lanes, right];
    stops.slice(1).forEach((stop, i) => {
      stops[i].after.push(stop);
      stop.before.push(stops[i]);
    });
    return { edge, backward, stops };
  });
  untangle(columns);
  return { columns, routes };
}

/** Leaves out each edge that would close a cycle with those before it. */
function withoutCycles(edges) {
  const successors = new Map();
  return edges.filter(({ from, to }) => {
    const reached = new Set([to]);
    for (const id of reached) successors.get(id)?.forEach(next => reached.add(next));
    if (reached.has(from)) return false;
    successors.set(from, [...successors.get(from) ?? [], to]);
    return true;
  });
}

/** Puts each node just after the last that feeds it, and each source just before the first that it feeds. */
function depths(ids, edges) {
  const into = Map.groupBy(edges, edge => edge.to);
  const outOf = Map.groupBy(edges, edge => edge.from);
  const depth = new Map();
  function depthOf(id) {
    if (!depth.has(id)) depth.set(id, Math.max(0, ...(into.get(id) ?? []).map(edge => depthOf(edge.from) + 1)));
    return depth.get(id);
  }
  ids.forEach(depthOf);
  for (const id of ids.filter(id => !into.has(id) && outOf.has(id))) {
    depth.set(id, Math.min(...outOf.get(id).map(edge => depth.get(edge.to))) - 1);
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
