// A measure's stacks, each walked from its leaf towards the root, for an inverted flamegraph. The
// stacks of one box are a span of `order`. A step sorts that span by function into the spans of the
// box's children, so the whole graph needs no more memory than its first row.
import { ROOT } from "./data.js";

/** @import { Layer, Weights } from "./measure.js" */

/** @typedef {{first: number, end: number}} StackSpan */

export class InvertedStacks {
  /** @param {Layer} layer */
  constructor({ job, value: weights, functionCount }) {
    const { node } = job.rows;
    this.tree = job.tree;
    /** By stack: its leaf node. `next` is the node that its next step will visit. */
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

    this.order = new Uint32Array(count).map((_, stack) => stack);
    /** @type {StackSpan} */
    this.all = { first: 0, end: count };
    /** A function id for the stacks that have passed their outermost frame. */
    this.done = functionCount;
    this.scratch = { order: new Uint32Array(count), keys: new Uint32Array(count) };
    /** @type {(StackSpan & {fn: number, value: number} | undefined)[]} */
    this.groupOf = new Array(functionCount + 1).fill(undefined);
  }

  /**
   * Moves a span's stacks one frame towards the root. Call it only once for each span.
   * @param {StackSpan} span
   * @returns the functions that they reached, each with its span and weight
   */
  step({ first, end }) {
    const { order, next, values, scratch, groupOf } = this;
    const { parent, fn: functionOf } = this.tree;
    const groups = [];
    for (let at = first; at < end; at++) {
      const stack = order[at];
      const fn = next[stack] === ROOT ? this.done : functionOf[next[stack]];
      let group = groupOf[fn];
      if (!group) groups.push((group = groupOf[fn] = { fn, value: 0, first: 0, end: 0 }));
      group.value += values[stack];
      group.end++;
      next[stack] = parent[next[stack]];
      scratch.order[at] = stack;
      scratch.keys[at] = fn;
    }
    let start = first;
    for (const group of groups) {
      const size = group.end;
      group.first = group.end = start;
      start += size;
    }
    for (let at = first; at < end; at++) {
      const group = /** @type {StackSpan} */ (groupOf[scratch.keys[at]]);
      order[group.end++] = scratch.order[at];
    }
    for (const { fn } of groups) groupOf[fn] = undefined;
    return groups.filter(({ fn }) => fn !== this.done);
  }

  /**
   * @param {StackSpan} span
   * @param {Weights} weights of the same job
   */
  weigh({ first, end }, weights) {
    let sum = 0;
    for (let at = first; at < end; at++) sum += weights.self(this.leaves[this.order[at]]);
    return sum;
  }
}
