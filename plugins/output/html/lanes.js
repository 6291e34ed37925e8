/* Unpacks the timeline's data, which libtrace/lanes/json.c writes, and follows a wait's chain. */
/* global unpack, Kind */
/* exported loadLanes, Role, Doing, DOINGS, pieceAt, waitAround, followWait, framesOf, wakerOf, labelsOf, sharesOf */
"use strict";

const Role = { chosen: 1, waker: 2, disk: 3, host: 4, standIn: 5 };
const DOINGS = ["running", "runnable", "blocked", "unknown", "steal"];
const Doing = Object.fromEntries(DOINGS.map((name, number) => [name, number]));
let loadedLanes;

async function unpackLanes(element) {
  const data = await unpack(element), name = (id) => data.names[id];
  data.states = data.states.map((row) => row && {
    doing: row[0], path: row[1], hop: row[2], waker: row[3],
    continuesWait: row[4] & 1, isInferred: row[4] & 2, isEstimated: row[4] & 4, timedOut: row[4] & 8,
  });
  for (const lane of data.lanes) {
    /* Piece i lasts from edges[i] to edges[i + 1]. */
    lane.edges = new Float64Array(lane.lengths.length + 1).fill(data.from);
    lane.busy = 0;
    lane.lengths.forEach((length, i) => {
      const code = lane.codes[i];
      lane.edges[i + 1] = lane.edges[i] + length;
      if (code < 0) lane.busy += length * sharesOf(code)[Doing.running];
      else if (code && data.states[code].doing === Doing.running) lane.busy += length;
    });
    Object.assign(lane, { lengths: null, name: name(lane.name), group: name(lane.group || 0), earlier: lane.earlier.map(name) });
  }
  data.byId = new Map(data.lanes.map((lane) => [lane.id, lane]));
  data.lanes = data.lanes.filter(({ role }) => role !== Role.standIn);
  return data;
}

/* Null if the page has none. */
function loadLanes() {
  const element = document.querySelector("script.lanes");
  return loadedLanes || (loadedLanes = element && unpackLanes(element));
}

/* Of a summary, whose code is below 0; by Doing. */
function sharesOf(code) {
  return DOINGS.map((_, doing) => (((-1 - code) >> (4 * doing)) & 15) / 15);
}

/* The first piece that ends after that time; or the number of pieces. */
function pieceAt(lane, time) {
  let low = 0, high = lane.codes.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (lane.edges[middle + 1] > time) high = middle;
    else low = middle + 1;
  }
  return low;
}

/* Outermost first. */
function framesOf({ paths, names }, path) {
  const frames = [];
  for (; path; path = paths[3 * path]) frames.push({ name: names[paths[3 * path + 1]], kind: paths[3 * path + 2] });
  return frames.reverse();
}

const wakerOf = (data, state) => (state.hop ? framesOf(data, state.hop).reverse().find(({ kind }) => kind === Kind.thread || kind === Kind.interrupt) : null);
const labelsOf = (data, state) => framesOf(data, state.path).filter(({ kind }) => kind === Kind.label).map(({ name }) => name);

/* A wait has several pieces where it was for several things, and one for its time in the run queue. */
function waitAround(data, lane, piece) {
  const continues = (i) => lane.codes[i] > 0 && lane.codes[i - 1] > 0 && data.states[lane.codes[i]].continuesWait;
  let first = piece, last = piece;
  while (continues(first)) first--;
  while (continues(last + 1)) last++;
  return { lane, from: lane.edges[first], to: lane.edges[last + 1] };
}

/*
 * Divides a wait by what its waker was doing, and so on. Gives the stretches of lanes that are on its
 * chain, the wakings among them, and the ends of the chain with their times.
 */
function followWait(data, wait) {
  const MOST_PIECES = 30000, MOST_HOPS = 32;
  const stretches = [], arrows = [], ends = new Map(), pending = [{ ...wait, route: [] }];
  let effort = MOST_PIECES;
  const addEnd = (route, code, ns, note = "") => {
    const names = route.filter((name, i) => name !== route[i - 1]), state = data.states[code];
    const key = [...names, state ? `${state.path} ${state.hop}` : note].join("\n");
    if (!ends.has(key)) ends.set(key, { route: names, state, note, ns: 0 });
    ends.get(key).ns += ns;
  };
  for (const { lane, from, to, route } of pending) {
    let at = from;
    stretches.push({ lane, from, to });
    for (let i = pieceAt(lane, from); i < lane.codes.length && at < to && effort-- > 0; i++) {
      const code = lane.codes[i], end = Math.min(lane.edges[i + 1], to), state = code > 0 && data.states[code];
      const isWoken = state && state.hop && state.doing === Doing.blocked && lane.role !== Role.disk;
      const waker = isWoken && data.byId.get(state.waker);
      const next = data.states[lane.codes[i + 1]], goesOn = state.timedOut || (next && next.doing === Doing.blocked);
      if (isWoken && !goesOn && end === lane.edges[i + 1]) arrows.push({ from: waker, to: lane, time: end, state });
      if (waker && route.length < MOST_HOPS) pending.push({ lane: waker, from: at, to: end, route: [...route, waker.name] });
      else addEnd(route, Math.max(code, 0), end - at, code < 0 ? "short states, which are summarised" : code ? "" : "not in the trace");
      at = end;
    }
    if (at < to) addEnd(route, 0, to - at, effort > 0 ? "not in the trace" : "too many states to follow");
  }
  return { stretches, arrows, ends: [...ends.values()].sort((a, b) => b.ns - a.ns) };
}
