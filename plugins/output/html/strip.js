/* CPU use and waiting over time, and the choice of a range. */
/* global index, state, setState, byId, durationText, fitCanvas, themeColour, selection, secondsText,
   tickStep, STATE_COLOURS */
/* exported strip */
"use strict";

const strip = (() => {
  const COLOURS = STATE_COLOURS;
  const AXIS = 15, TICKS = 8;
  const canvas = byId("strip"), time = index.time;
  let levels = {}, lanes = [], dragged = null, anchor = null;

  const edge = (bucket) => Math.min(time.origin + bucket * time.width, time.end);
  const xOf = (ns) => ((ns - time.origin) / (time.end - time.origin || 1)) * canvas.clientWidth;

  function bucketAt(event) {
    const part = (event.clientX - canvas.getBoundingClientRect().left) / canvas.clientWidth;
    const bucket = Math.floor((part * (time.end - time.origin)) / time.width);
    return Math.max(0, Math.min(bucket, selection().buckets - 1));
  }

  /* The mean number of threads in each state, from the wall view; without that, the samples. */
  function measure(graph, isWall) {
    const { buckets, tid } = selection(), stateOf = [];
    levels = {};
    for (let node = 1; node < graph.parent.length; node++) {
      const name = graph.frames[graph.frame[node]].name.slice(1, -1);
      const own = isWall ? Object.keys(COLOURS).find((key) => key === name) : "running";
      /* [steal] ends a line that began as running or runnable. */
      stateOf[node] = own === "steal" ? own : stateOf[graph.parent[node]] || own;
    }
    graph.value.forEach((value, i) => {
      const name = stateOf[graph.node[i]], bucket = graph.bucket[i];
      if (!name || graph.share[i] & 1 || (tid && graph.tid[i] !== tid)) return;
      levels[name] = levels[name] || new Float64Array(buckets);
      levels[name][bucket] += isWall ? value / (edge(bucket + 1) - edge(bucket) || Infinity) : value;
    });
    lanes = isWall
      ? [["Running, and waiting for a CPU", "running", "runnable", "steal"], ["Blocked", "blocked", "unknown"]]
      : [["Samples", "running"]];
  }

  /* Gives a function that paints its title, which goes on top of everything. */
  function paintLane(context, [title, ...names], top, height) {
    const { buckets } = selection(), stacked = new Float64Array(buckets);
    const present = names.filter((name) => levels[name]);
    const peak = Math.max(1, ...stacked.map((_, i) => present.reduce((sum, name) => sum + levels[name][i], 0)));
    for (const name of present) {
      context.fillStyle = COLOURS[name];
      levels[name].forEach((level, i) => {
        const left = Math.round(xOf(edge(i)));
        stacked[i] += level;
        context.fillRect(left, top + height * (1 - stacked[i] / peak), Math.round(xOf(edge(i + 1))) - left, (height * level) / peak);
      });
    }
    return () => label(context, `${title}: up to ${+peak.toFixed(1)}${lanes.length > 1 ? " threads" : ""}`, 4, top + 11);
  }

  function label(context, text, x, y) {
    Object.assign(context, { fillStyle: themeColour("--panel"), globalAlpha: 0.8 });
    context.fillRect(x - 2, y - 10, context.measureText(text).width + 4, 13);
    Object.assign(context, { fillStyle: themeColour("--ink"), globalAlpha: 1 });
    context.fillText(text, x, y);
  }

  function paintAxis(context, height) {
    const step = tickStep(time.end - time.origin, TICKS);
    context.fillStyle = themeColour("--soft");
    for (let at = Math.ceil(time.origin / step) * step; at < time.end; at += step) {
      context.fillRect(xOf(at), height, 1, AXIS);
      context.fillText(secondsText(at), xOf(at) + 4, height + 12);
    }
    context.fillStyle = themeColour("--warning");
    for (const [start, end] of index.gaps) context.fillRect(xOf(start), height - 3, Math.max(xOf(end) - xOf(start), 1), 3);
    let free = 0;
    for (const [at, text] of index.markers) {
      context.fillStyle = themeColour("--warning");
      context.fillRect(xOf(at), 0, 1.5, height);
      const name = `▸ ${Array.from(text).slice(0, 30).join("")}`, width = context.measureText(name).width;
      if (xOf(at) < free) continue;
      label(context, name, Math.min(xOf(at) + 4, canvas.clientWidth - width), height / 2 - 5);
      free = xOf(at) + width + 8;
    }
  }

  function paint() {
    const context = fitCanvas(canvas), height = canvas.clientHeight - AXIS;
    const { first, last, narrowed } = dragged || selection();
    context.font = "11px system-ui, sans-serif";
    const titles = lanes.map((lane, i) => paintLane(context, lane, (i * height) / lanes.length + 2, height / lanes.length - 3));
    Object.assign(context, { fillStyle: themeColour("--panel"), globalAlpha: narrowed ? 0.7 : 0 });
    context.fillRect(0, 0, xOf(edge(first)), height);
    context.fillRect(xOf(edge(last)), 0, canvas.clientWidth, height);
    context.globalAlpha = 1;
    titles.forEach((paintTitle) => paintTitle());
    paintAxis(context, height);
    const step = `in steps of ${+(time.width / 1e6).toFixed(6)} ms`;
    byId("range-text").textContent = narrowed
      ? `From ${secondsText(edge(first))} to ${secondsText(edge(last))}, ${step}`
      : `All ${durationText(time.end - time.origin)}. Drag to choose a range, ${step}.`;
    byId("clear-range").hidden = !narrowed;
  }

  function describe(bucket) {
    const marks = index.markers.filter(([at]) => at >= edge(bucket) && at <= edge(bucket + 1));
    byId("strip-text").textContent = [
      `At ${secondsText(edge(bucket))}`,
      ...Object.keys(COLOURS).filter((name) => levels[name]).map((name) => `${levels[name][bucket].toFixed(2)} ${name}`),
      ...(index.gaps.some(([start, end]) => start < edge(bucket + 1) && end > edge(bucket)) ? ["events were lost"] : []),
      ...marks.map(([, text]) => `marker ${text}`),
    ].join(" · ");
  }

  canvas.onpointerdown = (event) => {
    canvas.setPointerCapture(event.pointerId);
    anchor = bucketAt(event);
  };
  canvas.onpointermove = (event) => {
    const bucket = bucketAt(event);
    describe(bucket);
    if (anchor === null) return;
    dragged = { first: Math.min(anchor, bucket), last: Math.max(anchor, bucket) + 1, narrowed: true };
    paint();
  };
  canvas.onpointerup = () => {
    const range = dragged ? `${dragged.first}-${dragged.last}` : "";
    anchor = dragged = null;
    if (range !== state.range) setState({ range });
  };
  canvas.onkeydown = (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key], { first, last, buckets, narrowed } = selection();
    if (!step) return;
    const from = event.shiftKey ? first : first + step, to = narrowed ? last + step : 1;
    if (!narrowed) setState({ range: "0-1" });
    else if (from >= 0 && from < to && to <= buckets) setState({ range: `${from}-${to}` }, true);
    event.preventDefault();
  };
  byId("clear-range").onclick = () => setState({ range: "" });

  return {
    show(graph, isWall) {
      if (graph) measure(graph, isWall);
      paint();
    },
  };
})();
