// The edges and the branch stacks that the selection keeps. As on the command line, a search takes
// a branch for a stack of its two ends, and a branch stack for one of its entries' sources.
import { address } from "./format.js";

/** @import { Counts } from "./facts.js" */
/** @import { Measure } from "./measure.js" */
/** @import { Branches } from "./model.js" */

/** @typedef {Counts & {way: number, kind: string}} Edge `way` is the first of its ways */

const EDGES_KEPT = 300;
const COUNT_KEYS = /** @type {const} */ (["entries", "judged", "mispredicted", "cycles"]);

/** @returns {Counts} */
export function noCounts() {
  return { entries: 0, judged: 0, mispredicted: 0, cycles: 0 };
}

/**
 * A trace's are with its instructions.
 * @param {Pick<Measure, "job" | "event">} measure
 */
export function branchesOf({ job, event }) {
  const branches = event.isExact ? job.traced?.branches : job.branches;
  return branches?.rows.event.some((id) => event.ids.includes(id)) ? branches : null;
}

/**
 * By end: whether the search, if there is one, matches it.
 * @param {Measure} measure
 * @param {Branches} branches
 */
export function matchingEnds({ filter: { matches } }, { ends }) {
  return ends.map(({ fn, inlined }) => !matches || [fn, ...inlined].some((one) => matches[one]));
}

/**
 * Calls `visit` with the entries of each stack that is in the selection, but for its search.
 * @param {Measure} measure
 * @param {Branches} branches
 * @param {(first: number, end: number, samples: number) => void} visit
 */
export function eachStack({ job, event, filter }, { contexts, stacks }, visit) {
  const isKept = contexts.map(filter.keeps);
  const [start, end] = filter.window ?? [-Infinity, Infinity];
  for (let at = 0, first = 0; at < stacks.time.length; first += stacks.length[at++]) {
    const time = (stacks.time[at] - 1) * job.moments.tick;
    const isOwn = isKept[stacks.context[at]] && event.ids.includes(stacks.event[at]);
    if (isOwn && time >= start && time < end) {
      visit(first, first + stacks.length[at], stacks.samples[at]);
    }
  }
}

/**
 * Each count by way. A long trace has no log, so there a window leaves each edge the share that it
 * leaves of the function that the edge is from.
 * @param {Measure} measure
 * @param {Branches} branches
 */
function weighWays(measure, branches) {
  const { ways, ends, rows, entries } = branches;
  const { event, filter } = measure;
  const [taken, judged, mispredicted, cycles] = COUNT_KEYS.map(
    () => new Float64Array(ways.from.length),
  );
  const sums = { entries: taken, judged, mispredicted, cycles };
  if (filter.window && entries.way.length) {
    eachStack(measure, branches, (first, end, samples) => {
      for (let entry = first; entry < end; entry++) {
        const way = entries.way[entry] - 1;
        if (way < 0) continue;
        taken[way] += samples;
        judged[way] += samples * entries.judged[entry];
        mispredicted[way] += samples * entries.mispredicted[entry];
        cycles[way] += samples * entries.cycles[entry];
      }
    });
    return sums;
  }

  const isKept = branches.contexts.map(filter.keeps);
  const unsearched = measure.but({ matches: null });
  const shares = filter.window && unsearched.sharesOf(unsearched.but({ window: null }), "value");
  rows.way.forEach((way, row) => {
    if (!isKept[rows.context[row]] || !event.ids.includes(rows.event[row])) return;
    taken[way] += rows.entries[row] * (shares ? shares[ends[ways.from[way]].fn] : 1);
    judged[way] += rows.judged[row];
    mispredicted[way] += rows.mispredicted[row];
    cycles[way] += rows.cycles[row];
  });
  return sums;
}

/**
 * @param {Branches} branches
 * @param {number} a a way
 * @param {number} b another
 * @param {boolean} isByAddress
 */
function areOneEdge({ ways, ends }, a, b, isByAddress) {
  const { from, to, fromHigh, fromLow, toHigh, toLow } = ways;
  if (ends[from[a]].fn !== ends[from[b]].fn || ends[to[a]].fn !== ends[to[b]].fn) return false;
  return !isByAddress || [fromLow, toLow, fromHigh, toHigh].every((half) => half[a] === half[b]);
}

/**
 * The most taken edges, as profile/analysis/edges.c sums them.
 * @param {Measure} measure
 * @param {Branches} branches
 * @param {string[]} names of functions
 * @param {boolean} isByAddress
 */
export function findEdges(measure, branches, names, isByAddress) {
  const { ways, ends } = branches;
  const sums = weighWays(measure, branches);
  const isMatch = matchingEnds(measure, branches);
  /** @type {Edge[]} */
  const edges = [];
  let total = 0;
  sums.entries.forEach((entries, way) => {
    if (!entries || !(isMatch[ways.from[way]] || isMatch[ways.to[way]])) return;
    total += entries;
    if (isByAddress && !ways.hasAddresses[way]) return;
    let edge = edges.at(-1);
    if (!edge || !areOneEdge(branches, edge.way, way, isByAddress)) {
      edges.push((edge = { entries: 0, judged: 0, mispredicted: 0, cycles: 0, way, kind: "" }));
    }
    for (const key of COUNT_KEYS) edge[key] += sums[key][way];
    const kind = measure.job.texts[ways.kind[way]];
    if (kind) edge.kind = !edge.kind || edge.kind === kind ? kind : "mixed";
  });

  const counts = Float64Array.from(edges.map(({ entries }) => entries)).sort();
  const least = counts.at(-EDGES_KEPT) ?? 0;
  const halves = isByAddress ? [ways.fromHigh, ways.fromLow, ways.toHigh, ways.toLow] : [];
  /** @type {(a: number, b: number) => number} */
  const compareWays = (a, b) => {
    const half = halves.find((half) => half[a] !== half[b]);
    if (half) return half[a] - half[b];
    const side = ends[ways.from[a]].fn !== ends[ways.from[b]].fn ? ways.from : ways.to;
    return names[ends[side[a]].fn] < names[ends[side[b]].fn] ? -1 : 1;
  };
  const kept = edges
    .filter(({ entries }) => entries >= least)
    .sort((a, b) => b.entries - a.entries || compareWays(a.way, b.way))
    .slice(0, EDGES_KEPT);
  const isLogWhole = branches.stride === 1 && branches.stacks.time.length > 0;
  return {
    total,
    count: edges.length,
    isEstimate: measure.filter.window !== null && !isLogWhole,
    edges: kept.map(({ way, ...edge }) => ({
      ...edge,
      from: { fn: ends[ways.from[way]].fn, at: address(ways.fromHigh[way], ways.fromLow[way]) },
      to: { fn: ends[ways.to[way]].fn, at: address(ways.toHigh[way], ways.toLow[way]) },
    })),
  };
}
