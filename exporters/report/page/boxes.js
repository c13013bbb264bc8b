// The boxes of a flamegraph. A job's tree tells lines apart, and each job has its own, whereas a
// box is one path of functions in all the measures that are drawn together. A box finds its
// children only when asked, so the work follows what can be seen and not the size of the trees.
import { ROOT } from "./model.js";

/** @import { Layer, Weights } from "./measure.js" */

export const NO_FUNCTION = -1;

const NOT_YET_FOUND = new Map();

export class Box {
  /** @type {Map<number, Box>} */
  #children = NOT_YET_FOUND;

  /**
   * @param {Layer[]} layers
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
    if (this.#children === NOT_YET_FOUND) {
      this.#children = new Map();
      for (const layer of this.layers.keys()) {
        if (!this.isInverted) this.#findCallees(layer);
        else if (this.parent) this.#findCallers(layer);
        else this.#findLeaves(layer);
      }
    }
    return [...this.#children.values()];
  }

  /**
   * Gives a node to the child that has its function.
   * @param {number} layer
   * @param {number} node
   * @param {number} value
   */
  #hand(layer, node, value) {
    const fn = this.layers[layer].job.tree.fn[node];
    let child = this.#children.get(fn);
    if (!child) this.#children.set(fn, (child = new Box(this.layers, this.isInverted, this, fn)));
    child.values[layer] += value;
    child.nodes[layer].push(node);
    return child;
  }

  /** @param {number} layer */
  #findCallees(layer) {
    const { value: weights, job } = this.layers[layer];
    const { end } = job.tree;
    for (const node of this.nodes[layer]) {
      for (let callee = node + 1; callee < end[node]; callee = end[callee]) {
        const value = weights.total(callee);
        if (value) this.#hand(layer, callee, value);
      }
    }
  }

  /** @param {number} layer */
  #findLeaves(layer) {
    const { value: weights, job } = this.layers[layer];
    const { firstRow } = job.tree;
    for (let row = 0; row < job.rows.node.length; row = firstRow[job.rows.node[row] + 1]) {
      const leaf = job.rows.node[row];
      const value = weights.self(leaf);
      if (value) this.#hand(layer, leaf, value).leaves[layer].push(leaf);
    }
  }

  /** @param {number} layer */
  #findCallers(layer) {
    const { value: weights, job } = this.layers[layer];
    const [nodes, leaves] = [this.nodes[layer], this.leaves[layer]];
    for (let at = 0; at < nodes.length; at++) {
      const caller = job.tree.parent[nodes[at]];
      if (caller === ROOT) continue;
      this.#hand(layer, caller, weights.self(leaves[at])).leaves[layer].push(leaves[at]);
    }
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
