// One event of one job, as far as the selection keeps it. All that the views show is summed here.
//
// A subtree's rows are neighbours, so with the running sums of the rows any node's weight is one
// subtraction, and a change of selection costs a pass over the rows but none over the tree.
import { ROOT } from "./model.js";

/** @import { EventFacts } from "./facts.js" */
/** @import { Job } from "./model.js" */

/**
 * @typedef {object} Filter
 * @property {boolean[]} contexts whether each is kept
 * @property {[number, number] | null} window in nanoseconds, without its end
 * @property {Uint8Array | null} matches by function; a stack is kept if it has one
 */

/** @typedef {"self" | "total"} CostKind */
/** @typedef {Record<CostKind, Float64Array>} Costs */

/** @type {CostKind[]} */
export const COST_KINDS = ["self", "total"];
export const COST_TITLES = { self: "Self", total: "Total" };

/** Amounts by row, with their sums by node. */
export class Weights {
  /**
   * @param {Job} job
   * @param {Float64Array} ofRow
   */
  constructor(job, ofRow) {
    this.tree = job.tree;
    this.ofRow = ofRow;
    const sums = new Float64Array(ofRow.length + 1);
    for (let row = 0; row < ofRow.length; row++) sums[row + 1] = sums[row] + ofRow[row];
    this.sums = sums;
    this.whole = sums[ofRow.length];
  }

  /** @param {number} node */
  self(node) {
    const { firstRow } = this.tree;
    return this.sums[firstRow[node + 1]] - this.sums[firstRow[node]];
  }

  /** @param {number} node */
  total(node) {
    const { firstRow, end } = this.tree;
    return this.sums[firstRow[end[node]]] - this.sums[firstRow[node]];
  }

  /**
   * The cost of each of `count` groups of nodes. A stack counts once towards a total, however many
   * of its nodes are in the group.
   * @param {number} count
   * @param {ArrayLike<number>} groupOf by node; negative for none
   * @returns {Costs}
   */
  costs(count, groupOf) {
    const { firstRow, end, count: nodes } = this.tree;
    const { sums } = this;
    const [self, total] = [new Float64Array(count), new Float64Array(count)];
    const countedUpTo = new Uint32Array(count);
    for (let node = ROOT + 1; node < nodes;) {
      const before = sums[firstRow[node]];
      const beneath = sums[firstRow[end[node]]] - before;
      const group = groupOf[node];
      if (beneath && group >= 0) {
        self[group] += sums[firstRow[node + 1]] - before;
        if (node >= countedUpTo[group]) {
          total[group] += beneath;
          countedUpTo[group] = end[node];
        }
      }
      node = beneath ? node + 1 : end[node];
    }
    return { self, total };
  }
}

/**
 * Calls `visit` with each run of rows whose stacks have one of these functions, once for each.
 * @param {Job} job
 * @param {Uint8Array} isWanted by function
 * @param {(fn: number, firstRow: number, endRow: number) => void} visit
 */
function eachRunThrough({ tree: { count, fn, end, firstRow } }, isWanted, visit) {
  const visitedUpTo = new Uint32Array(isWanted.length);
  for (let node = ROOT + 1; node < count; node++) {
    if (!isWanted[fn[node]] || node < visitedUpTo[fn[node]]) continue;
    visitedUpTo[fn[node]] = end[node];
    visit(fn[node], firstRow[node], firstRow[end[node]]);
  }
}

/**
 * By row: 1 if its stack has one of these functions.
 * @param {Job} job
 * @param {Uint8Array} isWanted by function
 */
export function rowsThrough({ tree: { count, fn, end, firstRow } }, isWanted) {
  const found = new Uint8Array(firstRow[count]);
  for (let node = ROOT + 1; node < count;) {
    if (isWanted[fn[node]]) found.fill(1, firstRow[node], firstRow[end[node]]);
    node = isWanted[fn[node]] ? end[node] : node + 1;
  }
  return found;
}

/**
 * How many of a job's moments come before this time.
 * @param {Job} job
 * @param {number} nanoseconds
 */
export function momentsBefore({ moments: { time, tick } }, nanoseconds) {
  let [low, high] = [0, time.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (time[middle] * tick < nanoseconds) low = middle + 1;
    else high = middle;
  }
  return low;
}

export class Measure {
  /** @type {Partial<Record<"value" | "samples", Weights>>} */
  #weights = {};
  /** @type {Partial<Record<"value" | "samples", Costs>>} */
  #costs = {};

