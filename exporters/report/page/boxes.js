// The boxes of a flamegraph. A job's tree tells lines apart, and each job has its own, whereas a
// box is one path of functions in all the measures that are drawn together. A box finds its children
// only when asked, so the work follows what can be seen and not the size of the trees.
import { ROOT } from "./model.js";

/** @import { Measure, Weights } from "./measure.js" */

export const NO_FUNCTION = -1;

export class Box {
  /**
   * @param {Measure[]} layers the first gives the order of the children
   * @param {boolean} isInverted its children are then its callers
   * @param {Box | null} parent
   */
  constructor(layers, isInverted, parent = null, fn = NO_FUNCTION) {
    this.layers = layers;
    this.isInverted = isInverted;
    this.parent = parent;
    this.fn = fn;
    /** @type {number} */
    this.depth = parent ? parent.depth + 1 : 0;
    /** By layer. */
    this.values = layers.map((layer) => (parent ? 0 : layer.value.whole));
    /** By layer: the nodes that it stands for. */
    this.nodes = layers.map(() => /** @type {number[]} */ (parent ? [] : [ROOT]));
    /** If it is inverted: for each of those, the node at which its stacks end. */
    this.leaves = layers.map(() => /** @type {number[]} */ ([]));
  }

  /** @returns {Box[]} in no order */
  children() {
    /** @type {Map<number, Box>} */
    const found = new Map();
    this.layers.forEach(({ value: weights, job: { tree } }, layer) => {
      /** @type {(node: number, value: number) => Box} */
      const add = (node, value) => {
        const fn = tree.fn[node];
        let child = found.get(fn);
        if (!child) found.set(fn, (child = new Box(this.layers, this.isInverted, this, fn)));
        child.values[layer] += value;
        child.nodes[layer].push(node);
        return child;
      };
      const [nodes, leaves] = [this.nodes[layer], this.leaves[layer]];
      if (!this.isInverted) {
        for (const node of nodes) {
          for (let child = node + 1; child < tree.end[node]; child = tree.end[child]) {
            if (weights.total(child)) add(child, weights.total(child));
          }
        }
      } else if (!this.parent) {
        for (let leaf = ROOT + 1; leaf < tree.count; leaf++) {
          if (weights.self(leaf)) add(leaf, weights.self(leaf)).leaves[layer].push(leaf);
        }
      } else {
        leaves.forEach((leaf, at) => {
          const caller = tree.parent[nodes[at]];
          if (caller !== ROOT) add(caller, weights.self(leaf)).leaves[layer].push(leaf);
        });
      }
    });
    return [...found.values()];
  }

  /**
   * The weight of all its stacks, by other weights of a layer's job.
   * @param {number} layer
   * @param {Weights} weights
   */
  weigh(layer, weights) {
    if (!this.isInverted || !this.parent) {
      return this.nodes[layer].reduce((sum, node) => sum + weights.total(node), 0);
    }
    return this.leaves[layer].reduce((sum, leaf) => sum + weights.self(leaf), 0);
  }

  /**
   * The weight of the stacks that go no further.
   * @param {number} layer
   */
  own(layer) {
    const { value: weights, job } = this.layers[layer];
    const nodes = this.nodes[layer];
    if (!this.isInverted) return nodes.reduce((sum, node) => sum + weights.self(node), 0);
    const ending = this.leaves[layer].filter((_, at) => job.tree.parent[nodes[at]] === ROOT);
    return ending.reduce((sum, leaf) => sum + weights.self(leaf), 0);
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
    return this.lineage()
      .slice(1)
      .map((box) => box.fn);
  }
}
