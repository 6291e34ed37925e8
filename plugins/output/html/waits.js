/* Who waits for whom, read off the off-wake view. */
/* global byId, durationText, percentText, sheet, replaceKeepingScroll, setState, Kind */
/* exported showWaits */
"use strict";

const showWaits = (() => {
  const MOST_EDGES = 16, SMALLEST_PART = 0.002, LONGEST_NAME = 22;
  const BOX = { width: 160, height: 26 }, AMOUNT = { width: 50, height: 18 }, COLUMN = 300, LINE = 52, MARGIN = 34;

  function findEdges(graph, self) {
    const root = [0], woken = [false], edges = new Map();
    for (let node = 1; node < graph.parent.length; node++) {
      const parent = graph.parent[node], frame = graph.frames[graph.frame[node]];
      root[node] = parent ? root[parent] : graph.frames[graph.frame[node]].name;
      woken[node] = woken[parent] || frame.kind === Kind.hop;
      if (!woken[node] || !self[node]) continue;
      const key = `${root[node]}\n${frame.name}`;
      if (!edges.has(key)) edges.set(key, { from: root[node], to: frame.name, kind: frame.kind, ns: 0 });
      edges.get(key).ns += self[node];
    }
    return [...edges.values()].sort((a, b) => b.ns - a.ns);
  }

  /* Heavier edges get to point right first; one that would close a circle points back. */
  function placeBoxes(edges) {
    const boxes = new Map();
    const box = (name) => boxes.get(name) || boxes.set(name, { name, next: [], column: 0, row: -1 }).get(name);
    const reaches = (from, to) => from === to || from.next.some((next) => reaches(next, to));
    const push = (from) => from.next.filter((next) => next.column <= from.column).forEach((next) => {
      next.column = from.column + 1;
      push(next);
    });
    for (const edge of edges) {
      const from = box(edge.from), to = box(edge.to);
      to.kind = edge.kind;
      if (!reaches(to, from)) from.next.push(to);
      push(from);
    }
    const taken = new Set();
    const seat = (one, row) => {
      if (one.row >= 0) return;
      while (taken.has(`${one.column} ${row}`)) row++;
      taken.add(`${one.column} ${(one.row = row)}`);
      for (const next of one.next) {
        for (let column = one.column + 1; column < next.column; column++) taken.add(`${column} ${row}`);
        seat(next, row);
      }
    };
    let row = 0;
    for (const one of [...boxes.values()].filter(({ column }) => !column)) {
      seat(one, row);
      row = Math.max(...[...boxes.values()].map((other) => other.row)) + 1;
    }
    for (const one of boxes.values()) Object.assign(one, { x: MARGIN + one.column * COLUMN, y: MARGIN + one.row * LINE });
    return boxes;
  }

  function shape(tag, attributes, ...children) {
    const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    element.append(...children);
    return element;
  }

  const open = (waiter, waker) => setState({ tab: "offwake", view: "", waiter, waker, frame: "", zoom: "" });

  function link(title, waiter, waker, ...children) {
    return Object.assign(shape("a", { href: "#" }, shape("title", {}, title), ...children), {
      onclick: (event) => {
        event.preventDefault();
        open(waiter, waker);
      },
    });
  }

  /* The corners of a cubic curve. */
  function route(from, to) {
    const { width, height } = BOX;
    if (from === to) return [[0.35, 0], [0.35, -20], [0.65, -20], [0.65, 0]].map(([x, y]) => [from.x + x * width, from.y + y]);
    if (to.column <= from.column) {
      const start = [from.x, from.y + height - 4], end = [to.x + width, to.y + height - 4];
      return [start, [start[0] - 40, start[1] + 16], [end[0] + 40, end[1] + 16], end];
    }
    const start = [from.x + width, from.y + height / 2], end = [to.x, to.y + height / 2];
    return [start, [end[0] - 60, start[1]], [end[0] - 60, end[1]], end];
  }

  function draw(edges) {
    const boxes = placeBoxes(edges), all = [...boxes.values()], curves = [], amounts = [], used = [];
    const climb = (edge) => Math.abs(boxes.get(edge.from).row - boxes.get(edge.to).row);
    for (const edge of [...edges].sort((a, b) => climb(a) - climb(b))) {
      const points = route(boxes.get(edge.from), boxes.get(edge.to));
      const along = (t) => [0, 1].map((axis) =>
        points.reduce((sum, point, i) => sum + [1, 3, 3, 1][i] * t ** i * (1 - t) ** (3 - i) * point[axis], 0));
      const isClear = ([x, y]) => all.every((box) => x < box.x - AMOUNT.width / 2 || x > box.x + BOX.width + AMOUNT.width / 2 ||
        y < box.y - AMOUNT.height / 2 || y > box.y + BOX.height + AMOUNT.height / 2);
      const isFree = ([x, y]) => used.every((other) => Math.abs(other[0] - x) > AMOUNT.width || Math.abs(other[1] - y) > AMOUNT.height);
      const spots = [0.5, 0.6, 0.4, 0.7, 0.3, 0.2, 0.8, 0.1].map(along);
      /* An amount that has no room is left to its arrow's tooltip, and to the table. */
      const spot = [...spots, ...spots.map(([x, y]) => [x, y - 9])].find((point) => isFree(point) && isClear(point));
      const title = `${edge.from} waited ${durationText(edge.ns)} for ${edge.to}`;
      curves.push(link(title, edge.from, edge.to, shape("path", { d: `M${points[0]} C${points.slice(1).join(" ")}`,
        "marker-end": "url(#arrow)", "stroke-width": 2 + (5 * edge.ns) / edges[0].ns })));
      if (!spot) continue;
      used.push(spot);
      amounts.push(link(title, edge.from, edge.to,
        shape("rect", { class: "plate", x: spot[0] - AMOUNT.width / 2 + 1, y: spot[1] - 7, width: AMOUNT.width - 2, height: 14, rx: 7 }),
        shape("text", { class: "amount", x: spot[0], y: spot[1] + 4 }, durationText(edge.ns))));
    }
    const labels = all.map(({ name, kind, x, y }) => {
      const letters = Array.from(name);
      const waits = edges.some((edge) => edge.from === name);
      return link(name, waits ? name : "", waits ? "" : name,
        shape("rect", { x, y, ...BOX, rx: 5, fill: kind === Kind.interrupt ? "#f68ad9" : "#aebdfb" }),
        shape("text", { class: "name", x: x + BOX.width / 2, y: y + 17 },
          letters.length > LONGEST_NAME ? `${letters.slice(0, LONGEST_NAME - 1).join("")}…` : name));
    });
    const arrow = shape("marker", { id: "arrow", markerUnits: "userSpaceOnUse", markerWidth: 12, markerHeight: 12,
      refX: 10, refY: 6, orient: "auto" }, shape("path", { d: "M0,0 L12,6 L0,12 z" }));
    return shape("svg", { width: Math.max(0, ...all.map(({ x }) => x)) + BOX.width + MARGIN,
      height: Math.max(0, ...all.map(({ y }) => y)) + BOX.height + MARGIN }, arrow, ...curves, ...labels, ...amounts);
  }

  return (graph, self) => {
    const edges = findEdges(graph, self), total = self.reduce((sum, value) => sum + value, 0);
    byId("wait-graph").replaceChildren(draw(edges.slice(0, MOST_EDGES).filter(({ ns }) => ns >= SMALLEST_PART * edges[0].ns)));
    replaceKeepingScroll(byId("wait-table"), sheet({
      key: "waits", order: "-2", rows: edges, choose: (edge) => open(edge.from, edge.to),
      columns: [
        { title: "Thread", of: (edge) => edge.from, link: true },
        { title: "Waited for", of: (edge) => edge.to },
        { title: "Time", of: (edge) => edge.ns, text: durationText },
        { title: "Of all waiting", of: (edge) => edge.ns, text: (ns) => percentText(ns, total) },
      ],
    }));
  };
})();
