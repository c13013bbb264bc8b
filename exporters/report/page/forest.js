// Chains as a tree, so that what many of them begin with is gone over once. Nodes are numbered
// depth first, and the subtree of N is the nodes from N up to end[N].
import { ROOT } from "./model.js";

/**
 * @typedef {object} Forest
 * @property {Uint32Array} end
 * @property {Uint32Array} key what each node is
 * @property {Float64Array} count of the chains that end at it
 * @property {Float64Array} cost of those
 */

/** @typedef {Forest & {parent: Uint32Array}} Merged */

/**
 * Gives the nodes new keys, and joins the siblings that then have the same one. They come in order
 * of key. A node without a key is passed over, and a subtree that has no chains is left out.
 *
 * The nodes that are to become one are kept in a list, so no path is ever hashed or compared.
 * @param {Forest} forest
 * @param {Int32Array} newKeys by old key; negative for none
 * @returns {Merged}
 */
export function mergeForest({ end, key, count, cost }, newKeys) {
  const size = end.length;
  const isAlive = new Uint8Array(size);
  for (let node = size - 1, nextAlive = size; node >= ROOT; node--) {
    if (count[node] > 0 || cost[node] > 0) nextAlive = node;
    isAlive[node] = nextAlive < end[node] ? 1 : 0;
  }
  const parent = new Uint32Array(size);
  const keys = new Uint32Array(size);
  const next = new Uint32Array(size);
  const counts = new Float64Array(size);
  const costs = new Float64Array(size);
  const firstWithKey = new Uint32Array(newKeys.reduce((a, b) => Math.max(a, b), 0) + 1);
  const keysMet = new Uint32Array(firstWithKey.length);
  const waiting = new Uint32Array(2 * size); // the first node of each list, and its new parent
  let merged = 0;

  for (let top = 2; top; merged++) {
    parent[merged] = waiting[--top];
    let node = waiting[--top];
    let met = 0;
    keys[merged] = merged && newKeys[key[node]];
    do {
      counts[merged] += count[node];
      costs[merged] += cost[node];
      for (let child = node + 1; child < end[node]; child = end[child]) {
        if (!isAlive[child]) continue;
        const own = newKeys[key[child]];
        if (own < 0) {
          next[child] = next[node];
          next[node] = child;
        } else {
          if (firstWithKey[own]) next[child] = firstWithKey[own];
          else keysMet[met++] = own;
          firstWithKey[own] = child;
        }
      }
    } while ((node = next[node]));

    if (met > 1) sortFirst(keysMet, met);
    while (met--) {
      waiting[top++] = firstWithKey[keysMet[met]];
      waiting[top++] = merged;
      firstWithKey[keysMet[met]] = 0;
    }
  }

  const ends = new Uint32Array(merged);
  for (let node = merged - 1; node >= ROOT; node--) {
    ends[node] ||= node + 1;
    ends[parent[node]] ||= ends[node];
  }
  return { end: ends, parent, key: keys, count: counts.subarray(0, merged), cost: costs };
}

/**
 * Most nodes have very few children, and to call the library costs more than to sort those.
 * @param {Uint32Array} numbers
 * @param {number} count
 */
function sortFirst(numbers, count) {
  if (count > 16) return void numbers.subarray(0, count).sort();
  for (let sorted = 1; sorted < count; sorted++) {
    const number = numbers[sorted];
    let at = sorted;
    for (; at && numbers[at - 1] > number; at--) numbers[at] = numbers[at - 1];
    numbers[at] = number;
  }
}

/**
 * By node: how many chains go through it.
 * @param {Merged} forest
 */
export function countThrough({ end, parent, count }) {
  const through = count.slice();
  for (let node = end.length - 1; node > ROOT; node--) through[parent[node]] += through[node];
  return through;
}
