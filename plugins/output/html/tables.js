/* The tables of threads, resources and functions. */
/* global index, state, setState, byId, make, durationText, valueText, percentText, compileSearch, Kind */
/* exported sheet, replaceKeepingScroll, showThreads, showResources, showFunctions */
"use strict";

const MOST_ROWS = 2000;

/*
 * A column has a title, `of` for a row's value, `text` to write a number, and `aside` for
 * earlier names. The order is kept in
 * the state under `key`: the column's number, with a minus for falling.
 */
function sheet({ key, columns, rows, order, choose, isChosen }) {
  const wanted = state[key] || order, by = columns[Math.abs(parseInt(wanted, 10))] || columns[0];
  const sign = wanted.startsWith("-") ? -1 : 1;
  const sorted = [...rows].sort((a, b) => sign * (by.of(a) < by.of(b) ? -1 : by.of(a) > by.of(b) ? 1 : 0));
  const heading = (column, i) => {
    const falling = column === by ? sign > 0 : Boolean(column.text);
    const button = make("button", { id: `${key}-${i}`, onclick: () => setState({ [key]: `${falling ? "-" : ""}${i}` }) }, column.title);
    const cell = make("th", { className: column.text ? "" : "text" }, button);
    if (column === by) cell.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    return cell;
  };
  const cell = (row, place, column) => {
    const value = column.of(row), text = column.text ? column.text(value) : value;
    const element = make("td", { className: column.text ? "" : "text" }, column.link ? make("button", { id: `${key}-row-${place}` }, text) : text);
    element.dataset.value = value;
    if (column.aside && column.aside(row)) element.append(make("span", { className: "aside" }, ` earlier ${column.aside(row)}`));
    return element;
  };
  const line = (row, place) => make("tr", {
    className: `${choose ? "clickable" : ""} ${isChosen && isChosen(row) ? "chosen" : ""}`,
    onclick: () => choose && choose(row),
  }, ...columns.map((column) => cell(row, place, column)));
  const more = rows.length > MOST_ROWS ? `${rows.length - MOST_ROWS} more rows; sort or filter to see them.` : "";
  return make("div", { id: `${key}-sheet`, className: "sheet" },
    make("table", {}, make("thead", {}, make("tr", {}, ...columns.map(heading))),
      make("tbody", {}, ...sorted.slice(0, MOST_ROWS).map(line))),
    make("p", { className: "aside", hidden: !more }, more));
}

/* Choosing a row builds its table anew. */
function replaceKeepingScroll(parent, ...children) {
  const places = Array.from(parent.querySelectorAll(".sheet"), ({ id, scrollTop, scrollLeft }) => ({ id, scrollTop, scrollLeft }));
  parent.replaceChildren(...children);
  for (const { id, ...place } of places) if (byId(id)) Object.assign(byId(id), place);
}

function showResources() {
  const { resources, unlabelled_ns: unlabelled } = index.resources;
  const names = (title, key) => ({ title, of: (row) => row[key].map(({ name }) => name).join(", ") || "–" });
  replaceKeepingScroll(byId("resources-panel"), sheet({
    key: "resources", order: "-1", rows: resources,
    choose: (row) => setState({ tab: "offwake", view: "", frame: row.resource, waiter: "", waker: "", zoom: "" }),
    columns: [
      { title: "Resource", of: (row) => row.resource, link: true },
      { title: "Waited", of: (row) => row.ns, text: durationText },
      { title: "Waits", of: (row) => row.waits, text: (count) => count.toLocaleString("en") },
      { title: "Longest", of: (row) => row.max_ns, text: durationText },
      names("Main waiters", "waiters"), names("Main wakers", "wakers"),
    ],
  }), make("p", { className: "aside" }, `${durationText(unlabelled)} of waiting has no known resource.`));
}

