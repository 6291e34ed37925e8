/* Tabs, controls and keys; shows whatever the state says. */
/* global index, state, setState, byId, make, loadGraph, selection, sumGraph, shapeTree, flame, strip,
   showThreads, showFunctions, showWaits */
"use strict";

(() => {
  const SWITCHES = ["fold", "bare", "invert", "flip"];
  const has = (name) => index.graphs.some((graph) => graph[0] === name);
  const sentence = (text) => (text ? `${text[0].toUpperCase()}${text.slice(1)}.` : "");
  const tabs = [
    ...index.graphs.map(([name, title, summary, remarks]) =>
      ({ name, title: title.replace(/ time$/, ""), panel: "flame", about: [summary, ...remarks.filter((text) => !/^\d/.test(text))].map(sentence).join(" ") })),
    ...(index.table ? [{ name: "threads", title: "Threads", panel: "threads",
      about: "Each thread's time, whatever the range. Click one to narrow every view to it." }] : []),
    { name: "functions", title: "Functions", panel: "functions",
      about: "Flat is a function's own value; cumulative adds all that it leads to, and counts recursion once." },
    ...(has("offwake") ? [{ name: "waits", title: "Who waits for whom", panel: "waits",
      about: "An arrow goes from a thread to whoever ended its waits. The largest are drawn, and all are listed." }] : []),
  ];
  const currentTab = () => tabs.find(({ name }) => name === state.tab) || tabs[0];
  const currentView = () => [currentTab().name, state.view, index.graphs[0][0]].find(has);
  const hiddenNames = () => state.hide.split("\n").filter(Boolean);
  let cached = {}, latest = 0;

  function treeFor(graph, folds) {
    const options = { foldKernel: folds && state.fold, foldUser: folds && state.bare, invert: folds && state.invert };
    const key = JSON.stringify([currentView(), state.range, state.tid, state.hide, options]);
    if (cached.key !== key) {
      cached = { key, tree: shapeTree(graph, sumGraph(graph, selection()), { ...options, hidden: new Set(hiddenNames()) }) };
    }
    return cached.tree;
  }

  function openTab({ name }) {
    setState({ tab: name, view: has(name) ? "" : currentView(), zoom: "" });
  }

  function showControls(tab) {
    const dark = state.theme ? state.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    document.documentElement.classList.toggle("dark", dark);
    for (const other of tabs) {
      byId(`tab-${other.name}`).setAttribute("aria-selected", other === tab);
      byId(`${other.panel}-panel`).hidden = other.panel !== tab.panel;
    }
    byId("about").textContent = tab.about;
    for (const key of SWITCHES) byId(key).checked = Boolean(state[key]);
    for (const id of ["search", "function-search"]) if (document.activeElement !== byId(id)) byId(id).value = state.search;
    byId("function-view").value = currentView();
    byId("hidden-frames").replaceChildren(...hiddenNames().map((name) => make("button", {
      title: "Show it again",
      onclick: () => setState({ hide: hiddenNames().filter((other) => other !== name).join("\n"), zoom: "" }),
    }, `Hidden: ${name} ×`)));
    const thread = index.table && index.table.threads.find(({ tid }) => String(tid) === state.tid);
    Object.assign(byId("clear-thread"), { hidden: !selection().tid, textContent: `Only ${thread ? thread.name : "thread"} ${state.tid} ×` });
  }

  async function render() {
    const tab = currentTab(), turn = ++latest, address = location.hash, focused = document.activeElement.id;
    const [graph, wall, oncpu] = await Promise.all([
      loadGraph(tab.panel === "waits" ? "offwake" : currentView()), loadGraph("wall"), has("wall") ? null : loadGraph("oncpu")]);
    if (turn !== latest) return;
    document.querySelector("main").hidden = false;
    showControls(tab);
    if (index.time) strip.show(wall || oncpu, Boolean(wall));
    if (tab.panel === "flame") flame.show(treeFor(graph, true));
    else if (tab.panel === "functions") showFunctions(treeFor(graph, false));
    else if (tab.panel === "waits") showWaits(graph, sumGraph(graph, selection()));
    else showThreads();
    if (focused && document.activeElement === document.body && byId(focused)) byId(focused).focus();
    document.body.setAttribute("data-shown", address);
  }

  function onKey(event) {
    const typing = event.target.matches("input[type=search], select"), inFlame = currentTab().panel === "flame";
    const step = (by) => openTab(tabs[(tabs.indexOf(currentTab()) + by + tabs.length) % tabs.length]);
    const click = (id) => () => inFlame && byId(id).click();
    const search = () => byId(inFlame ? "search" : "function-search").focus();
    const actions = { "/": search, "[": () => step(-1), "]": () => step(1), n: click("next"), N: click("previous"),
      h: click("hide"), c: click("copy"), i: click("invert"), k: click("fold"), Escape: click("reset") };
    if (typing && event.key === "Escape") return event.target.blur();
    const modified = event.ctrlKey || event.metaKey || event.altKey;
    const action = modified ? inFlame && event.key === "f" && search : !typing && actions[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  }

  for (const tab of tabs) {
    const button = make("button", { id: `tab-${tab.name}`, onclick: () => openTab(tab) }, tab.title);
    button.setAttribute("role", "tab");
    byId("tabs").append(button);
  }
  byId("function-view").append(...index.graphs.map(([value, title]) => make("option", { value }, title)));
  byId("function-view").onchange = (event) => setState({ view: event.target.value });
  for (const key of SWITCHES) byId(key).onchange = (event) => setState({ [key]: event.target.checked, zoom: key === "flip" ? state.zoom : "" });
  for (const id of ["search", "function-search"]) byId(id).oninput = (event) => setState({ search: event.target.value }, true);
  byId("clear-thread").onclick = () => setState({ tid: "" });
  byId("theme").onclick = () => setState({ theme: document.documentElement.classList.contains("dark") ? "light" : "dark" });
  document.addEventListener("keydown", onKey);
  window.addEventListener("hashchange", render);
  window.addEventListener("resize", render);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", render);
  if (window.DecompressionStream) render();
  else document.body.append(make("p", { className: "warning" }, "The graphs need a browser from 2023 or later."));
})();
