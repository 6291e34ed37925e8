/* The flame graph: drawing, zoom, search and the keyboard's mark. */
/* global index, state, setState, byId, make, valueText, percentText, fitCanvas, themeColour,
   compileSearch, pathOf, legendOf */
/* exported flame */
"use strict";

const flame = (() => {
  const ROW = 18, NARROWEST = 0.3, CHARACTER = 7.25, INSET = 4, CRUMBS = 5, MATCH = "#7a12c9";
  const canvas = byId("flame"), scroller = byId("scroller");
  let tree = null, zoom = 0, mark = 0, boxes = [], rows = 1, matches = [], matching = [], searched = "", wasRootOnTop;

  const frameOf = (node) => tree.frames[tree.frame[node]];
  const labelOf = (node) => frameOf(node).label || frameOf(node).name;
  const rootOnTop = () => index.rootOnTop !== Boolean(state.flip);
  const topOf = (depth) => ROW * (rootOnTop() ? depth : rows - 1 - depth);

  /* Ancestors of the zoomed frame fill the width. What is too narrow is not even visited. */
  function placeBoxes() {
    const width = canvas.clientWidth, scale = width / (tree.extent[zoom] || 1);
    boxes = [0, ...pathOf(tree, zoom)].slice(0, -1).map((node) => ({ node, x: 0, width, faded: true }));
    rows = 1;
    for (const pending = [zoom]; pending.length; ) {
      const node = pending.pop();
      boxes.push({ node, x: (tree.left[node] - tree.left[zoom]) * scale, width: tree.extent[node] * scale });
      rows = Math.max(rows, tree.depth[node] + 1);
      for (const child of tree.children[node] || []) {
        if (tree.extent[child] * scale >= NARROWEST) pending.push(child);
      }
    }
    byId("spacer").style.height = `${rows * ROW}px`;
    canvas.style.height = `${Math.min(rows * ROW, scroller.clientHeight)}px`;
  }

  function changeColour(node) {
    const value = tree.total[node], base = tree.totalBase[node];
    const change = Math.abs(value - base) / (Math.max(value, base) || 1);
    return `hsl(${value > base ? 6 : 220}, ${90 * Math.sqrt(change)}%, ${91 - 28 * change}%)`;
  }

  function paint() {
    const context = fitCanvas(canvas), scrolled = scroller.scrollTop, height = canvas.clientHeight;
    const flipped = rootOnTop(), ink = themeColour("--ink");
    context.font = "12px ui-monospace, 'DejaVu Sans Mono', monospace";
    for (const { node, x, width, faded } of boxes) {
      const y = ROW * (flipped ? tree.depth[node] : rows - 1 - tree.depth[node]) - scrolled;
      if (y < -ROW || y > height) continue;
      const matched = matching[tree.frame[node]], room = Math.floor((width - 2 * INSET) / CHARACTER);
      context.fillStyle = matched ? MATCH : tree.compared ? changeColour(node) : frameOf(node).colour;
      context.fillRect(x, y, width > 3 ? width - 1 : width, ROW - 1);
      if (faded && !matched) {
        context.fillStyle = "#fff8";
        context.fillRect(x, y, width - 1, ROW - 1);
      }
      if (room >= 3) {
        const letters = Array.from(labelOf(node));
        const text = letters.length > room ? `${letters.slice(0, room - 1).join("")}…` : labelOf(node);
        context.fillStyle = matched ? "#fff" : "#111";
        context.fillText(text, x + INSET, y + ROW - 5, width - 2 * INSET);
      }
      if (node === mark && mark) {
        Object.assign(context, { strokeStyle: ink, lineWidth: 2 });
        context.strokeRect(x + 1, y + 1, Math.max(width - 3, 1), ROW - 3);
      }
    }
  }

  const isInZoom = (node) => !zoom || pathOf(tree, node).includes(zoom);

  function describe(node) {
    const value = tree.total[node], base = tree.totalBase[node], details = byId("details");
    let text = `${labelOf(node)}: ${valueText(value, tree.unit)}, ${percentText(value, tree.total[0])}`;
    if (zoom && node !== zoom && isInZoom(node)) text += ` (${percentText(value, tree.total[zoom])} of the zoomed frame)`;
    if (tree.compared) text += `; was ${valueText(base, tree.unit)}`;
    details.textContent = tree.extent[0] ? text : "Nothing here is in the part that is chosen.";
    details.dataset.value = value;
  }

  function setMark(node) {
    const top = topOf(tree.depth[(mark = node)]);
    scroller.scrollTop = Math.min(top, Math.max(scroller.scrollTop, top + ROW - scroller.clientHeight));
    byId("hide").disabled = byId("copy").disabled = !mark;
    describe(mark);
    paint();
  }

  /* A match inside a match counts once. */
  function search() {
    const present = [...new Set(tree.frame)].filter(Boolean).map((id) => tree.frames[id].label || tree.frames[id].name);
    const { pattern, error } = compileSearch(state.search, state.search ? present : []);
    const covered = new Uint8Array(tree.parent.length), inZoom = new Uint8Array(covered.length);
    let sum = 0, zoomedSum = 0;
    matching = tree.frames.map(({ name, label }, id) => id > 0 && pattern && (pattern.test(name) || (label && pattern.test(label))));
    matches = [];
    for (let node = 1; pattern && node < covered.length; node++) {
      covered[node] = covered[tree.parent[node]];
      inZoom[node] = node === zoom || inZoom[tree.parent[node]];
      if (node === zoom && covered[node]) zoomedSum = tree.total[zoom];
      if (covered[node] || !matching[tree.frame[node]]) continue;
      covered[node] = 1;
      sum += tree.total[node];
      zoomedSum += inZoom[node] ? tree.total[node] : 0;
      matches.push(node);
    }
    matches.sort((a, b) => tree.extent[b] - tree.extent[a]);
    const ofZoom = zoom ? ` (${percentText(zoomedSum, tree.total[zoom])} of the zoomed frame)` : "";
    byId("matched").textContent = error || (pattern ? `Matched: ${percentText(sum, tree.total[0])}${ofZoom}` : "");
    byId("next").disabled = byId("previous").disabled = !matches.length;
  }

  function scrollToWidestMatch() {
    const widest = boxes.filter(({ node, faded }) => !faded && matching[tree.frame[node]]).sort((a, b) => b.width - a.width)[0];
    if (!widest) return;
    const top = topOf(tree.depth[widest.node]);
    if (top < scroller.scrollTop || top + ROW > scroller.scrollTop + scroller.clientHeight) scroller.scrollTop = top - scroller.clientHeight / 2;
    showRow(top);
    paint();
  }

  /* The page may end above the graph's own edge. */
  function showRow(top) {
    const below = scroller.getBoundingClientRect().top + top - scroller.scrollTop + 2 * ROW - window.innerHeight;
    if (below > 0) window.scrollBy(0, below);
  }

  function zoomTo(node) {
    setState({ zoom: pathOf(tree, node).map((step) => tree.frame[step].toString(36)).join(".") });
  }

  /* The widest match comes first. One that is not on show is zoomed in on. */
  function stepToMatch(step) {
    if (!matches.length) return;
    const at = matches.indexOf(mark);
    const node = matches[(at < 0 ? Math.min(step, 0) + matches.length : at + step + matches.length) % matches.length];
    if (!boxes.some((box) => box.node === node && box.width > 3)) return zoomTo((mark = node));
    setMark(node);
    showRow(topOf(tree.depth[node]));
  }

  function showCrumbs() {
    const path = [0, ...pathOf(tree, zoom)];
    const shown = path.length > CRUMBS + 2 ? [0, path[1], null, ...path.slice(-CRUMBS + 1)] : path;
    byId("crumbs").replaceChildren(...shown.flatMap((node, i) => [
      i ? " › " : "",
      node === null ? "…" : make("button", { onclick: () => zoomTo(node) }, labelOf(node)),
    ]));
    byId("reset").disabled = !zoom;
  }

  function showLegend() {
    const entries = tree.compared
      ? { grown: "#f4503f", shrunk: "#4f86f7" }
      : { running: "#f49542", blocked: "#96a8f4", runnable: "#a4d469", waker: "#71d7d0",
        interrupt: "#f276d0", "← woken by": "#b4b4b4", unknown: "#ded8cc" };
    byId("legend").replaceChildren(
      ...legendOf({ ...entries, match: MATCH }),
      "Click zooms; right-click marks. Keys: arrows, Enter, Esc, /, N, H, C, I, K, [ and ].");
  }

  function show(shown) {
    const isNew = shown !== tree, before = zoom;
    tree = shown;
    zoom = 0;
    for (const step of state.zoom ? state.zoom.split(".") : []) {
      const child = (tree.children[zoom] || []).find((node) => tree.frame[node] === parseInt(step, 36));
      if (!child) break;
      zoom = child;
    }
    if (isNew || zoom !== before) mark = zoom;
    search();
    showCrumbs();
    showLegend();
    placeBoxes();
    const top = topOf(Math.max(tree.depth[zoom] - 2, 0));
    if (isNew || zoom !== before || rootOnTop() !== wasRootOnTop || !scroller.scrollTop) {
      scroller.scrollTop = rootOnTop() ? top : top + ROW - scroller.clientHeight;
      setMark(mark);
    }
    wasRootOnTop = rootOnTop();
    describe(mark);
    paint();
    if (state.search && (state.search !== searched || isNew)) scrollToWidestMatch();
    searched = state.search;
  }

  function boxAt(event) {
    const row = Math.floor((event.offsetY + scroller.scrollTop) / ROW), depth = rootOnTop() ? row : rows - 1 - row;
    return boxes.find(({ node, x, width }) => tree.depth[node] === depth && event.offsetX >= x && event.offsetX < x + width);
  }

  function moveMark(key) {
    const row = boxes.filter(({ node }) => tree.depth[node] === tree.depth[mark]).sort((a, b) => a.x - b.x);
    const at = row.findIndex(({ node }) => node === mark);
    const inward = boxes.filter(({ node }) => node && tree.parent[node] === mark).sort((a, b) => b.width - a.width)[0];
    const outward = { node: tree.parent[mark] };
    const target = { ArrowLeft: row[at - 1], ArrowRight: row[at + 1],
      ArrowUp: rootOnTop() ? outward : inward, ArrowDown: rootOnTop() ? inward : outward }[key];
    if (target) setMark(target.node);
  }

  /* The clipboard's own interface is not offered to every file or plain http page. */
  function copyStack() {
    const path = pathOf(tree, mark).map(labelOf), text = (state.invert ? path.reverse() : path).join("\n");
    document.addEventListener("copy", (event) => {
      event.clipboardData.setData("text/plain", text);
      event.preventDefault();
      byId("details").textContent = `Copied ${path.length} frames.`;
    }, { once: true });
    document.execCommand("copy");
  }

  function hideMarked() {
    if (mark) setState({ hide: [...state.hide.split("\n").filter(Boolean), frameOf(mark).name].join("\n"), zoom: "" });
  }

  const withBox = (act) => (event) => {
    const box = boxAt(event);
    if (box) act(box.node, event);
  };
  canvas.onmousemove = (event) => describe((boxAt(event) || { node: mark }).node);
  canvas.onmouseleave = () => describe(mark);
  canvas.onclick = withBox(zoomTo);
  canvas.oncontextmenu = withBox((node, event) => {
    event.preventDefault();
    setMark(node);
  });
  canvas.onkeydown = (event) => {
    if (event.key === "Enter") zoomTo(mark);
    else if (event.key.startsWith("Arrow")) moveMark(event.key);
    else return;
    event.preventDefault();
  };
  scroller.onscroll = () => tree && paint();
  byId("next").onclick = () => stepToMatch(1);
  byId("previous").onclick = () => stepToMatch(-1);
  byId("reset").onclick = () => zoomTo(0);
  byId("copy").onclick = copyStack;
  byId("hide").onclick = hideMarked;
  byId("search").onkeydown = (event) => event.key !== "Enter" || stepToMatch(event.shiftKey ? -1 : 1);

  /* What is on show, with its place on the canvas. */
  const visible = () => boxes.map(({ node, x, width }) => ({
    label: labelOf(node), value: tree.total[node], depth: tree.depth[node], x, width,
    y: topOf(tree.depth[node]) - scroller.scrollTop,
  }));
  return { show, visible };
})();
