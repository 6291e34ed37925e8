/* Draws the timeline. A scene has the data, the rows, the time on show, and what is highlighted. */
/* global index, fitCanvas, themeColour, secondsText, tickStep, STATE_COLOURS, Role, Doing, DOINGS,
   pieceAt, sharesOf, framesOf, wakerOf, labelsOf, Kind */
/* exported paintLanes, LANE */
"use strict";

const LANE = { height: 20, names: 200, axis: 34, critical: "#7a12c9" };

const paintLanes = (() => {
  const INSET = 3, BAR = LANE.height - 2 * INSET, NARROWEST_LABEL = 48, MOST_ARROWS = 400;
  const HOLDERS = ["#f49542", "#4fc9c2", "#c79bf2", "#f2cf4a", "#f68ad9", "#8fb8de"];
  const pixelOf = (colour) => new Uint32Array(Uint8Array.of(...[1, 3, 5].map((at) => parseInt(colour.substr(at, 2), 16)), 255).buffer)[0];
  const PIXELS = [...DOINGS.map((name) => STATE_COLOURS[name]), ...HOLDERS].map(pixelOf);
  const picture = document.createElement("canvas");

  function textOf(data, lane, state) {
    if (lane.role === Role.host) return framesOf(data, state.path)[0].name;
    const waker = wakerOf(data, state), last = framesOf(data, state.path).pop();
    if (lane.role === Role.disk) return waker ? waker.name : last.name;
    if (state.doing !== Doing.blocked) return state.doing === Doing.running ? "" : last.name;
    return [...labelsOf(data, state), waker ? `← ${waker.name}` : ""].join(" ").trim();
  }

  /* A disk's or a host's lane is coloured by whose time it is. */
  function colourOf(data, lane, state) {
    if (lane.role < Role.disk) return state.doing;
    if (!state.colour) state.colour = DOINGS.length + Array.from(textOf(data, lane, state)).reduce((sum, letter) => (sum * 31 + letter.codePointAt(0)) % 9973, 0) % HOLDERS.length;
    return state.colour;
  }

  /* Each column of pixels is shared among the states in it, so that no zoom hides a state's share. */
  function paintLane({ data, from, to }, lane, pixels, width, top, labels) {
    const shares = new Float32Array(width * PIXELS.length), hatched = new Uint8Array(width), scale = width / (to - from);
    const add = (colour, left, right, share) => {
      for (let x = Math.floor(left); x < right; x++) shares[x * PIXELS.length + colour] += share * (Math.min(right, x + 1) - Math.max(left, x));
    };
    for (let i = pieceAt(lane, from); i < lane.codes.length && lane.edges[i] < to; i++) {
      const left = Math.max((lane.edges[i] - from) * scale, 0), right = Math.min((lane.edges[i + 1] - from) * scale, width);
      const code = lane.codes[i];
      if (code > 0) add(colourOf(data, lane, data.states[code]), left, right, 1);
      if (code > 0 && right - left >= NARROWEST_LABEL) labels.push({ text: textOf(data, lane, data.states[code]), left, right, top });
      if (code >= 0) continue;
      sharesOf(code).forEach((share, doing) => share && add(doing, left, right, share));
      if (right - left > 4) hatched.fill(1, Math.ceil(left), right);
    }
    for (let x = 0; x < width; x++) {
      for (let colour = 0, filled = 0, y = 0; colour < PIXELS.length && y < BAR; colour++) {
        filled += shares[x * PIXELS.length + colour];
        for (const end = Math.min(Math.round(filled * BAR), BAR); y < end; y++) {
          if (!hatched[x] || (x + y) % 5) pixels[(top + INSET + BAR - 1 - y) * width + x] = PIXELS[colour];
        }
      }
    }
  }

  function clipped(context, text, x, y, width) {
    let letters = Array.from(text).slice(0, Math.ceil(width / 3));
    if (context.measureText(text).width > width) {
      letters = [...letters.slice(0, Math.floor((letters.length * width) / context.measureText(letters.join("")).width) - 2), "…"];
    }
    context.fillText(letters.join(""), x, y, width);
  }

  function paintStates(context, scene, width, height) {
    const first = Math.floor(scene.scrolled / LANE.height), shown = scene.rows.slice(first, first + Math.ceil(height / LANE.height) + 1);
    if (!shown.length) return;
    const image = new ImageData(width, shown.length * LANE.height), pixels = new Uint32Array(image.data.buffer), labels = [];
    const top = LANE.axis + first * LANE.height - scene.scrolled;
    shown.forEach(({ lane }, i) => lane && paintLane(scene, lane, pixels, width, i * LANE.height, labels));
    Object.assign(picture, { width, height: image.height }).getContext("2d").putImageData(image, 0, 0);
    context.imageSmoothingEnabled = false;
    context.drawImage(picture, LANE.names, top);
    context.fillStyle = "#111";
    for (const label of labels) clipped(context, label.text, LANE.names + label.left + 4, top + label.top + 14, label.right - label.left - 8);
  }

  /* Pales all but these stretches. */
  function spotlight(context, stretches, { xOf, yOf, width, height }) {
    const lit = new Map();
    for (const { lane, from, to } of stretches) {
      const y = yOf(lane), left = Math.max(Math.floor(xOf(from)), 0), right = Math.min(Math.ceil(xOf(to)), width);
      if (!(y > -LANE.height && y < height) || left >= right) continue;
      if (!lit.has(y)) lit.set(y, new Uint8Array(width + 1));
      lit.get(y).fill(1, left, right);
    }
    const veil = new Path2D();
    veil.rect(0, 0, width, height);
    for (const [y, columns] of lit) {
      for (let left = columns.indexOf(1), right; left >= 0; left = columns.indexOf(1, right)) {
        right = columns.indexOf(0, left);
        veil.rect(left, y, right - left, LANE.height);
      }
    }
    Object.assign(context, { fillStyle: themeColour("--panel"), globalAlpha: 0.6 }).fill(veil, "evenodd");
    context.globalAlpha = 1;
  }

  function paintArrows(context, { data, chain }, { xOf, yOf, width }) {
    const drawn = new Set(), middle = LANE.height / 2;
    for (const { from, to, time, state } of chain.arrows) {
      const x = Math.round(xOf(time)) - 0.5, end = yOf(to) + middle, key = `${Math.round(x / 6)} ${to.id}`;
      if (x < LANE.names - 1 || x > width || Number.isNaN(end) || drawn.has(key) || drawn.size > MOST_ARROWS) continue;
      drawn.add(key);
      const waker = wakerOf(data, state), start = from ? yOf(from) + middle : NaN;
      const tail = Number.isNaN(start) ? end - LANE.height * 0.7 : start, back = tail < end ? -7 : 7;
      context.strokeStyle = context.fillStyle = waker && waker.kind === Kind.interrupt ? "#d6249f" : themeColour("--ink");
      context.setLineDash(state.isInferred ? [3, 3] : []);
      context.stroke(new Path2D(`M${x},${tail} V${end}`));
      context.fill(new Path2D(`M${x},${end} l-4,${back} h8 z M${x - 2},${tail - 2} h4 v4 h-4 z`));
    }
    context.setLineDash([]);
  }

  function paintNames(context, { rows, scrolled, wait }, height) {
    context.fillStyle = themeColour("--panel");
    context.fillRect(0, 0, LANE.names - 1, height);
    for (let i = Math.floor(scrolled / LANE.height), y; rows[i] && (y = LANE.axis + i * LANE.height - scrolled) < height; i++) {
      const { lane, title, indent } = rows[i], isChosen = wait && wait.lane === lane;
      context.font = `${!lane || isChosen ? "600 " : ""}11px system-ui, sans-serif`;
      context.fillStyle = themeColour(isChosen ? "--accent" : lane && lane.role === Role.waker ? "--soft" : "--ink");
      clipped(context, title, 6 + 12 * indent, y + 14, LANE.names - 12 - 12 * indent);
    }
    context.font = "11px system-ui, sans-serif";
  }

  function paintAxis(context, { from, to }, { xOf, width, height }) {
    const step = tickStep(to - from, (width - LANE.names) / 120), isOnShow = (start, end) => start <= to && end >= from;
    let free = LANE.names;
    const flag = (text, start, end) => {
      const left = Math.max(xOf(start), LANE.names), wide = Math.max(Math.min(xOf(end), width) - left, 1.5);
      context.fillRect(left, LANE.axis - 4, wide, 4);
      context.globalAlpha = end > start ? 0.18 : 0.7;
      context.fillRect(left, LANE.axis, wide, height);
      context.globalAlpha = 1;
      if (left < free) return;
      context.fillText(text, Math.min(left + 2, width - context.measureText(text).width), LANE.axis - 7);
      free = left + context.measureText(text).width + 10;
    };
    context.fillStyle = themeColour("--panel");
    context.fillRect(0, 0, width, LANE.axis);
    context.fillStyle = themeColour("--soft");
    for (let at = Math.ceil(from / step) * step; at < to; at += step) {
      context.fillRect(xOf(at), 0, 1, 15);
      context.fillText(secondsText(at), xOf(at) + 4, 12);
    }
    const flags = [
      ...index.gaps.map(([start, end]) => [`lost ${secondsText(start)} to ${secondsText(end)}`, start, end, "--warning"]),
      ...index.markers.map(([at, text]) => [`▸ ${Array.from(text).slice(0, 30).join("")}`, at, at, "--accent"]),
    ];
    let last = "";
    for (const [text, start, end, colour] of flags.filter((row) => isOnShow(row[1], row[2])).sort((a, b) => a[1] - b[1])) {
      const key = `${Math.round(xOf(start))} ${Math.round(xOf(end))}`;
      if (key === last) continue;
      last = key;
      context.fillStyle = themeColour(colour);
      flag(text, start, end);
    }
  }

  return (canvas, scene) => {
    const context = fitCanvas(canvas), width = canvas.clientWidth, height = canvas.clientHeight, { wait } = scene;
    const xOf = (time) => LANE.names + ((time - scene.from) / (scene.to - scene.from)) * (width - LANE.names);
    const yOf = (lane) => LANE.axis + scene.rowOf.get(lane) * LANE.height - scene.scrolled;
    const frame = { xOf, yOf, width, height };
    const boxOf = ({ lane, from, to }) => {
      const left = Math.max(xOf(from), 0);
      return [left, yOf(lane) + 1, Math.max(Math.min(xOf(to), width + 2) - left, 1), LANE.height - 2];
    };
    context.font = "11px system-ui, sans-serif";
    if (width <= LANE.names) return;
    paintStates(context, scene, width - LANE.names, height);
    const ofHost = wait ? scene.data.lanes.filter(({ role }) => role === Role.host).map((lane) => ({ ...wait, lane })) : [];
    if (wait || scene.legs) spotlight(context, [...(wait ? scene.chain.stretches : []), ...ofHost, ...(scene.legs || [])], frame);
    context.fillStyle = LANE.critical;
    for (const leg of (scene.legs || []).filter(({ from, to }) => from < scene.to && to > scene.from)) {
      const [x, y, wide, high] = boxOf(leg);
      context.fillRect(x, y + high - 3, wide, 4);
    }
    if (wait && wait.to > scene.from) {
      Object.assign(context, { strokeStyle: themeColour("--ink"), lineWidth: 1.5 }).strokeRect(...boxOf(wait));
      context.lineWidth = 1;
      paintArrows(context, scene, frame);
    }
    paintNames(context, scene, height);
    paintAxis(context, scene, frame);
  };
})();
