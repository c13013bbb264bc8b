// The boxes of a flamegraph. A job's tree tells lines apart, and each job has its own, whereas a
// box is one path of functions in all the measures that are drawn together. A box finds its
// children only when asked, so the work follows what can be seen and not the size of the trees.
import { Climbs } from "./climbs.js";
import { ROOT } from "./model.js";

/** @import { Range } from "./climbs.js" */
/** @import { Layer, Weights } from "./measure.js" */

export const NO_FUNCTION = -1;

/**
 * A way to merge one layer's stacks. A box has a `Share` of them.
 * @template Share
 * @typedef {object} Merger
 * @property {Share} all
 * @property {(share: Share) => {fn: number, value: number, share: Share}[]} divide
 * @property {(share: Share, weights: Weights) => number} weigh
 * @property {(share: Share, depth: number) => number} own the weight of the stacks that end there
 */

/**
 * A share is the nodes that have one path.
 * @param {Layer} layer
 * @returns {Merger<number[]>}
 */
function fromRoots({ job: { tree }, value: weights }) {
  return {
    all: [ROOT],
    divide(nodes) {
      /** @type {Map<number, {fn: number, value: number, share: number[]}>} */
      const parts = new Map();
      for (const node of nodes) {
        for (let callee = node + 1; callee < tree.end[node]; callee = tree.end[callee]) {
          const value = weights.total(callee);
          if (!value) continue;
          const part = parts.get(tree.fn[callee]) ?? { fn: tree.fn[callee], value: 0, share: [] };
          part.value += value;
          part.share.push(callee);
          parts.set(part.fn, part);
        }
      }
      return [...parts.values()];
    },
    weigh: (nodes, other) => nodes.reduce((sum, node) => sum + other.total(node), 0),
    own: (nodes) => nodes.reduce((sum, node) => sum + weights.self(node), 0),
  };
}

/**
 * Here every stack ends in the first row.
 * @param {Layer} layer
 * @returns {Merger<Range>}
 */
function fromLeaves(layer) {
  const climbs = new Climbs(layer);
  return {
    all: climbs.all,
    divide: (range) =>
      climbs.step(range).map((share) => ({ fn: share.fn, value: share.value, share })),
    weigh: (range, weights) => climbs.weigh(range, weights),
    own: (range, depth) => (depth === 1 ? climbs.weigh(range, layer.value) : 0),
  };
}

export class Box {
  /** @type {Box[] | undefined} */
  #children;

  /**
   * @param {Layer[]} layers
   * @param {boolean} isInverted a box's children are then its callers
   */
  static root(layers, isInverted) {
    const mergers = layers.map((layer) => (isInverted ? fromLeaves(layer) : fromRoots(layer)));
    const root = new Box(mergers, null, NO_FUNCTION);
    root.values = layers.map(({ value }) => value.whole);
    root.shares = mergers.map(({ all }) => all);
    return root;
  }

  /**
   * @param {Merger<any>[]} mergers by layer
   * @param {Box | null} parent
   * @param {number} fn
   */
  constructor(mergers, parent, fn) {
    this.mergers = mergers;
    this.parent = parent;
    this.fn = fn;
    /** @type {number} */
    this.depth = parent ? parent.depth + 1 : 0;
    /** By layer. */
    this.values = mergers.map(() => 0);
    /** Likewise; null in one that has no such path. */
    this.shares = mergers.map(() => /** @type {unknown} */ (null));
  }

  /** @returns {readonly Box[]} in no order */
  children() {
    if (this.#children) return this.#children;
    /** @type {Map<number, Box>} */
    const found = new Map();
    this.mergers.forEach((merger, layer) => {
      const parts = this.shares[layer] ? merger.divide(this.shares[layer]) : [];
      for (const { fn, value, share } of parts) {
        const child = found.get(fn) ?? new Box(this.mergers, this, fn);
        child.values[layer] = value;
        child.shares[layer] = share;
        found.set(fn, child);
      }
    });
    return (this.#children = [...found.values()]);
  }

  /**
   * The weight of all its stacks, by other weights of a layer's job.
   * @param {number} layer
   * @param {Weights} weights
   */
  weigh(layer, weights) {
    return this.shares[layer] ? this.mergers[layer].weigh(this.shares[layer], weights) : 0;
  }

  /**
   * Its self cost.
   * @param {number} layer
   */
  own(layer) {
    return this.shares[layer] ? this.mergers[layer].own(this.shares[layer], this.depth) : 0;
  }

  /** The boxes from the root out to this one. */
  lineage() {
    /** @type {Box[]} */
    const boxes = [];
    for (let box = /** @type {Box | null} */ (this); box; box = box.parent) boxes.push(box);
    return boxes.reverse();
  }

  /** The functions of those. */
  path() {
    const [, ...boxes] = this.lineage();
    return boxes.map((box) => box.fn);
  }
}
