/* What the timeline says of the chosen wait: its times, its stacks, and where its chain ends. */
/* global byId, make, durationText, secondsText, Kind, Role, Doing, DOINGS, pieceAt, framesOf, wakerOf, labelsOf */
/* exported showWait, describeState */
"use strict";

function describeState(data, lane, state) {
  const waker = wakerOf(data, state), frames = framesOf(data, state.path), names = frames.map(({ name }) => name);
  if (lane.role === Role.host) return `used by ${names[0]}`;
  if (frames.length && names[0].startsWith("[disk ")) return waker ? `serving ${waker.name}` : names.slice(1).filter((name) => name !== "--").join(" ");
  if (state.doing !== Doing.blocked) return names.length > 1 || names[0].startsWith("[throttled") ? names.filter((name) => name !== "--").join(" ") : DOINGS[state.doing];
  const place = frames.reverse().find(({ kind }) => kind === Kind.user) || frames.find(({ name }) => /sys_/.test(name));
  return ["blocked", place ? `in ${place.name}` : "", ...labelsOf(data, state).map((label) => `on ${label}`),
    waker ? `for ${waker.name}${state.isInferred ? " (inferred)" : ""}` : ""].filter(Boolean).join(" ");
}

const showWait = (() => {
  const MOST_ENDS = 8;
  const stack = (frames) => make("pre", {}, frames.filter(({ kind }) => kind !== Kind.hop).map(({ name }) => name).join("\n"));
  const panel = (id, title, ...content) => make("div", { id, className: "panel" }, make("h2", {}, title), ...content);

  function stacksOf(data, state) {
    const waker = wakerOf(data, state);
    return [
      state.isEstimated ? make("p", { className: "aside" }, "A budget skipped a stack, so this is that of a like wait.") : "",
      stack(framesOf(data, state.path).reverse()),
      ...(waker ? [make("h2", {}, "The waker's stack"), stack(framesOf(data, state.hop))] : []),
    ];
  }

  /* The time of each kind in it, and its longest state. */
  function measure(data, { lane, from, to }) {
    const times = new Map(), byState = new Map();
    for (let i = pieceAt(lane, from); i < lane.codes.length && lane.edges[i] < to; i++) {
      const state = data.states[lane.codes[i]], ns = Math.min(lane.edges[i + 1], to) - Math.max(lane.edges[i], from);
      const name = state ? DOINGS[state.doing] : "summarised";
      times.set(name, (times.get(name) || 0) + ns);
      if (state) byState.set(state, (byState.get(state) || 0) + ns);
    }
    const isBlocked = ([state]) => Number(state.doing === Doing.blocked);
    return { times, main: ([...byState].sort((a, b) => isBlocked(b) - isBlocked(a) || b[1] - a[1])[0] || [])[0] };
  }

  function listEnds(data, lane, ends) {
    const rest = ends.slice(MOST_ENDS).reduce((sum, { ns }) => sum + ns, 0), stacks = panel("end-stack", "");
    const buttons = ends.slice(0, MOST_ENDS).map(({ route, state, note, ns }) => {
      const who = route.length ? route.join(" ← ") : lane.name;
      const button = make("button", { className: "cause" }, make("b", {}, durationText(ns)), `${who}: ${state ? describeState(data, lane, state) : note}`);
      button.dataset.value = ns;
      button.onclick = () => {
        buttons.forEach((other) => other.setAttribute("aria-pressed", other === button));
        stacks.replaceChildren(make("h2", {}, `Where ${route[route.length - 1] || lane.name} was`), ...(state ? stacksOf(data, state) : [note]));
      };
      return button;
    });
    buttons[0].onclick();
    return [panel("ends", "Where its chain ends", ...buttons, rest ? make("p", { className: "aside" }, `${durationText(rest)} in others`) : ""), stacks];
  }

  return (data, wait, chain) => {
    byId("wait").hidden = !wait;
    if (!wait) return;
    const { lane, from, to } = wait, { times, main } = measure(data, wait), exact = (ns) => (ns / 1e9).toFixed(9);
    const options = lane.role < Role.disk ? `${lane.role === Role.waker ? "--all " : ""}--tid ${lane.tid} --from ${exact(from)} --to ${exact(to)}` : "";
    byId("wait").replaceChildren(
      make("p", { id: "wait-times" }, make("b", {}, `${lane.name}: ${(to - from).toLocaleString("en")} ns`),
        ` from ${secondsText(from)}; ${[...times].map(([name, ns]) => `${durationText(ns)} ${name}`).join(", ")}. `,
        make("code", { id: "wait-options", className: "aside" }, options)),
      make("div", { className: "columns" },
        panel("wait-stack", main ? describeState(data, lane, main).replace(/^./, (first) => first.toUpperCase()) : "Short states, which are summarised", ...(main ? stacksOf(data, main) : [])),
        ...listEnds(data, lane, chain.ends)));
  };
})();
