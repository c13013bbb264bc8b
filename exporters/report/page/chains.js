// Computes what profile/analysis/chains does, for the chains that the selection keeps.
import { CONSTANTS } from "./constants.js";
import { eachStack, matchingEndpoints, noCounts } from "./branches.js";
import { mergeDuplicates, keysTo, sumByKey, sumSubtrees, translateKeys } from "./chain_tree.js";
import { memoizeLast } from "./memoize.js";
import { ROOT } from "./data.js";

/** @import { ChainShapes, ChainSums, Counts, ChainGroup } from "./types.js" */
/** @import { ChainTree } from "./chain_tree.js" */
/** @import { Measure } from "./measure.js" */
/** @import { Branches } from "./data.js" */

/**
 * Chains before they are grouped. The tree's keys are indexes into `sources`.
 * @typedef {object} CollectedChains
 * @property {ChainTree} chainTree
 * @property {Float64Array} through by node: how many chains have it
 * @property {{fn: number, category: number, counts: Counts}[]} sources
 * @property {Map<number, number> | null} costs how many chains have each; null for call stacks
 * @property {number} emptyStacks
 */

/**
 * @param {Measure["job"]} job
 * @param {Float64Array} ofRow
 */
function weighNodes({ tree, rows }, ofRow) {
  const sums = new Float64Array(tree.count);
  for (let row = 0; row < ofRow.length; row++) sums[rows.node[row]] += ofRow[row];
  return sums;
}

/**
 * Counts the distinct chains of each cost.
 * @param {ChainTree} chainTree with its duplicates merged
 */
function countDistinctChains({ count, cost }) {
  /** @type {Map<number, number>} */
  const costs = new Map();
  for (let node = ROOT + 1; node < count.length; node++) {
    if (count[node]) costs.set(cost[node], (costs.get(cost[node]) ?? 0) + 1);
  }
  return costs;
}

/**
 * A stack that has weight but no samples counts once, even if it is split by source line.
 * @param {ChainTree} chainTree
 */
function countEveryStack(chainTree) {
  let node = ROOT;
  while (node < chainTree.key.length && (chainTree.count[node] || !chainTree.cost[node])) node++;
  if (node === chainTree.key.length) return chainTree;
  const joined = mergeDuplicates(chainTree);
  joined.cost.forEach((cost, node) => (joined.count[node] ||= Math.sign(cost)));
  return joined;
}

/**
 * A stack that has only marker frames, such as [pruned], is not a chain.
 * @param {ChainTree} chainTree
 */
function dropEmptyStacks(chainTree) {
  const { end, key, count, cost } = chainTree;
  for (let node = ROOT + 1; node < key.length; node = key[node] < 0 ? node + 1 : end[node]) {
    if (key[node] < 0) count[node] = cost[node] = 0;
  }
  return chainTree;
}

/**
 * @param {Measure} measure
 * @returns {CollectedChains}
 */
function collectCallStacks(measure) {
  const { tree, frames } = measure.job;
  /** @type {CollectedChains["sources"]} */
  const sources = [];
  frames.own.forEach((own, frame) => {
    sources[own] ??= { fn: frames.fn[frame], category: frames.category[frame], counts: noCounts() };
  });
  const sourceOf = Int32Array.from(frames.own, (own, frame) => (frames.isMarker[frame] ? -1 : own));
  const weighed = {
    parent: tree.parent,
    end: tree.end,
    key: translateKeys(tree.frame, sourceOf),
    count: weighNodes(measure.job, measure.samples.ofRow),
    cost: weighNodes(measure.job, measure.value.ofRow),
  };
  const chainTree = countEveryStack(dropEmptyStacks(weighed));
  const through = sumSubtrees(chainTree, chainTree.count);

  const entries = sumByKey(chainTree, through, sources.length);
  const cycles = sumByKey(chainTree, chainTree.cost, sources.length);
  sources.forEach(({ counts }, own) => {
    [counts.entries, counts.cycles] = [entries[own], cycles[own]];
  });
  return { chainTree, through, sources, costs: null, emptyStacks: 0 };
}

/**
 * Each chain gets a separate path from the root.
 * @param {Measure} measure
 * @param {Branches} branches
 * @returns {CollectedChains}
 */
function collectBranchStacks(measure, branches) {
  const { source, judged, mispredicted, cycles } = branches.entries;
  const isMatch = matchingEndpoints(measure, branches);
  const sources = branches.endpoints.map(({ fn, category }) => ({
    fn,
    category,
    counts: noCounts(),
  }));
  const capacity = source.length + 1;
  const [parent, end, key] = [
    new Uint32Array(capacity),
    new Uint32Array(capacity),
    new Int32Array(capacity),
  ];
  const [count, cost] = [new Float64Array(capacity), new Float64Array(capacity)];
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
      parent[size] = size === oldest ? ROOT : size - 1;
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
  const chainTree = {
    parent,
    end,
    key: key.subarray(0, size),
    count: count.subarray(0, size),
    cost: cost.subarray(0, size),
  };
  const through = sumSubtrees(chainTree, chainTree.count);
  return { chainTree, through, sources, costs, emptyStacks };
}

