/* A graph's time by the length of its waits, and the choice of some lengths. */
/* global state, setState, byId, make, durationText, percentText, selection */
/* exported showLengths */
"use strict";

const showLengths = (() => {
  const CLASSES = 17;
  /* The shortest wait of a class, as wf_length_class() has it. */
  const edge = (number) => (number < 2 ? 0 : (number % 2 ? 3 : 1) * 10 ** (3 + Math.floor(number / 2)));
  const edgeText = (number) => durationText(edge(number)).replace(/\.0+ /, " ");

  function rangeText(from, to) {
    if (to >= CLASSES) return `${edgeText(from)} or more`;
    return from < 2 ? `under ${edgeText(to)}` : `${edgeText(from)} to ${edgeText(to)}`;
  }

  function sumByClass(graph) {
    const { first, last, tid } = selection(), sums = new Float64Array(CLASSES);
    graph.value.forEach((value, i) => {
      if (graph.node[i] && graph.bucket[i] >= first && graph.bucket[i] < last && (!tid || graph.tid[i] === tid)) sums[graph.lengthClass[i]] += value;
    });
    sums[0] = 0;
    return sums;
  }

  function choose(number, extend) {
    const [from, to] = (extend && selection().lengths) || [number, number + 1];
    const lengths = `${Math.min(from, number)}-${Math.max(to, number + 1)}`;
    setState({ lengths: lengths === state.lengths ? "" : lengths, zoom: "" });
  }

  byId("clear-lengths").onclick = () => setState({ lengths: "" });

  return (graph) => {
    const { lengths } = selection(), hasWaits = Boolean(graph && graph.value && graph.lengthClass.some(Boolean));
    byId("lengths").hidden = !hasWaits;
    Object.assign(byId("clear-lengths"), { hidden: !hasWaits || !lengths, textContent: lengths ? `Waits of ${rangeText(...lengths)} ×` : "" });
    if (!hasWaits) return;
    const sums = sumByClass(graph), total = sums.reduce((a, b) => a + b), peak = Math.max(...sums, 1);
    const bar = (number) => {
      const title = `Waits of ${rangeText(number, number + 1)}: ${durationText(sums[number])}, ${percentText(sums[number], total)}`;
      const button = make("button", { id: `length-${number}`, title, onclick: (event) => choose(number, event.shiftKey) },
        make("i", { style: `height: ${sums[number] ? Math.max((100 * sums[number]) / peak, 2) : 0}%` }),
        number % 2 ? "" : make("small", {}, edgeText(number).replace(" ", "")));
      button.dataset.value = sums[number];
      button.setAttribute("aria-pressed", !lengths || (number >= lengths[0] && number < lengths[1]));
      return button;
    };
    byId("lengths").replaceChildren(make("small", {}, "Time by length of wait. Click, or Shift-click, to choose."),
      ...Array.from({ length: CLASSES - 1 }, (_, i) => bar(i + 1)));
  };
})();
