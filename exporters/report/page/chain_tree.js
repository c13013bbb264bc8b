// Chains as a prefix tree, so that a shared prefix is processed once. Nodes are numbered depth
// first, and the subtree of N is the nodes from N up to end[N].
//
// Each pass is a small function that scans the nodes in order, which a browser optimizes soonest.
import { ROOT } from "./data.js";

/**
 * @typedef {object} ChainTree
 * @property {Uint32Array} parent
 * @property {Uint32Array} end
 * @property {Int32Array} key each node's source or group; negative for a node to skip
 * @property {Float64Array} count of the chains that end at it
 * @property {Float64Array} cost of the chains that end at it
 */

/**
 * @param {ArrayLike<number>} keys by node
 * @param {Int32Array} newKeys by old key
 */
export function translateKeys(keys, newKeys) {
  const translated = new Int32Array(keys.length);
  for (let node = 0; node < keys.length; node++) {
    translated[node] = keys[node] < 0 ? -1 : newKeys[keys[node]];
  }
  return translated;
}

/**
 * By node: the sum over its subtree.
 * @param {ChainTree} chainTree
 * @param {Float64Array} amounts by node
 */
export function sumSubtrees({ parent }, amounts) {
  const sums = amounts.slice();
  for (let node = sums.length - 1; node > ROOT; node--) sums[parent[node]] += sums[node];
  return sums;
}

/**
 * By key: the sum over its nodes.
 * @param {ChainTree} chainTree
 * @param {Float64Array} amounts by node
 * @param {number} keyCount
 */
export function sumByKey({ key }, amounts, keyCount) {
  const sums = new Float64Array(keyCount);
  for (let node = ROOT + 1; node < key.length; node++) {
    if (key[node] >= 0) sums[key[node]] += amounts[node];
  }
  return sums;
}

/**
 * By node: the first node whose path has the same keys. A hash table finds it by the node's key and
 * the result for its parent.
 * @param {ChainTree} chainTree
 */
function findDuplicates({ parent, key }) {
  const first = new Uint32Array(key.length);
  const shift = Math.clz32(key.length) - 1;
  const slots = new Uint32Array(2 ** (32 - shift));
  for (let node = ROOT + 1; node < key.length; node++) {
    const above = (first[node] = first[parent[node]]);
    if (key[node] < 0) continue;
    let slot = Math.imul(Math.imul(key[node], 0x85ebca6b) + above, 0x9e3779b1) >>> shift;
    let other = slots[slot];
    while (other && (key[other] !== key[node] || first[parent[other]] !== above)) {
      other = slots[(slot = (slot + 1) & (slots.length - 1))];
    }
    first[node] = slots[slot] = other || node;
  }
  return first;
}

/**
 * Returns the tree with the counts of duplicate paths moved to the first such path, so that equal
 * chains are counted together.
 * @param {ChainTree} chainTree
 * @returns {ChainTree}
 */
export function mergeDuplicates(chainTree) {
  const first = findDuplicates(chainTree);
  const [count, cost] = [new Float64Array(first.length), new Float64Array(first.length)];
  for (let node = ROOT + 1; node < first.length; node++) {
    count[first[node]] += chainTree.count[node];
    cost[first[node]] += chainTree.cost[node];
  }
  return { ...chainTree, count, cost };
}

/**
 * The keys from the root out to a node.
 * @param {ChainTree} chainTree
 * @param {number} node
 */
export function keysTo({ parent, key }, node) {
  const keys = [];
  for (; node !== ROOT; node = parent[node]) if (key[node] >= 0) keys.push(key[node]);
  return keys.reverse();
}
