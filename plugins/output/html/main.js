/* Tabs, controls and keys; shows whatever the state says. */
/* global index, state, setState, byId, make, loadGraph, loadLanes, selection, sumGraph, focusGraph, shapeTree,
   flame, strip, timeline, showLengths, showThreads, showResources, showFunctions, showWaits */
"use strict";

(() => {
  const SWITCHES = ["fold", "bare", "invert", "flip"], LANE_SWITCHES = ["alone", "critical"];
  const SEARCHES = { search: "search", "function-search": "search", "lane-search": "lanes" };
  const RUN_QUEUE = "a wait here includes its time in the run queue after the waking, which the diagnosis counts apart";
  const views = index.graphs.filter(([name]) => name !== "finding");
  const has = (name) => views.some((graph) => graph[0] === name);
  const sentence = (text) => (text ? `${text[0].toUpperCase()}${text.slice(1)}.` : "");
  const onlyIf = (condition, tab) => (condition ? [tab] : []);
  const tabs = [
    ...onlyIf(index.findings.length, { name: "finding", title: "Finding", panel: "flame", isWhole: true }),
    ...onlyIf(document.querySelector("script.lanes"), { name: "timeline", title: "Timeline", panel: "timeline", isWhole: true,
      about: "Every state of the threads that are shown, and of those that they waited for, whatever the filters on waits and stacks." }),
    ...views.map(([name, title, summary, remarks]) => ({ name, title: title.replace(/ time$/, ""), panel: "flame",
      about: [summary, ...onlyIf(["offcpu", "offwake", "wakeup"].includes(name), RUN_QUEUE),
        ...remarks.filter((text) => !/^\d/.test(text))].map(sentence).join(" ") })),
    ...onlyIf(index.table, { name: "threads", title: "Threads", panel: "threads",
      about: "Each thread's time, whatever the range. Click one to narrow every view to it." }),
    ...onlyIf(index.resources && index.resources.resources.length && has("offwake"), { name: "resources", title: "Resources", panel: "resources", isWhole: true,
      about: "What the threads were blocked on, in the whole report. Click one for its stacks and wakers." }),
    { name: "functions", title: "Functions", panel: "functions",
      about: "Flat is a function's own value; cumulative adds all that it leads to, and counts recursion once." },
    ...onlyIf(has("offwake"), { name: "waits", title: "Who waits for whom", panel: "waits",
      about: "An arrow goes from a thread to whoever ended its waits. The largest are drawn, and all are listed. Click one for its stacks." }),
  ];
  const currentView = () => [state.tab, state.view, (views[0] || [])[0]].find(has);
  const currentTab = () => tabs.find(({ name }) => name === state.tab) || tabs.find(({ name }) => has(name)) || tabs[0];
  const currentFinding = () => (currentTab().name === "finding" ? (index.findings[state.finding - 1] ? Number(state.finding) : 1) : 0);
  const hiddenNames = () => state.hide.split("\n").filter(Boolean);
  let cached = {}, latest = 0, typedAt = null;

  function treeFor(graph, folds) {
    const finding = currentFinding(), focus = { waiter: state.waiter, frame: state.frame, waker: state.waker };
    const options = { foldKernel: folds && state.fold, foldUser: folds && state.bare, invert: folds && state.invert,
      keyNames: finding ? index.findings[finding - 1].keyNames : [] };
    const key = JSON.stringify([finding || currentView(), selection(), focus, state.hide, options]);
    if (cached.key !== key) {
      const self = finding ? sumGraph(graph, { first: 0, last: Infinity, tid: finding }) : focusGraph(graph, sumGraph(graph, selection()), focus);
      cached = { key, tree: shapeTree(graph, self, { ...options, hidden: new Set(hiddenNames()) }) };
    }
    return cached.tree;
  }

  function openTab({ name }) {
    setState({ tab: name, view: has(name) ? "" : currentView() || "", zoom: "" });
  }

  function showFinding(place) {
    byId("finding-bar").hidden = !place;
    if (!place) return;
    const { command, isFromInstants } = index.findings[place - 1], card = byId("findings").children[place - 1];
    const example = card.querySelector(".example");
    byId("finding-bar").replaceChildren(
      make("div", {}, make("b", {}, card.querySelector(".sentence").textContent), make("p", { className: "aside" },
        isFromInstants ? "The total is the finding's own; its parts are estimated from instants of its waits. " : "",
        "For every wait: ", make("code", {}, command))),
      example ? make("a", { id: "example", className: "example", href: example.hash }, "Show one wait on the timeline") : "");
  }

  function showChoices() {
    const thread = index.table && index.table.threads.find(({ tid }) => String(tid) === state.tid);
    const focus = [state.waiter, state.frame, state.waker && `← ${state.waker}`].filter(Boolean).join(" ");
    Object.assign(byId("clear-thread"), { hidden: !selection().tid, textContent: `Only ${thread ? thread.name : "thread"} ${state.tid} ×` });
    Object.assign(byId("clear-focus"), { hidden: !focus || !["flame", "functions"].includes(currentTab().panel), textContent: `Only ${focus} ×` });
    byId("hidden-frames").replaceChildren(...hiddenNames().map((name) => make("button", {
      title: "Show it again",
      onclick: () => setState({ hide: hiddenNames().filter((other) => other !== name).join("\n"), zoom: "" }),
    }, `Hidden: ${name} ×`)));
  }

  function showControls(tab) {
    const dark = state.theme ? state.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    document.documentElement.classList.toggle("dark", dark);
    for (const other of tabs) {
      byId(`tab-${other.name}`).setAttribute("aria-selected", other === tab);
      byId(`${other.panel}-panel`).hidden = other.panel !== tab.panel;
    }
    byId("time").hidden = !index.time || Boolean(tab.isWhole);
    byId("about").textContent = tab.about || "";
    for (const key of [...SWITCHES, ...LANE_SWITCHES]) byId(key).checked = Boolean(state[key]);
    for (const [id, key] of Object.entries(SEARCHES)) if (byId(id).value !== state[key]) byId(id).value = state[key];
    byId("function-view").value = currentView();
    showFinding(currentFinding());
    showChoices();
  }

  async function render() {
    const tab = currentTab(), turn = ++latest, address = location.hash, focused = document.activeElement.id;
    const view = { finding: "finding", waits: "offwake" }[tab.name] || (tab.isWhole ? null : currentView());
    const [graph, overview, lanes] = await Promise.all([loadGraph(view), loadGraph(tab.isWhole ? null : has("wall") ? "wall" : "oncpu"),
      ["timeline", "threads"].includes(tab.panel) && loadLanes()]);
    if (turn !== latest) return;
    document.querySelector("main").hidden = false;
    showControls(tab);
    if (!byId("time").hidden) {
      showLengths(tab.panel === "threads" ? null : graph);
      strip.show(overview, has("wall"));
    }
    ({
      flame: () => flame.show(treeFor(graph, true)),
      timeline: () => timeline.show(lanes),
      functions: () => showFunctions(treeFor(graph, false)),
      waits: () => showWaits(graph, sumGraph(graph, selection())),
      threads: () => showThreads(lanes),
      resources: showResources,
    })[tab.panel]();
    if (focused && document.activeElement === document.body && byId(focused)) byId(focused).focus({ preventScroll: true });
    document.body.setAttribute("data-shown", address);
  }

  /* A link to evidence starts afresh, but for the theme. */
  function followLink(event) {
    const link = event.target.closest("a.finding, a.example");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    location.assign(`${link.hash}${state.theme ? `&theme=${state.theme}` : ""}`);
    document.querySelector("main").scrollIntoView();
  }

  /* One entry in the history holds a whole search, however many keys it took. */
  function type(key, text) {
    setState({ [key]: text }, location.hash === typedAt);
    typedAt = location.hash;
  }

  function onKey(event) {
    const typing = event.target.matches("input[type=search], select"), { panel } = currentTab();
    const step = (by) => openTab(tabs[(tabs.indexOf(currentTab()) + by + tabs.length) % tabs.length]);
    const click = (id) => () => byId(id).click();
    const own = {
      flame: { n: click("next"), N: click("previous"), h: click("hide"), c: click("copy"), i: click("invert"), k: click("fold"), Escape: click("reset") },
      timeline: timeline.keys,
    };
    const search = () => byId({ flame: "search", timeline: "lane-search" }[panel] || "function-search").focus();
    const action = { "/": search, "[": () => step(-1), "]": () => step(1), ...own[panel] }[event.key];
    if (typing && event.key === "Escape") {
      event.preventDefault();
      event.target.blur();
    }
    if (!action || typing || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  }

  for (const tab of tabs) {
    const button = make("button", { id: `tab-${tab.name}`, onclick: () => openTab(tab) }, tab.title);
    button.setAttribute("role", "tab");
    byId("tabs").append(button);
  }
  byId("function-view").append(...views.map(([value, title]) => make("option", { value }, title)));
  byId("function-view").onchange = (event) => setState({ view: event.target.value });
  for (const key of SWITCHES) byId(key).onchange = (event) => setState({ [key]: event.target.checked, zoom: key === "flip" ? state.zoom : "" });
  for (const key of LANE_SWITCHES) byId(key).onchange = (event) => setState({ [key]: event.target.checked });
  for (const [id, key] of Object.entries(SEARCHES)) byId(id).oninput = (event) => type(key, event.target.value);
  byId("clear-thread").onclick = () => setState({ tid: "" });
  byId("clear-focus").onclick = () => setState({ waiter: "", frame: "", waker: "" });
  byId("theme").onclick = () => setState({ theme: document.documentElement.classList.contains("dark") ? "light" : "dark" });
  document.addEventListener("click", followLink);
  document.addEventListener("keydown", onKey);
  window.addEventListener("hashchange", render);
  window.addEventListener("resize", render);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", render);
  if (!window.DecompressionStream) document.body.append(make("p", { className: "warning" }, "The graphs need a browser from 2023 or later."));
  else render().then(() => state.tab && document.querySelector("main").scrollIntoView());
})();
