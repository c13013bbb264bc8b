// The edges and branch stacks that the selection keeps. As on the command line, a search matches a
// branch if it matches either endpoint, and a branch stack if it matches the source of any entry.

/** @import { Counts } from "./types.js" */
/** @import { Measure } from "./measure.js" */
/** @import { Branches } from "./data.js" */

/** @typedef {Counts & {edge: number, kind: string}} EdgeSum `edge` is the first edge in the sum */

const COUNT_KEYS = /** @type {const} */ (["entries", "judged", "mispredicted", "cycles"]);

/** @returns {Counts} */
export function noCounts() {
  return { entries: 0, judged: 0, mispredicted: 0, cycles: 0 };
}

/**
 * The branch tables that have this event, or null. A trace stores them with its instructions.
 * @param {Pick<Measure, "job" | "event">} measure
 */
export function branchesOf({ job, event }) {
  const branches = event.isExact ? job.traced?.branches : job.branches;
  return branches?.rows.event.some((id) => event.ids.includes(id)) ? branches : null;
}

/**
 * By endpoint: whether the search matches it. Without a search, all match.
 * @param {Measure} measure
 * @param {Branches} branches
 */
export function matchingEndpoints({ filter: { matches } }, { endpoints }) {
  return endpoints.map(
    ({ fn, inlined }) => !matches || [fn, ...inlined].some((one) => matches[one]),
  );
}

/**
 * Calls `visit` with the entries of each stack that the selection keeps, ignoring the search.
 * @param {Measure} measure
 * @param {Branches} branches
 * @param {(first: number, end: number, samples: number) => void} visit
 */
export function eachStack({ job, event, filter }, { contexts, stacks }, visit) {
  const isKept = contexts.map(filter.keeps);
  const [start, end] = filter.window ?? [-Infinity, Infinity];
  for (let at = 0, first = 0; at < stacks.time.length; first += stacks.length[at++]) {
    const time = (stacks.time[at] - 1) * job.timeline.tick;
    const isOwn = isKept[stacks.context[at]] && event.ids.includes(stacks.event[at]);
    if (isOwn && time >= start && time < end) {
      visit(first, first + stacks.length[at], stacks.samples[at]);
    }
  }
}

/**
 * The counts of each edge. A long trace has no log of branches, so a time window is estimated: each
 * edge is scaled by the share of its source function's cost that lies in the window.
 * @param {Measure} measure
 * @param {Branches} branches
 */
export function weighEdges(measure, branches) {
  const { edges, endpoints, rows, entries } = branches;
  const { event, filter } = measure;
  const [taken, judged, mispredicted, cycles] = COUNT_KEYS.map(
    () => new Float64Array(edges.from.length),
  );
  const sums = { entries: taken, judged, mispredicted, cycles };
  if (filter.window && entries.edge.length) {
    eachStack(measure, branches, (first, end, samples) => {
      for (let entry = first; entry < end; entry++) {
        const edge = entries.edge[entry] - 1;
        if (edge < 0) continue;
        taken[edge] += samples;
        judged[edge] += samples * entries.judged[entry];
        mispredicted[edge] += samples * entries.mispredicted[entry];
        cycles[edge] += samples * entries.cycles[entry];
      }
    });
    return sums;
  }

  const isKept = branches.contexts.map(filter.keeps);
  const unsearched = measure.withFilter({ matches: null });
  const shares =
    filter.window && unsearched.sharesOf(unsearched.withFilter({ window: null }), "value");
  rows.edge.forEach((edge, row) => {
    if (!isKept[rows.context[row]] || !event.ids.includes(rows.event[row])) return;
    taken[edge] += rows.entries[row] * (shares ? shares[endpoints[edges.from[edge]].fn] : 1);
    judged[edge] += rows.judged[row];
    mispredicted[edge] += rows.mispredicted[row];
    cycles[edge] += rows.cycles[row];
  });
  return sums;
}

/**
 * @param {Branches} branches
 * @param {number} a an edge
 * @param {number} b another
 * @param {boolean} isByAddress
 */
function areOneEdge({ edges, endpoints }, a, b, isByAddress) {
  const { from, to, fromHigh, fromLow, toHigh, toLow } = edges;
  if (
    endpoints[from[a]].fn !== endpoints[from[b]].fn ||
    endpoints[to[a]].fn !== endpoints[to[b]].fn
  )
    return false;
  return !isByAddress || [fromLow, toLow, fromHigh, toHigh].every((half) => half[a] === half[b]);
}

/**
 * The edges as profile/analysis/edges.c sums them, the most taken first.
 * @param {Measure} measure
 * @param {Branches} branches
 * @param {string[]} names of functions
 * @param {boolean} isByAddress
 */
export function findEdges(measure, branches, names, isByAddress) {
  const { edges, endpoints } = branches;
  const sums = weighEdges(measure, branches);
  const isMatch = matchingEndpoints(measure, branches);
  /** @type {EdgeSum[]} */
  const edgeSums = [];
  let total = 0;
  sums.entries.forEach((entries, edge) => {
    if (!entries || !(isMatch[edges.from[edge]] || isMatch[edges.to[edge]])) return;
    total += entries;
    if (isByAddress && !edges.hasAddresses[edge]) return;
    let sum = edgeSums.at(-1);
    if (!sum || !areOneEdge(branches, sum.edge, edge, isByAddress)) {
      edgeSums.push((sum = { entries: 0, judged: 0, mispredicted: 0, cycles: 0, edge, kind: "" }));
    }
    for (const key of COUNT_KEYS) sum[key] += sums[key][edge];
    const kind = measure.job.texts[edges.kind[edge]];
    if (kind) sum.kind = !sum.kind || sum.kind === kind ? kind : "mixed";
  });

  const halves = isByAddress ? [edges.fromHigh, edges.fromLow, edges.toHigh, edges.toLow] : [];
  /** @type {(a: number, b: number) => number} */
  const compareEdges = (a, b) => {
    const half = halves.find((half) => half[a] !== half[b]);
    if (half) return half[a] - half[b];
    const side =
      endpoints[edges.from[a]].fn !== endpoints[edges.from[b]].fn ? edges.from : edges.to;
    return names[endpoints[side[a]].fn] < names[endpoints[side[b]].fn] ? -1 : 1;
  };
  edgeSums.sort((a, b) => b.entries - a.entries || compareEdges(a.edge, b.edge));
  const isLogWhole = branches.stride === 1 && branches.stacks.time.length > 0;
  return { total, isEstimate: measure.filter.window !== null && !isLogWhole, edges: edgeSums };
}
