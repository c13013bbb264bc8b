// What profile/chains.c finds, of the chains that the selection keeps.
import { eachStack, matchingEnds, noCounts } from "./branches.js";
import { countThrough, mergeForest } from "./forest.js";
import { rememberingLast } from "./memory.js";
import { ROOT } from "./model.js";

/** @import { Chains, Counts, Group } from "./facts.js" */
/** @import { Forest, Merged } from "./forest.js" */
/** @import { Measure } from "./measure.js" */
/** @import { Branches } from "./model.js" */

/**
 * Chains before they are grouped. The forest's keys are places in `sources`.
 * @typedef {object} Harvest
 * @property {Forest} forest
 * @property {{fn: number, category: number, counts: Counts}[]} sources
 * @property {Map<number, number>} costs how many chains have each
 * @property {number} emptyStacks
 */

// As in chains.c.
const GROUPS_KEPT = 200;
const CHAINS_KEPT = 40;
const PAIRED_GROUPS = 12;
const CURVE_POINTS = 101;

/**
 * The samples of one stack share their mean period. One that has no samples counts once.
 * @param {Measure} measure
 * @returns {Harvest}
 */
function harvestCallStacks({ job: { tree, frames, rows }, value, samples }) {
  const [count, cost] = [new Float64Array(tree.count), new Float64Array(tree.count)];
  for (let row = 0; row < rows.node.length; row++) {
    count[rows.node[row]] += samples.ofRow[row];
    cost[rows.node[row]] += value.ofRow[row];
  }
  /** @type {Harvest["sources"]} */
  const sources = [];
  const sourceOf = Int32Array.from(frames.own, (own, frame) => (frames.isMark[frame] ? -1 : own));
  frames.own.forEach((own, frame) => {
    sources[own] ??= { fn: frames.fn[frame], category: frames.category[frame], counts: noCounts() };
  });

  const forest = mergeForest({ end: tree.end, key: tree.frame, count, cost }, sourceOf);
  const costs = new Map();
  forest.count[ROOT] = forest.cost[ROOT] = 0;
  for (let node = ROOT + 1; node < forest.end.length; node++) {
    if (!forest.count[node] && !forest.cost[node]) continue;
    const mean = forest.cost[node] / (forest.count[node] ||= 1);
    costs.set(mean, (costs.get(mean) ?? 0) + forest.count[node]);
  }
  const through = countThrough(forest);
  const [entries, cycles] = [new Float64Array(sources.length), new Float64Array(sources.length)];
  for (let node = ROOT + 1; node < forest.end.length; node++) {
    entries[forest.key[node]] += through[node];
    cycles[forest.key[node]] += forest.cost[node];
  }
  sources.forEach(({ counts }, own) => {
    [counts.entries, counts.cycles] = [entries[own], cycles[own]];
  });
  return { forest, sources, costs, emptyStacks: 0 };
}

/**
 * Each chain is a path of its own from the root.
 * @param {Measure} measure
 * @param {Branches} branches
 * @returns {Harvest}
 */
function harvestBranchStacks(measure, branches) {
  const { source, judged, mispredicted, cycles } = branches.entries;
  const isMatch = matchingEnds(measure, branches);
  const sources = branches.ends.map(({ fn, category }) => ({ fn, category, counts: noCounts() }));
  const room = source.length + 1;
  const [end, key] = [new Uint32Array(room), new Uint32Array(room)];
  const [count, cost] = [new Float64Array(room), new Float64Array(room)];
  const costs = new Map();
  let [size, emptyStacks] = [ROOT + 1, 0];

  eachStack(measure, branches, (first, last, samples) => {
    if (first === last) emptyStacks += samples;
    let isWanted = false;
    for (let entry = first; entry < last && !isWanted; entry++) {
      isWanted = source[entry] > 0 && isMatch[source[entry] - 1];
    }
    if (!isWanted) return;
    const oldest = size;
    let sum = 0;
    for (let entry = last - 1; entry >= first; entry--) {
      if (!source[entry]) continue;
      const { counts } = sources[(key[size++] = source[entry] - 1)];
      counts.entries += samples;
      counts.judged += samples * judged[entry];
      counts.mispredicted += samples * mispredicted[entry];
      counts.cycles += samples * cycles[entry];
      sum += cycles[entry];
    }
    end.fill(size, oldest, size);
    [count[size - 1], cost[size - 1]] = [samples, samples * sum];
    costs.set(sum, (costs.get(sum) ?? 0) + samples);
  });
  end[ROOT] = size;
  return { forest: { end: end.subarray(0, size), key, count, cost }, sources, costs, emptyStacks };
}

const harvestOf = rememberingLast((/** @type {Measure} */ measure) => {
  const branches = measure.event.hasBranchStacks && measure.job.branches;
  return branches ? harvestBranchStacks(measure, branches) : harvestCallStacks(measure);
});

/**
 * @param {Counts} sum
 * @param {Counts} more
 */
function addCounts(sum, { entries, judged, mispredicted, cycles }) {
  sum.entries += entries;
  sum.judged += judged;
  sum.mispredicted += mispredicted;
  sum.cycles += cycles;
}

/**
 * The groups, heaviest first, and the place among them of each source.
 * @param {Harvest["sources"]} sources
 * @param {string[]} texts of the job
 * @param {string[] | null} names of functions, if those are the groups
 */
