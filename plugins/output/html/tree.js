/* Builds the tree that is drawn: frames hidden or folded, hops named, perhaps inverted. */
/* global Kind */
/* exported shapeTree, pathOf */
"use strict";

/* Nodes are numbers, a parent's is less than its children's, and the root is 0. */
class Tree {
  constructor(frames) {
    Object.assign(this, { frames, parent: [0], frame: [0], self: [0], base: [0], known: new Map() });
  }

  child(parent, frame) {
    const key = parent * this.frames.length + frame;
    let node = this.known.get(key);
    if (node === undefined) {
      this.known.set(key, (node = this.parent.length));
      this.parent.push(parent);
      this.frame.push(frame);
      this.self.push(0);
      this.base.push(0);
    }
    return node;
  }

  /* In a comparison a stack is as wide as its larger value, so that what has vanished shows. */
  layOut() {
    const count = this.parent.length, { parent, frames } = this;
    const own = Float64Array.from(this.self, (value, node) => Math.max(value, this.base[node]));
    this.total = Float64Array.from(this.self);
    this.totalBase = Float64Array.from(this.base);
    this.extent = own.slice();
    for (let node = count - 1; node > 0; node--) {
      for (const sums of [this.total, this.totalBase, this.extent]) sums[parent[node]] += sums[node];
    }
    this.children = new Array(count);
    for (let node = 1; node < count; node++) {
      (this.children[parent[node]] || (this.children[parent[node]] = [])).push(node);
    }
    const name = (node) => frames[this.frame[node]].label || frames[this.frame[node]].name;
    this.left = new Float64Array(count);
    this.depth = new Uint32Array(count);
    for (let node = 0; node < count; node++) {
      let left = this.left[node] + own[node];
      for (const child of (this.children[node] || []).sort((a, b) => (name(a) < name(b) ? -1 : 1))) {
        this.left[child] = left;
        this.depth[child] = this.depth[node] + 1;
        left += this.extent[child];
      }
    }
    return this;
  }
}

/* The nodes from below the root down to this one. */
function pathOf(tree, node) {
  const path = [];
  for (; node; node = tree.parent[node]) path.push(node);
  return path.reverse();
}

function inverted(tree) {
  const result = new Tree(tree.frames);
  for (let leaf = 1; leaf < tree.parent.length; leaf++) {
    if (!tree.self[leaf] && !tree.base[leaf]) continue;
    let at = 0;
    for (let node = leaf; node; node = tree.parent[node]) at = result.child(at, tree.frame[node]);
    result.self[at] += tree.self[leaf];
    result.base[at] += tree.base[leaf];
  }
  return result;
}

/* After a graph's own frames come, for each: the hop to it, it as a bare waker, and one for none. */
function allFrames({ frames }) {
  return [
    ...frames,
    ...frames.map(({ name }) => ({ name: "--", label: `← ${name}`, kind: Kind.hop, colour: "#b4b4b4" })),
    ...frames.map((frame) => ({ ...frame, label: `← ${frame.name}` })),
    { name: "[hidden]", kind: Kind.note, colour: "#ddd6c9" },
  ];
}

function shapeTree(graph, self, { hidden, foldKernel, foldUser, invert, keyNames }) {
  const tree = new Tree(graph.allFrames || (graph.allFrames = allFrames(graph)));
  const count = graph.parent.length, own = graph.frames.length, base = graph.base || [];
  /* A system call's function has a prefix for its architecture. */
  const isKey = (name) => keyNames.some((key) => name === key || (key.startsWith("sys_") && /^__(?!do_|se_)\w+?_sys_/.test(name) && name.endsWith(key.slice(3))));
  const dropped = graph.frames.map(({ name, kind }) =>
    hidden.has(name) || (((foldKernel && kind === Kind.kernel) || (foldUser && kind === Kind.user)) && !isKey(name)));
  const used = new Uint8Array(count), placed = new Uint32Array(count), openHop = new Uint32Array(count);
  for (let node = count - 1; node > 0; node--) {
    if (used[node] || self[node] || base[node]) used[node] = used[graph.parent[node]] = 1;
  }
  const extend = (at, node) => (dropped[graph.frame[node]] ? at : tree.child(at, graph.frame[node]));

  /* A waker's name comes last in its hop, so the hop is placed only once that is known. */
  const placeHop = (last) => {
    const hop = openHop[last], waker = graph.frame[last], between = [];
    for (let node = graph.parent[last]; node > hop; node = graph.parent[node]) between.push(node);
    const isFolded = (node) => dropped[graph.frame[node]] || (foldKernel && foldUser && graph.frames[graph.frame[node]].kind <= Kind.user);
    const shown = between.filter((node) => !isFolded(node)).reverse();
    let at = placed[graph.parent[hop]];
    if (last === hop) return extend(at, last);
    if (foldKernel && !shown.length) return dropped[waker] ? at : tree.child(at, 2 * own + waker);
    if (!dropped[graph.frame[hop]]) at = tree.child(at, own + waker);
    return extend(shown.reduce(extend, at), last);
  };

  for (let node = 1; node < count; node++) {
    if (!used[node]) continue;
    const parent = graph.parent[node], kind = graph.frames[graph.frame[node]].kind;
    const hasValue = self[node] || base[node];
    if (kind === Kind.hop && openHop[parent]) placed[parent] = placeHop(parent);
    openHop[node] = kind === Kind.hop ? node : openHop[parent];
    const endsHop = kind === Kind.thread || kind === Kind.interrupt;
    if (!openHop[node]) placed[node] = extend(placed[parent], node);
    else if (endsHop || hasValue) placed[node] = placeHop(node);
    if (endsHop) openHop[node] = 0;
    if (!hasValue) continue;
    const at = placed[node] || tree.child(0, 3 * own);
    tree.self[at] += self[node];
    tree.base[at] += base[node] || 0;
  }
  return Object.assign((invert ? inverted(tree) : tree).layOut(), { unit: graph.unit, compared: !!graph.base });
}
