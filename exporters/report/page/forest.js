// Chains as a tree, so that what many of them begin with is gone over once. Nodes are numbered
// depth first, and the subtree of N is the nodes from N up to end[N].
//
// Each pass goes over the nodes in order and is a small function, which a browser compiles soonest.
import { ROOT } from "./model.js";

/**
 * @typedef {object} Forest
 * @property {Uint32Array} parent
 * @property {Uint32Array} end
 * @property {Int32Array} key what each node is; negative for one that is passed over
 * @property {Float64Array} count of the chains that end at it
 * @property {Float64Array} cost of those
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
 * @param {Forest} forest
 * @param {Float64Array} amounts by node
 */
export function sumSubtrees({ parent }, amounts) {
  const sums = amounts.slice();
  for (let node = sums.length - 1; node > ROOT; node--) sums[parent[node]] += sums[node];
  return sums;
}

/**
 * By key: the sum over its nodes.
 * @param {Forest} forest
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
 * By node: the first whose path has the same keys. Those are kept in a hash table, by their key and
 * their parent's twin.
 * @param {Forest} forest
 */
function findTwins({ parent, key }) {
  const twin = new Uint32Array(key.length);
  const shift = Math.clz32(key.length) - 1;
  const slots = new Uint32Array(2 ** (32 - shift));
  for (let node = ROOT + 1; node < key.length; node++) {
    const above = (twin[node] = twin[parent[node]]);
    if (key[node] < 0) continue;
    let slot = Math.imul(Math.imul(key[node], 0x85ebca6b) + above, 0x9e3779b1) >>> shift;
    let other = slots[slot];
    while (other && (key[other] !== key[node] || twin[parent[other]] !== above)) {
      other = slots[(slot = (slot + 1) & (slots.length - 1))];
    }
    twin[node] = slots[slot] = other || node;
  }
  return twin;
}

/**
 * The same with each chain ending at its node's twin, so that equal chains are counted together.
 * @param {Forest} forest
 * @returns {Forest}
 */
export function joinTwins(forest) {
  const twin = findTwins(forest);
  const [count, cost] = [new Float64Array(twin.length), new Float64Array(twin.length)];
  for (let node = ROOT + 1; node < twin.length; node++) {
    count[twin[node]] += forest.count[node];
    cost[twin[node]] += forest.cost[node];
  }
  return { ...forest, count, cost };
}

/**
 * The keys from the root out to a node.
 * @param {Forest} forest
 * @param {number} node
 */
export function keysTo({ parent, key }, node) {
  const keys = [];
  for (; node !== ROOT; node = parent[node]) if (key[node] >= 0) keys.push(key[node]);
  return keys.reverse();
}