function rankGroups(sources, texts, names) {
  const [total, application] = [noCounts(), noCounts()];
  /** @type {Map<string, Group & {sources: number[]}>} */
  const byName = new Map();
  sources.forEach((source, id) => {
    if (!source.counts.entries) return;
    const category = texts[source.category];
    const name = names ? names[source.fn] : category;
    let group = byName.get(name);
    if (!group) {
      group = Object.assign(noCounts(), { name, category, containing: 0, ending: 0, sources: [] });
      byName.set(name, group);
    }
    if (group.category !== category) group.category = null;
    group.sources.push(id);
    addCounts(group, source.counts);
    addCounts(total, source.counts);
    if (category.startsWith("application")) addCounts(application, source.counts);
  });
  const groups = [...byName.values()].sort(
    (a, b) => b.cycles - a.cycles || b.entries - a.entries || (a.name < b.name ? -1 : 1),
  );
  const ranks = new Int32Array(sources.length);
  groups.forEach((group, rank) => group.sources.forEach((id) => (ranks[id] = rank)));
  return { groups, ranks, total, application };
}

/**
 * Fills in the groups' `containing` and `ending`, and returns the pairs. A node that brings its
 * group nearer to an earlier one than it has been on the path does so for all chains through it.
 * @param {Merged} forest of groups
 * @param {Float64Array} through
 * @param {Group[]} groups
 */
function countPresence({ end, parent, key, count }, through, groups) {
  const paired = Math.min(groups.length, PAIRED_GROUPS);
  const [chains, distances] = [new Float64Array(paired ** 2), new Float64Array(paired ** 2)];
  const depth = new Uint32Array(end.length);
  let levels = 1;
  for (let node = ROOT + 1; node < end.length; node++) {
    depth[node] = depth[parent[node]] + 1;
    levels = Math.max(levels, depth[node] + 1);
  }
  const containing = new Float64Array(groups.length);
  const ending = new Float64Array(groups.length);
  const lastSeen = new Uint32Array(groups.length); // its depth on the path, or 0
  const seenBefore = new Uint32Array(levels); // by depth: what that was for the group there
  const least = new Uint32Array(levels * paired); // by depth, from each earlier group; 0 for none

  for (let node = ROOT + 1; node < end.length; node++) {
    for (let left = node - 1; left !== parent[node]; left = parent[left]) {
      lastSeen[key[left]] = seenBefore[depth[left]];
    }
    const later = key[node];
    const here = depth[node];
    const before = (seenBefore[here] = lastSeen[later]);
    if (!before) containing[later] += through[node];
    ending[later] += count[node];
    for (let earlier = 0; later < paired && earlier < paired; earlier++) {
      const known = least[before * paired + earlier];
      const distance = lastSeen[earlier] && here - lastSeen[earlier];
      const isNearer = distance && (!known || distance < known);
      least[here * paired + earlier] = isNearer ? distance : known;
      if (!isNearer) continue;
      if (!known) chains[earlier * paired + later] += through[node];
      distances[earlier * paired + later] += through[node] * (distance - known);
    }
    lastSeen[later] = here;
  }
  groups.forEach((group, rank) => {
    [group.containing, group.ending] = [containing[rank], ending[rank]];
  });
  const places = [...Array(paired).keys()];
  return places.map((first) =>
    places.map((then) => ({
      chains: chains[first * paired + then],
      distances: distances[first * paired + then],
    })),
  );
}

/**
 * The share of the cost in the heaviest N percent of chains.
 * @param {Map<number, number>} costs
 * @param {number} chains
 * @param {number} whole
 */
function findCurve(costs, chains, whole) {
  const classes = Float64Array.from(costs.keys()).sort().reverse();
  let [at, chainsBefore, costBefore] = [0, 0, 0];
  return Array.from({ length: whole ? CURVE_POINTS : 0 }, (_, point) => {
    const wanted = (chains * point) / (CURVE_POINTS - 1);
    for (; at + 1 < classes.length; at++) {
      const count = costs.get(classes[at]) ?? 0;
      if (chainsBefore + count >= wanted) break;
      chainsBefore += count;
      costBefore += classes[at] * count;
    }
    return (costBefore + classes[at] * (wanted - chainsBefore)) / whole;
  });
}

/**
 * Among equals the first in the forest wins, which is the one that begins with heavier groups.
 * @param {Merged} forest of groups
 * @param {Group[]} groups
 */
function findFrequent({ end, parent, key, count, cost }, groups) {
  /** @type {number[]} */
  const best = [];
  for (let node = ROOT + 1, least = 0; node < end.length; node++) {
    if (count[node] <= least) continue;
    best.splice(best.filter((other) => count[other] >= count[node]).length, 0, node);
    best.splice(CHAINS_KEPT);
    if (best.length === CHAINS_KEPT) least = count[best[CHAINS_KEPT - 1]];
  }
  return best.map((last) => {
    const names = [];
    for (let node = last; node !== ROOT; node = parent[node]) names.push(groups[key[node]].name);
    return { count: count[last], cycles: cost[last], names: names.reverse() };
  });
}

/**
 * @param {Measure} measure
 * @param {string[] | null} names of functions, if those are the groups and not categories
 * @returns {Chains}
 */
export function findChains(measure, names) {
  const { forest, sources, costs, emptyStacks } = harvestOf(measure);
  const { groups, ranks, total, application } = rankGroups(sources, measure.job.texts, names);
  const merged = mergeForest(forest, ranks);
  const through = countThrough(merged);
  const chains = through[ROOT];
  return {
    chains,
    emptyStacks,
    total,
    application,
    pairs: countPresence(merged, through, groups),
    groups: groups.slice(0, GROUPS_KEPT),
    curve: findCurve(costs, chains, total.cycles),
    frequent: findFrequent(merged, groups),
  };
}
