// The boxes of a flamegraph. Each job has its own tree, with a node for each source line. A box
// merges those nodes: it is one path of functions across all the layers that are drawn together. A
// box finds its children only when asked, so the work depends on what is visible and not on the
// size of the trees.
import { ancestorsOf } from "../../flamegraph/script/layout.js";
import { InvertedStacks } from "./inverted_stacks.js";
import { ROOT } from "./data.js";

/** @import { StackSpan } from "./inverted_stacks.js" */
/** @import { Layer, Weights } from "./measure.js" */

export const NO_FUNCTION = -1;

/**
 * Merges one layer's stacks, from the roots or from the leaves. Each box has a `Subset` of them.
 * @template Subset
 * @typedef {object} Merger
 * @property {Subset} all
 * @property {(subset: Subset) => {fn: number, value: number, subset: Subset}[]} divide
 * @property {(subset: Subset, weights: Weights) => number} weigh
 * @property {(subset: Subset, depth: number) => number} own the weight of the stacks that end there
 */

/**
 * A box's subset is the list of tree nodes that have its path of functions.
 * @param {Layer} layer
 * @returns {Merger<number[]>}
 */
function fromRoots({ job: { tree }, value: weights }) {
  return {
    all: [ROOT],
    divide(nodes) {
      /** @type {Map<number, {fn: number, value: number, subset: number[]}>} */
      const children = new Map();
      for (const node of nodes) {
        for (let callee = node + 1; callee < tree.end[node]; callee = tree.end[callee]) {
          const value = weights.total(callee);
          if (!value) continue;
          const child = children.get(tree.fn[callee]) ?? {
            fn: tree.fn[callee],
            value: 0,
            subset: [],
          };
          child.value += value;
          child.subset.push(callee);
          children.set(child.fn, child);
        }
      }
      return [...children.values()];
    },
    weigh: (nodes, other) => nodes.reduce((sum, node) => sum + other.total(node), 0),
    own: (nodes) => nodes.reduce((sum, node) => sum + weights.self(node), 0),
  };
}

/**
 * In an inverted graph, all self cost belongs to the boxes of the first row.
 * @param {Layer} layer
 * @returns {Merger<StackSpan>}
 */
function fromLeaves(layer) {
  const stacks = new InvertedStacks(layer);
  return {
    all: stacks.all,
    divide: (span) =>
      stacks.step(span).map((subset) => ({ fn: subset.fn, value: subset.value, subset })),
    weigh: (span, weights) => stacks.weigh(span, weights),
    own: (span, depth) => (depth === 1 ? stacks.weigh(span, layer.value) : 0),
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
    root.subsets = mergers.map(({ all }) => all);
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
    /** By layer; null if the layer has no such path. */
    this.subsets = mergers.map(() => /** @type {unknown} */ (null));
  }

  /** @returns {readonly Box[]} in no order */
  children() {
    if (this.#children) return this.#children;
    /** @type {Map<number, Box>} */
    const found = new Map();
    this.mergers.forEach((merger, layer) => {
      const children = this.subsets[layer] ? merger.divide(this.subsets[layer]) : [];
      for (const { fn, value, subset } of children) {
        const child = found.get(fn) ?? new Box(this.mergers, this, fn);
        child.values[layer] = value;
        child.subsets[layer] = subset;
        found.set(fn, child);
      }
    });
    return (this.#children = [...found.values()]);
  }

  /**
   * The total of this box's stacks under other weights of the same job, such as sample counts.
   * @param {number} layer
   * @param {Weights} weights
   */
  weigh(layer, weights) {
    return this.subsets[layer] ? this.mergers[layer].weigh(this.subsets[layer], weights) : 0;
  }

  /**
   * The box's self cost.
   * @param {number} layer
   */
  own(layer) {
    return this.subsets[layer] ? this.mergers[layer].own(this.subsets[layer], this.depth) : 0;
  }

  /** The functions from the root out to this box. */
  path() {
    const [, ...boxes] = [...ancestorsOf(/** @type {Box} */ (this)), this];
    return boxes.map((box) => box.fn);
  }
}
