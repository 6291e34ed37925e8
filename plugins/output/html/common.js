/* What the viewer's parts share: the page's index, its state, and small helpers. */
/* exported index, state, setState, byId, make, Kind, durationText, valueText, percentText,
   fitCanvas, themeColour, compileSearch */
"use strict";

const byId = (id) => document.getElementById(id);
const index = JSON.parse(byId("index").textContent);
const Kind = { kernel: 0, user: 1, thread: 2, interrupt: 3, hop: 4, note: 5 };

/* It lives in the address's fragment. Every value is text, and a missing one is "". */
const state = new Proxy({}, {
  get: (_, key) => new URLSearchParams(location.hash.slice(1)).get(key) || "",
});

/* Typing and dragging replace the history's entry instead of adding one. */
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

/* Case matters only if the text has a capital. */
function compileSearch(text) {
  try {
    return { pattern: text ? new RegExp(text, /[A-Z]/.test(text) ? "" : "i") : null };
  } catch (error) {
    return { error: error.message };
  }
}
