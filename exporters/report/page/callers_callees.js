// A function's callers, callees and heaviest chains, and the calls between objects.
import { Box } from "./boxes.js";
import { memoizeLast } from "./memoize.js";
import { ROOT } from "./data.js";

/** @import { Measure } from "./measure.js" */
/** @import { Job } from "./data.js" */

const HEAVIEST_CHAINS = 5;

/**
 * The function's nodes, in order.
 * @param {Job} job
 * @param {number} fn
 */
function nodesOf({ tree }, fn) {
  const nodes = [];
  for (let node = ROOT + 1; node < tree.count; node++) if (tree.fn[node] === fn) nodes.push(node);
  return nodes;
}

/**
 * Sums nodes by a key, counting each stack only once in a key's total.
 * @template Key
 * @param {Measure} measure
 * @param {Measure | null} calls
 * @param {Iterable<number>} nodes in order
 * @param {(node: number) => Key} keyOf
 * @returns the heaviest first, each with one of its nodes
 */
function aggregate({ value: weights, job: { tree } }, calls, nodes, keyOf) {
  /** @type {Map<Key, {key: Key, node: number, self: number, total: number, calls: number}>} */
  const sums = new Map();
  for (const node of nodes) {
    const total = weights.total(node);
    const entered = calls?.value.self(node) ?? 0;
    if (!total && !entered) continue;
    const key = keyOf(node);
    let sum = sums.get(key);
    if (!sum) sums.set(key, (sum = { key, node, self: 0, total, calls: 0 }));
    if (node >= tree.end[sum.node]) {
      sum.node = node;
      sum.total += total;
    }
    sum.self += weights.self(node);
    sum.calls += entered;
  }
  return [...sums.values()].sort((a, b) => b.total - a.total);
}

/**
 * @param {Measure} measure
 * @param {Measure | null} calls
 * @param {number[]} nodes of the function
 */
function findCallersAndCallees(measure, calls, nodes) {
  const { parent, end, fn } = measure.job.tree;
  const called = nodes.filter((node) => parent[node] !== ROOT);
  const children = [];
  for (const node of nodes) {
    for (let child = node + 1; child < end[node]; child = end[child]) children.push(child);
  }
  return {
    callers: aggregate(measure, calls, called, (node) => fn[parent[node]]),
    callees: aggregate(measure, calls, Uint32Array.from(children).sort(), (node) => fn[node]),
  };
}

/**
 * Skips any subtree that is lighter than the chains found so far, so it visits few nodes.
 * @param {Measure} measure
 * @param {number[]} nodes of the function
 */
function findHeaviestChains(measure, nodes) {
  const { firstRow, end } = measure.job.tree;
  const through = new Uint8Array(measure.job.rows.node.length);
  let coveredUpTo = ROOT;
  for (const node of nodes) {
    if (node >= coveredUpTo) through.fill(1, firstRow[node], firstRow[(coveredUpTo = end[node])]);
  }
  /** @type {{box: Box, value: number}[]} */
  let chains = [];
  const waiting = [Box.root([measure.narrowed(through)], false)];
  for (let box = waiting.pop(); box; box = waiting.pop()) {
    const least = chains[HEAVIEST_CHAINS - 1]?.value ?? 0;
    if (box.values[0] <= least) continue;
    const value = box.own(0);
    if (value > least) {
      chains = [...chains, { box, value }].sort((a, b) => b.value - a.value);
      chains.splice(HEAVIEST_CHAINS);
    }
    for (const child of [...box.children()].sort((a, b) => a.values[0] - b.values[0])) {
      waiting.push(child);
    }
  }
  return chains.map(({ box, value }) => ({ path: box.path(), value }));
}

export const describeFunction = memoizeLast(
  /**
   * @param {Measure} measure
   * @param {Measure | null} calls
   * @param {number} fn
   */
  (measure, calls, fn) => {
    const nodes = nodesOf(measure.job, fn);
    return {
      ...findCallersAndCallees(measure, calls, nodes),
      samples: measure.showsSamples ? measure.costOf(fn, nodes, "samples") : null,
      chains: findHeaviestChains(measure, nodes),
    };
  },
);

/**
 * The calls that lead from one object to another, named by the functions that are not inlined.
 * @param {Measure} measure
 * @param {Measure | null} calls
 */
export function findCrossObjectCalls(measure, calls) {
  const { frames, tree } = measure.job;
  /** @param {number} node */
  const objectOf = (node) => frames.object[tree.frame[node]];
  /** @param {number} node */
  const callerOf = (node) => {
    let caller = tree.parent[node];
    while (tree.parent[caller] !== ROOT && frames.isInlined[tree.frame[caller]]) {
      caller = tree.parent[caller];
    }
    return caller;
  };
  const entries = [];
  for (let node = ROOT + 1; node < tree.count; node++) {
    const from = objectOf(tree.parent[node]);
    const to = objectOf(node);
    if (from !== to && from && to && tree.parent[node] !== ROOT) entries.push(node);
  }
  /** @param {number} node */
  const objectsOf = (node) => `${objectOf(tree.parent[node])},${objectOf(node)}`;
  /** @param {number} node */
  const endsOf = (node) => `${objectsOf(node)},${tree.fn[callerOf(node)]},${tree.fn[node]}`;
  /** @param {ReturnType<typeof aggregate>[number]} sum */
  const describe = ({ node, total, calls }) => ({
    from: objectOf(tree.parent[node]),
    to: objectOf(node),
    caller: tree.fn[callerOf(node)],
    callee: tree.fn[node],
    total,
    calls,
  });
  return {
    byObject: aggregate(measure, calls, entries, objectsOf).map(describe),
    byFunction: aggregate(measure, calls, entries, endsOf).map(describe),
  };
}
