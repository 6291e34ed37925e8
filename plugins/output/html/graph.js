/* Unpacks a view's data, and sums it for the chosen thread and range. */
/* global index, state, unpack, Kind */
/* exported loadGraph, selection, sumGraph, focusGraph */
"use strict";

const loadedGraphs = new Map();

function undoDifferences(column) {
  for (let i = 1; i < column.length; i++) column[i] += column[i - 1];
}

async function unpackGraph(position) {
  const graph = await unpack(document.querySelectorAll("script.graph")[position]);
  const count = graph.nodes.length / 2 + 1;

  graph.parent = new Uint32Array(count);
  graph.frame = new Uint32Array(count);
  for (let node = 1; node < count; node++) {
    graph.parent[node] = node - graph.nodes[2 * node - 2];
    graph.frame[node] = graph.nodes[2 * node - 1];
  }
  graph.frames = graph.frames.map(([name, kind, colour]) => ({ name, kind, colour }));
  if (graph.value) [graph.node, graph.tid, graph.share, graph.lengthClass, graph.bucket].forEach(undoDifferences);
  return graph;
}

/* Null if the page has no such view. */
function loadGraph(name) {
  const position = index.graphs.findIndex((graph) => graph[0] === name);
  if (!loadedGraphs.has(name)) loadedGraphs.set(name, position < 0 ? null : unpackGraph(position));
  return loadedGraphs.get(name);
}

/* The chosen buckets are from `first` up to, but without, `last`; the classes of length likewise. */
function selection() {
  const time = index.time;
  const buckets = time ? Math.floor((time.end - time.origin) / time.width) + 1 : 1;
  const [from, to] = state.range.split("-").map((text) => parseInt(text, 10));
  const narrowed = from >= 0 && from < Math.min(to, buckets);
  const [shortest, longest] = state.lengths.split("-").map((text) => parseInt(text, 10));
  return {
    buckets, narrowed,
    lengths: shortest < longest ? [shortest, longest] : null,
    first: narrowed ? from : 0,
    last: narrowed ? Math.min(to, buckets) : buckets,
    tid: parseInt(state.tid, 10) || 0,
  };
}

/* Each node's own value. Running time is shared among the samples that are chosen too. */
function sumGraph(graph, { first, last, tid, lengths }) {
  if (!graph.value) return graph.self;
  const self = new Float64Array(graph.parent.length), shares = new Map(), deferred = [];
  for (let i = 0; i < graph.value.length; i++) {
    if (graph.bucket[i] < first || graph.bucket[i] >= last || (tid && graph.tid[i] !== tid)) continue;
    if (lengths && graph.lengthClass[i] && (graph.lengthClass[i] < lengths[0] || graph.lengthClass[i] >= lengths[1])) continue;
    if (graph.share[i]) {
      shares.set(graph.share[i], (shares.get(graph.share[i]) || 0) + graph.value[i]);
      deferred.push(i);
    } else {
      self[graph.node[i]] += graph.value[i];
    }
  }
  for (const i of deferred) {
    const time = shares.get(graph.share[i] & ~1) || 0, samples = shares.get(graph.share[i] | 1);
    if (graph.share[i] & 1) self[graph.node[i]] += (graph.value[i] * time) / samples;
    else if (!samples) self[graph.node[i]] += graph.value[i];
  }
  self[0] = 0;
  return self;
}

/* Keeps the lines that start with `waiter`, have `frame`, and end in a hop to `waker`. Any may be "". */
function focusGraph(graph, self, { waiter, frame, waker }) {
  if (!waiter && !frame && !waker) return self;
  const STARTS = 1, HAS_FRAME = 2, HAS_HOP = 4, found = new Uint8Array(self.length);
  found[0] = (waiter ? 0 : STARTS) | (frame ? 0 : HAS_FRAME) | (waker ? 0 : HAS_HOP);
  return self.map((value, node) => {
    const { name, kind } = graph.frames[graph.frame[node]], parent = graph.parent[node];
    found[node] = found[parent] | (!parent && name === waiter ? STARTS : 0) |
      (name === frame ? HAS_FRAME : 0) | (kind === Kind.hop ? HAS_HOP : 0);
    return found[node] === STARTS + HAS_FRAME + HAS_HOP && (!waker || name === waker) ? value : 0;
  });
}