  /**
   * @param {Job} job
   * @param {EventFacts} event
   * @param {Filter} filter
   * @param {number} functionCount
   * @param {Uint8Array | null} only by row: a further condition
   */
  constructor(job, event, filter, functionCount, only = null) {
    this.job = job;
    this.event = event;
    this.filter = filter;
    this.functionCount = functionCount;
    /** Whether totals lack what was pruned, which has neither times nor stacks to go by. */
    this.isShort = job.tree.isPruned && Boolean(filter.window || filter.matches || only);

    /** By row: whether it is selected, at whatever time. */
    const kept = (this.kept = new Uint8Array(job.rows.node.length));
    const found = filter.matches && rowsThrough(job, filter.matches);
    const { context, event: eventOf } = job.rows;
    const isOwn = new Uint8Array(Math.max(...event.ids) + 1);
    for (const id of event.ids) isOwn[id] = 1;
    for (let row = 0; row < kept.length; row++) {
      if (eventOf[row] >= isOwn.length || !filter.contexts[context[row]]) continue;
      kept[row] = isOwn[eventOf[row]] & (found ? found[row] : 1) & (only ? only[row] : 1);
    }
  }

  /** @param {Uint8Array} only by row */
  narrowed(only) {
    return new Measure(this.job, this.event, this.filter, this.functionCount, only);
  }

  /** @param {"value" | "samples"} column */
  #weigh(column) {
    const { job, kept } = this;
    const { window } = this.filter;
    const ofRow = new Float64Array(kept.length);
    if (window) {
      const { row, [column]: amounts } = job.moments;
      const end = momentsBefore(job, window[1]);
      for (let at = momentsBefore(job, window[0]); at < end; at++) {
        ofRow[row[at]] += kept[row[at]] * amounts[at];
      }
    } else {
      const amounts = job.rows[column];
      for (let row = 0; row < kept.length; row++) ofRow[row] = kept[row] * amounts[row];
    }
    return new Weights(job, ofRow);
  }

  get value() {
    return (this.#weights.value ??= this.#weigh("value"));
  }

  get samples() {
    return (this.#weights.samples ??= this.#weigh("samples"));
  }

  /** Whether its samples tell the reader anything that its values do not. */
  get showsSamples() {
    const { countsSamples, isExact, total, samples } = this.event;
    return countsSamples && !isExact && total !== samples;
  }

  /** @param {(loss: number) => void} visit */
  #eachLoss(visit) {
    const { event, context } = this.job.losses;
    for (let loss = 0; loss < event.length && !this.isShort; loss++) {
      if (this.filter.contexts[context[loss]] && this.event.ids.includes(event[loss])) visit(loss);
    }
  }

  /**
   * By function.
   * @param {"value" | "samples"} column
   */
  costs(column = "value") {
    const known = this.#costs[column];
    if (known) return known;
    const { tree, losses } = this.job;
    const costs = this[column].costs(this.functionCount, tree.fn);
    this.#eachLoss((loss) => (costs.total[losses.fn[loss]] += losses[column][loss]));
    return (this.#costs[column] = costs);
  }

  /**
   * The functions that have any such cost, the heaviest first.
   * @param {CostKind} kind
   */
  ranked(kind) {
    const costs = this.costs()[kind];
    return [...costs.keys()].filter((fn) => costs[fn]).sort((a, b) => costs[b] - costs[a]);
  }

  /**
   * The whole weight of each part.
   * @param {{parts: unknown[], partOf: Uint32Array}} division
   */
  byPart({ parts, partOf }) {
    const sums = new Float64Array(parts.length);
    const { context } = this.job.rows;
    const { ofRow } = this.value;
    for (let row = 0; row < ofRow.length; row++) sums[partOf[context[row]]] += ofRow[row];
    return sums;
  }

  /**
   * For each of some functions, its cost in each part.
   * @param {{parts: unknown[], partOf: Uint32Array}} division
   * @param {number[]} functions
   * @param {CostKind} kind
   */
  costsByPart({ parts, partOf }, functions, kind) {
    const { rows, tree, losses } = this.job;
    const { ofRow } = this.value;
    const isWanted = new Uint8Array(this.functionCount);
    /** @type {Float64Array[]} */
    const sums = new Array(this.functionCount);
    for (const fn of functions) [isWanted[fn], sums[fn]] = [1, new Float64Array(parts.length)];

    /** @type {(fn: number, first: number, end: number) => void} */
    const addRows = (fn, first, end) => {
      for (let row = first; row < end; row++) sums[fn][partOf[rows.context[row]]] += ofRow[row];
    };
    if (kind === "self") {
      for (let row = 0; row < ofRow.length; row++) {
        if (isWanted[tree.fn[rows.node[row]]]) addRows(tree.fn[rows.node[row]], row, row + 1);
      }
    } else {
      eachRunThrough(this.job, isWanted, addRows);
      this.#eachLoss((loss) => {
        const fn = losses.fn[loss];
        if (isWanted[fn]) sums[fn][partOf[losses.context[loss]]] += losses.value[loss];
      });
    }
    return functions.map((fn) => sums[fn]);
  }
}