/* The diagnosis calls a thread by its name at the time, so its earlier ones are listed too. */
function showThreads(lanes) {
  const earlier = new Map((lanes ? lanes.lanes : []).map((lane) => [`${lane.tid} ${lane.name}`, lane.earlier.join(", ")]));
  const time = (title, key) => ({ title, of: (row) => row[key], text: (ns) => (ns ? durationText(ns) : "–") });
  const isChosen = (row) => String(row.tid) === state.tid;
  replaceKeepingScroll(byId("threads-panel"), sheet({
    key: "threads", order: "-3", rows: index.table.threads, isChosen,
    choose: (row) => setState({ tid: isChosen(row) ? "" : row.tid, zoom: "" }),
    columns: [
      { title: "Thread", of: (row) => row.name, link: true, aside: (row) => earlier.get(`${row.tid} ${row.name}`) },
      { title: "tid", of: (row) => row.tid, text: String },
      { title: "pid", of: (row) => row.pid, text: String },
      time("Running", "running_ns"), time("Runnable", "runnable_ns"), time("Blocked", "blocked_ns"),
      time("Unknown", "unknown_ns"),
      { title: "Switches", of: (row) => row.switches, text: (count) => count.toLocaleString("en") },
      time("Delay 50%", "delay_median_ns"), time("Delay 99%", "delay_p99_ns"), time("Delay max", "delay_max_ns"),
      { title: "Main waker", of: (row) => row.main_waker || "–" },
    ],
  }));
}

/* Sums by name, and the chosen name's neighbours. Under recursion, a stack counts once in each. */
function sumFunctions(tree, chosen) {
  const sums = { all: new Map(), callers: new Map(), callees: new Map() };
  const nameOf = (node) => tree.frames[tree.frame[node]].name;
  const isHop = (node) => tree.frames[tree.frame[node]].kind === Kind.hop;
  const inHop = new Uint8Array(tree.parent.length);
  /* A waker's frames come innermost first, and a hop itself is no call. */
  const rowsOf = (node) => {
    const parent = tree.parent[node], { kind } = tree.frames[tree.frame[parent]];
    inHop[node] = isHop(parent) || (inHop[parent] && kind !== Kind.thread && kind !== Kind.interrupt);
    const [caller, callee] = (inHop[node] ? [node, parent] : [parent, node]).map(nameOf);
    const wanted = [["all", nameOf(node)]], isCall = parent && !isHop(parent);
    if (isCall && callee === chosen) wanted.push(["callers", caller]);
    if (isCall && caller === chosen) wanted.push(["callees", callee]);
    return wanted.map(([table, name]) => {
      if (!sums[table].has(name)) sums[table].set(name, { name, own: 0, total: 0, was: 0, open: 0 });
      return sums[table].get(name);
    });
  };
  for (const pending = [...(tree.children[0] || [])]; pending.length; ) {
    const node = pending.pop();
    if (Array.isArray(node)) {
      node.forEach((row) => row.open--);
      continue;
    }
    const rows = isHop(node) && !tree.self[node] ? [] : rowsOf(node);
    for (const row of rows) {
      row.own += tree.self[node];
      row.total += row.open ? 0 : tree.total[node];
      row.was += row.open++ ? 0 : tree.totalBase[node];
    }
    pending.push(rows);
    for (const child of tree.children[node] || []) pending.push(child);
  }
  return sums;
}

function showFunctions(tree) {
  const sums = sumFunctions(tree, state.fn), { pattern } = compileSearch(state.search, [...sums.all.keys()]);
  const amount = (title, key) => ({ title, of: (row) => row[key], text: (value) => valueText(value, tree.unit) });
  const part = (key) => ({ title: "%", of: (row) => row[key], text: (value) => percentText(value, tree.total[0]) });
  const name = (title) => ({ title, of: (row) => row.name, link: true });
  const total = [amount("Cumulative", "total"), part("total"), ...(tree.compared ? [amount("Was", "was")] : [])];
  const choose = (row) => setState({ fn: row.name });
  const relatives = (key, title) => sheet({ key, order: "-1", choose, rows: [...sums[key].values()], columns: [name(title), ...total] });
  replaceKeepingScroll(byId("functions"), sheet({
    key: "functions", order: "-1", choose, isChosen: (row) => row.name === state.fn,
    rows: [...sums.all.values()].filter((row) => !pattern || pattern.test(row.name)).sort((a, b) => b.total - a.total),
    columns: [name("Function"), amount("Flat", "own"), part("own"), ...total],
  }));
  byId("relatives").replaceChildren(...(sums.all.has(state.fn)
    ? [make("h2", {}, state.fn), relatives("callers", "Callers"), relatives("callees", "Callees")]
    : [make("p", { className: "aside" }, "Choose a function to see its callers and callees.")]));
}