const collectedChainsOf = memoizeLast((/** @type {Measure} */ measure) => {
  const branches = measure.event.hasBranchStacks && measure.job.branches;
  return branches ? collectBranchStacks(measure, branches) : collectCallStacks(measure);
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
 * Returns the groups, heaviest first, and the rank of each source's group.
 * @param {CollectedChains["sources"]} sources
 * @param {string[]} texts of the job
 * @param {string[] | null} names of functions, if those are the groups
 */
function rankGroups(sources, texts, names) {
  const [total, application] = [noCounts(), noCounts()];
  /** @type {Map<string, Counts & Pick<ChainGroup, "name" | "category"> & {sources: number[]}>} */
  const byName = new Map();
  sources.forEach((source, id) => {
    if (!source.counts.entries) return;
    const category = texts[source.category];
    const name = names ? names[source.fn] : category;
    let group = byName.get(name);
    if (!group) {
      group = Object.assign(noCounts(), { name, category, sources: [] });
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
 * Counts the chains that contain each group, and sums each pair's chains and least distances. When
 * a node shortens the distance from an earlier group to its own, that holds for every chain through
 * it.
 * @param {ChainTree} chainTree of groups
 * @param {Float64Array} through
 * @param {number} groupCount
 * @param {number} paired
 */
function countPresence({ end, key }, through, groupCount, paired) {
  const containing = new Float64Array(groupCount);
  const chains = new Float64Array(paired ** 2);
  const distances = new Float64Array(paired ** 2);
  const lastSeen = new Uint32Array(groupCount); // its depth on the path, or 0
  // These are indexed by depth. They are sized for the worst case, but little of them is touched.
  const path = new Uint32Array(key.length);
  const seenBefore = new Uint32Array(key.length); // what lastSeen was for the group there
  const least = new Uint32Array(key.length * paired); // from each earlier group; 0 for none

  for (let node = ROOT + 1, depth = 0; node < key.length; node++) {
    if (!through[node] || key[node] < 0) continue;
    for (; depth && end[path[depth]] <= node; depth--) {
      lastSeen[key[path[depth]]] = seenBefore[depth];
    }
    path[++depth] = node;
    const later = key[node];
    const before = (seenBefore[depth] = lastSeen[later]);
    if (!before) containing[later] += through[node];
    for (let earlier = 0; later < paired && earlier < paired; earlier++) {
      const known = least[before * paired + earlier];
      const distance = lastSeen[earlier] && depth - lastSeen[earlier];
      const isNearer = distance && (!known || distance < known);
      least[depth * paired + earlier] = isNearer ? distance : known;
      if (!isNearer) continue;
      if (!known) chains[earlier * paired + later] += through[node];
      distances[earlier * paired + later] += through[node] * (distance - known);
    }
    lastSeen[later] = depth;
  }
  return { containing, chains, distances };
}

/**
 * The share of the cost in the heaviest N percent of chains.
 * @param {Map<number, number>} costs
 * @param {number} whole
 */
function findCurve(costs, whole) {
  const chains = [...costs.values()].reduce((sum, count) => sum + count, 0);
  const classes = Float64Array.from(costs.keys()).sort().reverse();
  let [at, chainsBefore, costBefore] = [0, 0, 0];
  return Array.from({ length: whole ? CONSTANTS.curvePoints : 0 }, (_, point) => {
    const wanted = (chains * point) / (CONSTANTS.curvePoints - 1);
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
 * The more frequent chain is first. In a tie, the one that begins with heavier groups is first.
 * @param {{count: number, keys: number[]}} a
 * @param {{count: number, keys: number[]}} b
 */
function compareChains(a, b) {
  if (a.count !== b.count) return b.count - a.count;
  let at = 0;
  while (at < a.keys.length && a.keys[at] === b.keys[at]) at++;
  return (a.keys[at] ?? -1) - (b.keys[at] ?? -1);
}

/** @param {ChainTree} chainTree of groups, with its duplicates merged */
function findFrequent(chainTree) {
  const { count, cost } = chainTree;
  /** @type {{count: number, cycles: number, keys: number[]}[]} */
  const best = [];
  for (let node = ROOT + 1, least = 1; node < count.length; node++) {
    if (count[node] < least) continue;
    const chain = { count: count[node], cycles: cost[node], keys: keysTo(chainTree, node) };
    let index = best.length;
    while (index && compareChains(chain, best[index - 1]) < 0) index--;
    if (index < CONSTANTS.chainsKept) best.splice(index, 0, chain);
    if (best.length > CONSTANTS.chainsKept) best.pop();
    least = best[CONSTANTS.chainsKept - 1]?.count ?? least;
  }
  return best;
}

/**
 * The curve and the frequent chains need equal chains to be merged, which is half of the work. So
 * the caller asks for them later, with `findShapes`.
 * @param {Measure} measure
 * @param {string[] | null} names of functions, if those are the groups and not categories
 * @returns {ChainSums & {findShapes: () => ChainShapes}}
 */
export function findChains(measure, names) {
  const { chainTree: ungrouped, through, sources, costs, emptyStacks } = collectedChainsOf(measure);
  const { groups, ranks, total, application } = rankGroups(sources, measure.job.texts, names);
  const chainTree = { ...ungrouped, key: translateKeys(ungrouped.key, ranks) };
  const paired = Math.min(groups.length, CONSTANTS.pairedGroups);
  const { containing, chains, distances } = countPresence(
    chainTree,
    through,
    groups.length,
    paired,
  );
  const ending = sumByKey(chainTree, chainTree.count, groups.length);
  const indexes = [...Array(paired).keys()];
  return {
    chains: through[ROOT],
    emptyStacks,
    total,
    application,
    groups: groups.map((group, rank) => ({
      ...group,
      containing: containing[rank],
      ending: ending[rank],
    })),
    pairs: indexes.map((first) =>
      indexes.map((then) => ({
        chains: chains[first * paired + then],
        distances: distances[first * paired + then],
      })),
    ),
    findShapes() {
      const merged = mergeDuplicates(chainTree);
      return {
        // Call stacks are counted as in exporters/report/chains.c.
        curve: findCurve(costs ?? countDistinctChains(merged), total.cycles),
        frequent: findFrequent(merged).map(({ keys, ...chain }) => ({
          ...chain,
          names: keys.map((key) => groups[key].name),
        })),
      };
    },
  };
}
