/* The timeline's rows, its zoom, and the choice of a wait. */
/* global index, state, setState, byId, make, durationText, secondsText, compileSearch, selection, legendOf,
   STATE_COLOURS, sheet, Role, DOINGS, LANE, pieceAt, sharesOf, waitAround, followWait, paintLanes, showWait,
   describeState, replaceKeepingScroll */
/* exported timeline */
"use strict";

const timeline = (() => {
  const SHORTEST_VIEW = 100, ZOOM = 1.6, MARGIN = 0.08, SETTLING_MS = 250;
  const canvas = byId("lanes"), scroller = byId("lane-scroller"), closed = new Set();
  const scene = { rows: [], rowOf: new Map(), scrolled: 0 };
  let shownWait = null, shownSpan = null, drag = null, settling = 0;

  const numbers = (text) => text.split("-").map(Number);
  const timeAt = (x) => scene.from + ((x - LANE.names) / (canvas.clientWidth - LANE.names)) * (scene.to - scene.from);
  const titleOf = ({ name, tid, role }) => (role < Role.disk ? `${name} ${tid}` : name);

  function groupedRows(lanes) {
    const groups = new Map();
    for (const lane of lanes) {
      const name = lane.role === Role.host ? "The host" : lane.role === Role.disk ? "Disks" : lane.group, key = `${lane.role} ${name}`;
      if (!groups.has(key)) groups.set(key, { key, name, role: lane.role, lanes: [], busy: 0 });
      groups.get(key).lanes.push(lane);
      groups.get(key).busy += lane.busy;
    }
    return [...groups.values()].sort((a, b) => a.role - b.role || b.busy - a.busy).flatMap(({ key, name, lanes: members }) => {
      const indent = Number(members.length > 1), rows = members.map((lane) => ({ lane, title: titleOf(lane), indent }));
      return indent ? [{ key, title: `${closed.has(key) ? "▸" : "▾"} ${name} (${members.length})`, indent: 0 }, ...(closed.has(key) ? [] : rows)] : rows;
    });
  }

  /* Alone, a chain reads downward from the wait. */
  function layOut() {
    const { lanes } = scene.data, { pattern } = compileSearch(state.lanes, lanes.map(titleOf));
    const matches = (lane) => !pattern || [titleOf(lane), lane.name, lane.group, ...lane.earlier].some((name) => pattern.test(name));
    scene.rows = scene.wait && state.alone
      ? [...new Set([...scene.chain.stretches.map(({ lane }) => lane), ...lanes.filter(({ role }) => role === Role.host)])]
        .filter(({ role }) => role !== Role.standIn).map((lane) => ({ lane, title: titleOf(lane), indent: 0 }))
      : groupedRows(lanes.filter(matches));
    scene.rowOf = new Map(scene.rows.map(({ lane }, row) => [lane, row]));
    const height = LANE.axis + scene.rows.length * LANE.height + 4;
    scroller.classList.toggle("short", Boolean(scene.wait));
    byId("lane-spacer").style.height = `${height}px`;
    canvas.style.height = `${Math.min(height, scroller.clientHeight)}px`;
  }

  function paint() {
    scene.scrolled = scroller.scrollTop;
    paintLanes(canvas, scene);
    byId("span-text").textContent = `${durationText(scene.to - scene.from)} on show`;
  }

  function setView(from, length) {
    const { data } = scene, whole = Math.max(data.to - data.from, 1);
    length = Math.min(Math.max(length, SHORTEST_VIEW), whole);
    scene.from = Math.round(Math.max(Math.min(from, data.to - length), data.from));
    scene.to = scene.from + Math.round(length);
  }

  /* Browsers refuse many changes of the address in a row. */
  function move(from, length) {
    setView(from, length);
    paint();
    clearTimeout(settling);
    settling = setTimeout(() => state.tab === "timeline" && setState({ span: (shownSpan = `${scene.from}-${scene.to}`) }, true), SETTLING_MS);
  }

  function zoom(factor, around = (scene.from + scene.to) / 2) {
    const length = Math.max((scene.to - scene.from) * factor, SHORTEST_VIEW);
    move(around - ((around - scene.from) * length) / (scene.to - scene.from), length);
  }

  const pan = (part) => move(scene.from + part * (scene.to - scene.from), scene.to - scene.from);
  const viewOf = ({ from, to }) => [from - MARGIN * (to - from), (1 + 2 * MARGIN) * (to - from)];

  function scrollToLane(lane) {
    if (!lane) return;
    const top = scene.rowOf.get(lane) * LANE.height, room = scroller.clientHeight - LANE.axis - LANE.height;
    if (top < scroller.scrollTop || top > scroller.scrollTop + room) scroller.scrollTop = top - room / 2;
  }

  function firstView() {
    const { narrowed, first, last } = selection(), { time } = index;
    if (state.span) return [numbers(state.span)[0] || 0, numbers(state.span)[1] - numbers(state.span)[0] || Infinity];
    if (scene.wait) return viewOf(scene.wait);
    return narrowed ? [time.origin + first * time.width, (last - first) * time.width] : [0, Infinity];
  }

  function showNotes({ shortestExact, shortestLeg }) {
    byId("lane-legend").replaceChildren(
      ...legendOf({ ...STATE_COLOURS, ...(scene.legs ? { "critical path": LANE.critical } : {}) }),
      "Click chooses a wait; drag pans; Ctrl and the wheel zoom. Keys: W, S, A, D, arrows, Enter and Esc.",
      shortestExact ? make("p", { id: "summarised" }, `The trace is large, so states shorter than ${durationText(shortestExact)} are ` +
        "summarised, and hatched when zoomed in on. The longest waits and the findings' examples are exact. --from and --to keep more.") : "",
      scene.legs && shortestLeg ? make("p", {}, `Steps of the critical path shorter than ${durationText(shortestLeg)} are not marked.`) : "");
    replaceKeepingScroll(byId("gaps"), ...(index.gaps.length ? [sheet({
      key: "gaps", order: "1", rows: index.gaps,
      choose: ([from, to]) => move(...viewOf({ from, to })),
      columns: [
        { title: "Events were lost on", of: (gap) => (gap[2] < 0 ? "all CPUs" : `CPU ${gap[2]}`), link: true },
        { title: "From", of: (gap) => gap[0], text: secondsText },
        { title: "To", of: (gap) => gap[1], text: secondsText },
        { title: "For", of: (gap) => gap[1] - gap[0], text: durationText },
      ],
    })] : []));
  }

  function show(data) {
    const [id, from, to] = numbers(state.wait), lane = data.byId.get(id), isNew = state.wait !== shownWait;
    scene.data = data;
    if (isNew) {
      scene.wait = lane && from < to ? { lane, from: Math.max(from, data.from), to: Math.min(to, data.to) } : null;
      if (scene.wait && scene.wait.from >= scene.wait.to) scene.wait = null;
      scene.chain = scene.wait && followWait(data, scene.wait);
      showWait(data, scene.wait, scene.chain);
    }
    if (state.span !== shownSpan || !state.span) {
      clearTimeout(settling);
      setView(...firstView());
    }
    [shownWait, shownSpan] = [state.wait, state.span];
    scene.legs = state.critical && data.legs.map(([thread, start, length]) => ({ lane: data.byId.get(thread), from: start, to: start + length }));
    byId("critical-label").hidden = !data.legs.length;
    byId("zoom-wait").disabled = byId("alone").disabled = !scene.wait;
    showNotes(data);
    layOut();
    if (isNew) scrollToLane(scene.wait ? lane : data.lanes.find(({ tid }) => tid === selection().tid));
    paint();
  }

  function choose(lane, piece, replace) {
    if (piece < 0 || piece >= lane.codes.length) return;
    const { from, to } = waitAround(scene.data, lane, piece), length = scene.to - scene.from;
    if (to < scene.from || from > scene.to) setView((from + to - length) / 2, length);
    /* Its chain would have other lanes, and they would move from under the pointer. */
    setState({ wait: `${lane.id}-${from}-${to}`, span: `${scene.from}-${scene.to}`, alone: scene.wait && lane === scene.wait.lane && state.alone }, replace);
  }

  const rowAt = (event) => (event.offsetY >= LANE.axis && scene.rows[Math.floor((event.offsetY - LANE.axis + scroller.scrollTop) / LANE.height)]) || {};

  function describe(event) {
    const { lane } = rowAt(event), time = Math.round(timeAt(event.offsetX)), piece = lane && pieceAt(lane, time);
    const code = lane && event.offsetX >= LANE.names && lane.codes[piece];
    const what = code < 0
      ? `summarised, about ${sharesOf(code).map((share, i) => share && `${Math.round(100 * share)}% ${DOINGS[i]}`).filter(Boolean).join(", ")}`
      : code && describeState(scene.data, lane, scene.data.states[code]);
    byId("lane-details").textContent = !lane ? "" : `${titleOf(lane)}${lane.earlier.length ? `, earlier ${lane.earlier.join(", ")}` : ""}` +
      (code ? `: ${what}; ${durationText(lane.edges[piece + 1] - lane.edges[piece])} from ${secondsText(lane.edges[piece])}` : "");
  }

  function click(event) {
    const { lane, key } = rowAt(event);
    if (key) {
      if (!closed.delete(key)) closed.add(key);
      layOut();
      paint();
    } else if (lane && event.offsetX >= LANE.names && lane.codes[pieceAt(lane, timeAt(event.offsetX))]) {
      choose(lane, pieceAt(lane, timeAt(event.offsetX)));
    } else if (scene.wait) {
      setState({ wait: "", span: `${scene.from}-${scene.to}` });
    }
  }

  function stepTo(key) {
    const lanes = scene.rows.map(({ lane }) => lane).filter(Boolean), { wait } = scene;
    const lane = wait ? lanes[lanes.indexOf(wait.lane) + ({ ArrowUp: -1, ArrowDown: 1 }[key] || 0)] : lanes[0];
    if (!lane) return;
    const time = !wait ? (scene.from + scene.to) / 2 : { ArrowLeft: wait.from - 1, ArrowRight: wait.to }[key] || (wait.from + wait.to) / 2;
    choose(lane, Math.min(pieceAt(lane, time), lane.codes.length - 1), Boolean(wait));
  }

  canvas.onpointerdown = (event) => {
    canvas.setPointerCapture(event.pointerId);
    drag = { x: event.clientX, from: scene.from, hasMoved: false };
  };
  canvas.onpointermove = (event) => {
    if (!drag) return describe(event);
    const length = scene.to - scene.from;
    drag.hasMoved = drag.hasMoved || Math.abs(event.clientX - drag.x) > 3;
    if (drag.hasMoved) move(drag.from - ((event.clientX - drag.x) * length) / (canvas.clientWidth - LANE.names), length);
  };
  canvas.onpointerup = (event) => {
    if (drag && !drag.hasMoved) click(event);
    drag = null;
  };
  canvas.onpointercancel = () => (drag = null);
  canvas.ondblclick = () => byId("zoom-wait").click();
  canvas.addEventListener("wheel", (event) => {
    if (event.ctrlKey || event.metaKey) zoom(ZOOM ** Math.max(-1, Math.min(event.deltaY / 50, 1)), timeAt(Math.max(event.offsetX, LANE.names)));
    else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) pan(event.deltaX / canvas.clientWidth);
    else return;
    event.preventDefault();
  }, { passive: false });
  canvas.onkeydown = (event) => {
    if (event.key === "Enter") byId("zoom-wait").click();
    else if (event.key.startsWith("Arrow") && !event.altKey) stepTo(event.key);
    else return;
    event.preventDefault();
  };
  scroller.onscroll = () => scene.data && paint();

  /* A chosen wait that is on show stays there. */
  const centre = () => (scene.wait && scene.wait.to >= scene.from && scene.wait.to <= scene.to ? scene.wait.to : undefined);
  byId("zoom-in").onclick = () => zoom(1 / ZOOM, centre());
  byId("zoom-out").onclick = () => zoom(ZOOM, centre());
  byId("zoom-all").onclick = () => move(0, Infinity);
  byId("zoom-wait").onclick = () => move(...viewOf(scene.wait));

  const press = (id) => () => byId(id).click();
  const keys = { w: press("zoom-in"), s: press("zoom-out"), a: () => pan(-0.2), d: () => pan(0.2), Escape: press("zoom-all") };
  return { show, keys, scene };
})();
