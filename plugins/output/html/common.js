/* What the viewer's parts share: the page's index, its state, and small helpers. */
/* exported index, state, setState, byId, make, Kind, durationText, valueText, percentText,
   secondsText, fitCanvas, themeColour, compileSearch, unpack, legendOf, tickStep, STATE_COLOURS */
"use strict";

const byId = (id) => document.getElementById(id);
const index = JSON.parse(byId("index").textContent);
const Kind = { kernel: 0, user: 1, thread: 2, interrupt: 3, hop: 4, note: 5, label: 6 };
const STATE_COLOURS = { running: "#f49542", runnable: "#8fcb5a", blocked: "#7f93ee", unknown: "#c9c2b4", steal: "#e0413b" };

/* It lives in the address's fragment. Every value is text, and a missing one is "". */
const state = new Proxy({}, {
  get: (_, key) => new URLSearchParams(location.hash.slice(1)).get(key) || "",
});

/* A change that only goes on with the last one replaces the history's entry, and adds none. */
function setState(changes, replace) {
  const values = new URLSearchParams(location.hash.slice(1));
  for (const [key, value] of Object.entries(changes)) {
    if (value === "" || value === false) values.delete(key);
    else values.set(key, value === true ? "1" : value);
  }
  location[replace ? "replace" : "assign"](`#${values}`);
}

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function durationText(ns) {
  const [size, unit] = [[1e9, "s"], [1e6, "ms"], [1e3, "µs"]].find(([s]) => ns >= s) || [1, "ns"];
  const value = ns / size;
  return `${value.toFixed(size === 1 || value >= 100 ? 0 : value >= 10 ? 1 : 2)} ${unit}`;
}

function valueText(value, unit) {
  const size = { ns: 1, us: 1e3, ms: 1e6 }[unit];
  return typeof size === "number"
    ? durationText(value * size)
    : `${value.toLocaleString("en", { maximumFractionDigits: 6 })} ${unit}`;
}

const secondsText = (ns) => `${(ns / 1e9).toFixed(9).replace(/\.?0+$/, "")} s`;

/* The round distance at which an axis gets at most this many ticks. */
function tickStep(length, ticks) {
  const rough = Math.max(length / ticks, 1), power = 10 ** Math.floor(Math.log10(rough));
  return power * [1, 2, 5, 10].find((factor) => power * factor >= rough);
}

const legendOf = (colours) => Object.entries(colours).map(([name, colour]) =>
  make("span", {}, make("i", { style: `background: ${colour}` }), name));

/* The JSON in an element that html_write_packed() wrote. */
function unpack(element) {
  const packed = atob(element.textContent), bytes = new Uint8Array(packed.length);
  for (let i = 0; i < packed.length; i++) bytes[i] = packed.charCodeAt(i);
  return new Response(new Blob([bytes]).stream().pipeThrough(new window.DecompressionStream("deflate"))).json();
}

const percentText = (part, whole) => `${(whole ? (100 * part) / whole : 0).toFixed(2)}%`;

/* Clears it, and gives a context that counts in CSS pixels. */
function fitCanvas(canvas) {
  const ratio = window.devicePixelRatio || 1;
  const width = Math.round(canvas.clientWidth * ratio), height = Math.round(canvas.clientHeight * ratio);
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const context = canvas.getContext("2d");
  context.setTransform(ratio, 0, 0, ratio, 0, 0);
  context.clearRect(0, 0, canvas.clientWidth, canvas.clientHeight);
  return context;
}

const themeColour = (name) => getComputedStyle(document.documentElement).getPropertyValue(name);

/*
 * Text that one of the names holds, or that looks like a label, means itself. Any other is a regular
 * expression. Case matters only if the text has a capital.
 */
function compileSearch(text, names) {
  if (!text) return {};
  const flags = /[A-Z]/.test(text) ? "" : "i";
  const literal = new RegExp(text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), flags);
  if (/^\[[^\]]*\]?$/.test(text) || names.some((name) => literal.test(name))) return { pattern: literal };
  try {
    return { pattern: new RegExp(text, flags) };
  } catch (error) {
    return { error: `Invalid regular expression: ${error.message.replace(/^.*: /, "")}` };
  }
}
