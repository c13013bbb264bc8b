// A measure's stacks, each being climbed from its leaf, for a flamegraph that merges them that way.
// Those of one box are a range of `order`. A step sorts that range by function, into the ranges of
// the box's children, so that the whole graph needs no more memory than its first row.
import { ROOT } from "./model.js";

/** @import { Layer, Weights } from "./measure.js" */

/** @typedef {{first: number, end: number}} Range */

export class Climbs {
  /** @param {Layer} layer */
  constructor({ job, value: weights, functionCount }) {
    const { node } = job.rows;
    this.tree = job.tree;
    /** By climb, as is `next`, the node that each will come to. */
    this.leaves = new Uint32Array(node.length);
    this.values = new Float64Array(node.length);
    let count = 0;
    for (let row = 0, end = 0; row < node.length; row = end) {
      while (end < node.length && node[end] === node[row]) end++;
      this.leaves[count] = node[row];
      this.values[count] = weights.sums[end] - weights.sums[row];
      if (this.values[count]) count++;
    }
    this.next = this.leaves.slice(0, count);

    this.order = new Uint32Array(count).map((_, climb) => climb);
    /** @type {Range} */
    this.all = { first: 0, end: count };
    /** In place of a function, for a climb that has passed its outermost. */
    this.done = functionCount;
    this.scratch = { order: new Uint32Array(count), keys: new Uint32Array(count) };
    /** @type {(Range & {fn: number, value: number} | undefined)[]} */
    this.groupOf = new Array(functionCount + 1).fill(undefined);
  }

  /**
   * Takes a range's climbs one frame further, which may be done only once for it.
   * @param {Range} range
   * @returns the functions that they came to, each with its range and weight
   */
  step({ first, end }) {
    const { order, next, values, scratch, groupOf } = this;
    const { parent, fn: functionOf } = this.tree;
    const groups = [];
    for (let at = first; at < end; at++) {
      const climb = order[at];
      const fn = next[climb] === ROOT ? this.done : functionOf[next[climb]];
      let group = groupOf[fn];
      if (!group) groups.push((group = groupOf[fn] = { fn, value: 0, first: 0, end: 0 }));
      group.value += values[climb];
      group.end++;
      next[climb] = parent[next[climb]];
      scratch.order[at] = climb;
      scratch.keys[at] = fn;
    }
    let start = first;
    for (const group of groups) {
      const size = group.end;
      group.first = group.end = start;
      start += size;
    }
    for (let at = first; at < end; at++) {
      const group = /** @type {Range} */ (groupOf[scratch.keys[at]]);
      order[group.end++] = scratch.order[at];
    }
    for (const { fn } of groups) groupOf[fn] = undefined;
    return groups.filter(({ fn }) => fn !== this.done);
  }

  /**
   * @param {Range} range
   * @param {Weights} weights of the same job
   */
  weigh({ first, end }, weights) {
    let sum = 0;
    for (let at = first; at < end; at++) sum += weights.self(this.leaves[this.order[at]]);
    return sum;
  }
}
