// Zoom and search. They work on the whole tree, so frames too narrow to draw still count.
(function () {
  "use strict";

  const svg = document.documentElement;
  const byId = (id) => document.getElementById(id);
  const data = JSON.parse(byId("data").textContent);
  const { layout, unit, decimals, compared, frames } = data;
  const nodes = unpack(data.nodes);
  const state = { zoom: 0, pattern: "", ignoreCase: false };
  let mark = -1;

  // Nodes come depth first as frame, depth and own value, and in a comparison also base and colour.
  function unpack(numbers) {
    const stride = compared ? 5 : 3;
    const all = [];
    const open = [];
    let offset = 0;
    for (let i = 0; i < numbers.length; i += stride) {
      const [frame, depth, value, base = 0, fill = frames[frame][1]] = numbers.slice(i, i + stride);
      const extent = Math.max(value, base);
      const parent = depth ? open[depth - 1] : -1;
      open[depth] = all.length;
      all.push({ frame, depth, parent, offset, extent, value, base, fill, end: all.length + 1 });
      offset += extent;
    }
    for (const node of all.slice(1).reverse()) {
      const parent = all[node.parent];
      for (const sum of ["extent", "value", "base"]) parent[sum] += node[sum];
      parent.end = Math.max(parent.end, node.end);
    }
    return all;
  }

  const nameOf = (node) => frames[node.frame][0];
  const percent = (part, whole) => `${(whole ? (100 * part) / whole : 0).toFixed(2)}%`;
  const numberFormat = new Intl.NumberFormat("en-US", { maximumFractionDigits: decimals });
  const amount = (value) => numberFormat.format(value / 10 ** decimals);

  function describe(node) {
    const change = `${node.value < node.base ? "-" : "+"}${amount(Math.abs(node.value - node.base))}`;
    const was = compared ? `; was ${amount(node.base)}, ${change}` : "";
    const share = percent(node.value, nodes[0].value);
    return `${nameOf(node)} (${amount(node.value)} ${unit}, ${share}${was})`;
  }

  function fit(name, width) {
    const room = Math.floor((width - 2 * layout.inset) / layout.characterWidth);
    if (room < layout.shortestLabel) return "";
    const characters = Array.from(name);
    return characters.length <= room ? name : `${characters.slice(0, room - 2).join("")}..`;
  }

  function element(tag, attributes, text) {
    const created = document.createElementNS(svg.namespaceURI, tag);
    for (const [key, value] of Object.entries(attributes)) created.setAttribute(key, value);
    if (text) created.textContent = text;
    return created;
  }

  function visibleBoxes() {
    const focus = nodes[state.zoom];
    const full = layout.width - 2 * layout.margin;
    const boxes = [];
    if (!focus.extent) return boxes;
    for (let i = focus.parent; i >= 0; i = nodes[i].parent) {
      boxes.push({ index: i, x: layout.margin, width: full, ancestor: true });
    }
    for (let i = state.zoom; i < focus.end; ) {
      const width = (nodes[i].extent / focus.extent) * full;
      if (!width || width < layout.minWidth) {
        i = nodes[i].end;
        continue;
      }
      const x = layout.margin + ((nodes[i].offset - focus.offset) / focus.extent) * full;
      boxes.push({ index: i++, x, width });
    }
    return boxes;
  }

  // Zooming can reveal deeper frames than the first picture had room for.
  function resize(rows) {
    const height = layout.top + rows * layout.rowHeight + layout.footer;
    const growth = height - Number(svg.getAttribute("height"));
    if (!growth) return;
    svg.setAttribute("height", height);
    svg.setAttribute("viewBox", `0 0 ${layout.width} ${height}`);
    if (!layout.inverted) window.scrollBy(0, growth);
    placeBands();
  }

  // A tall graph would have its heading and its details at its far ends.
  function placeBands() {
    const { top, height } = svg.getBoundingClientRect();
    const scale = Number(svg.getAttribute("height")) / height;
    const bottom = Math.min(window.innerHeight - top, height) * scale;
    const fits = layout.top < window.innerHeight / 2;
    byId("heading").setAttribute("transform", `translate(0 ${fits ? Math.max(-top, 0) * scale : 0})`);
    byId("footer").setAttribute("transform", `translate(0 ${bottom - layout.footer})`);
  }

  function scrollToFrame(group) {
    const { top, bottom } = group.getBoundingClientRect();
    const below = bottom + layout.footer - window.innerHeight;
    window.scrollBy(0, top < layout.top ? top - layout.top : Math.max(below, 0));
    placeBands();
  }

  function drawBox(box, rows, matches) {
    const node = nodes[box.index];
    const row = layout.inverted ? node.depth : rows - 1 - node.depth;
    const y = layout.top + row * layout.rowHeight;
    const { x, width } = box;
    const { fill } = node;
    const group = element("g", { "data-node": box.index });
    group.classList.toggle("ancestor", Boolean(box.ancestor));
    group.classList.toggle("marked", box.index === mark);
    group.classList.toggle("match", Boolean(matches && matches[node.frame]));
    group.append(
      element("title", {}, describe(node)),
      element("rect", { x, y, width, height: layout.rowHeight - 1, rx: 2, fill }),
      element("text", { x: x + layout.inset, y: y + layout.baseline }, fit(nameOf(node), width))
    );
    return group;
  }

  // A match inside a match counts once.
  function matchedValue(matches, from) {
    let sum = 0;
    for (let i = from; i < nodes[from].end; ) {
      const hit = matches[nodes[i].frame];
      sum += hit ? nodes[i].value : 0;
      i = hit ? nodes[i].end : i + 1;
    }
    return sum;
  }

  function search() {
    if (!state.pattern) return { text: "" };
    // Text that a name holds, or that looks like a label, means itself.
    const flags = state.ignoreCase ? "i" : "";
    let expression = new RegExp(state.pattern.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), flags);
    try {
      const isText = /^\[[^\]]*\]$/.test(state.pattern) || frames.some(([name]) => expression.test(name));
      if (!isText) expression = new RegExp(state.pattern, flags);
    } catch (error) {
      return { text: `Invalid regular expression: ${error.message.replace(/^.*: /, "")}` };
    }
    const matches = frames.map(([name], frame) => frame > 0 && expression.test(name));
    let text = `Matched: ${percent(matchedValue(matches, 0), nodes[0].value)}`;
    if (state.zoom) {
      const share = percent(matchedValue(matches, state.zoom), nodes[state.zoom].value);
      text += ` (${share} of the zoomed frame)`;
    }
    return { matches, text };
  }

  function draw() {
    const boxes = visibleBoxes();
    const rows = boxes.reduce((most, box) => Math.max(most, nodes[box.index].depth + 1), layout.rows);
    const { matches, text } = search();
    const drawn = document.createDocumentFragment();
    for (const box of boxes) drawn.append(drawBox(box, rows, matches));
    byId("frames").replaceChildren(drawn);
    resize(rows);
    byId("matched").textContent = text;
    byId("search").textContent = state.pattern ? "Reset Search" : "Search";
    byId("reset").classList.toggle("hidden", !state.zoom);
    byId("ignore-case").classList.toggle("on", state.ignoreCase);
  }

  function update(change) {
    Object.assign(state, change);
    draw();
    const link = new URLSearchParams();
    if (state.zoom) link.set("zoom", state.zoom);
    if (state.pattern) link.set("search", state.pattern);
    if (state.ignoreCase) link.set("ic", "1");
    window.location.replace(`#${link}`);
  }

  function restore() {
    const link = new URLSearchParams(window.location.hash.slice(1));
    const zoom = Number(link.get("zoom"));
    Object.assign(state, {
      zoom: nodes[zoom] ? zoom : 0,
      pattern: link.get("search") || "",
      ignoreCase: link.has("ic"),
    });
    if (state.zoom || state.pattern || state.ignoreCase) draw();
  }

  function askForPattern() {
    const pattern = window.prompt("Search frames by regular expression:", state.pattern);
    if (pattern === null) return;
    update({ pattern });
    const width = (group) => group.getBoundingClientRect().width;
    const widest = Array.from(svg.querySelectorAll(".match:not(.ancestor)")).sort((a, b) => width(b) - width(a))[0];
    if (widest) scrollToFrame(widest);
  }

  function moveMark(key) {
    const boxes = visibleBoxes();
    const row = boxes.filter(({ index }) => mark >= 0 && nodes[index].depth === nodes[mark].depth);
    const at = row.findIndex(({ index }) => index === mark);
    const inward = boxes.filter(({ index }) => nodes[index].parent === mark).sort((a, b) => b.width - a.width)[0];
    const outward = boxes.find(({ index }) => at >= 0 && index === nodes[mark].parent);
    const [up, down] = layout.inverted ? [outward, inward] : [inward, outward];
    const target = at < 0 ? { index: state.zoom } : { ArrowLeft: row[at - 1], ArrowRight: row[at + 1], ArrowUp: up, ArrowDown: down }[key];
    if (!target || !boxes.length) return;
    mark = target.index;
    draw();
    byId("details").textContent = describe(nodes[mark]);
    scrollToFrame(svg.querySelector(".marked"));
  }

  function nodeUnder(event) {
    const group = event.target.closest("[data-node]");
    return group ? Number(group.getAttribute("data-node")) : -1;
  }

  function showDetails(event) {
    const index = nodeUnder(event);
    byId("details").textContent = index < 0 ? "" : describe(nodes[index]);
  }

  function onKey(event) {
    const key = event.ctrlKey || event.metaKey ? `Ctrl-${event.key.toLowerCase()}` : event.key;
    if (key === "Ctrl-f" || key === "F3" || key === "/") askForPattern();
    else if (key.startsWith("Arrow") && !event.altKey) moveMark(key);
    else if (key === "Enter" && mark >= 0) update({ zoom: mark });
    else if (key === "Ctrl-i") update({ ignoreCase: !state.ignoreCase });
    else if (key === "Escape") update({ zoom: 0, pattern: "" });
    else return;
    event.preventDefault();
  }

  const onClick = (id, action) => byId(id).addEventListener("click", action);
  onClick("frames", (event) => update({ zoom: Math.max(nodeUnder(event), 0) }));
  onClick("reset", () => update({ zoom: 0 }));
  onClick("search", () => (state.pattern ? update({ pattern: "" }) : askForPattern()));
  onClick("ignore-case", () => update({ ignoreCase: !state.ignoreCase }));
  svg.addEventListener("mousemove", showDetails);
  window.addEventListener("keydown", onKey);
  for (const id of ["search", "ignore-case"]) byId(id).classList.remove("hidden");
  window.addEventListener("scroll", placeBands);
  window.addEventListener("resize", placeBands);
  restore();
  window.addEventListener("load", () => {
    if (!layout.inverted) window.scrollTo(0, svg.getBoundingClientRect().height);
    placeBands();
  });
})();
