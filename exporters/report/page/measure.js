// A measure is one event of one job, filtered by the selection. The views get their sums from it.
//
// A subtree's rows are adjacent, so with prefix sums over the rows any node's weight is one
// subtraction. A new selection therefore costs a pass over the rows but none over the tree.
import { memoizeLast } from "./memoize.js";
import { ROOT } from "./data.js";

/** @import { EventInfo } from "./types.js" */
/** @import { Context, Job, Stacks } from "./data.js" */

/**
 * @typedef {object} Filter
 * @property {(context: Context) => boolean} keeps
 * @property {[number, number] | null} window in nanoseconds, end excluded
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
    for (let node = ROOT + 1; node < nodes; ) {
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
function rowsThrough({ tree: { count, fn, end, firstRow } }, isWanted) {
  const found = new Uint8Array(firstRow[count]);
  for (let node = ROOT + 1; node < count; ) {
    if (isWanted[fn[node]]) found.fill(1, firstRow[node], firstRow[end[node]]);
    node = isWanted[fn[node]] ? end[node] : node + 1;
  }
  return found;
}

/**
 * How many samples of a job's timeline come before this time.
 * @param {Job} job
 * @param {number} nanoseconds
 */
export function samplesBefore({ timeline: { time, tick } }, nanoseconds) {
  let [low, high] = [0, time.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (time[middle] * tick < nanoseconds) low = middle + 1;
    else high = middle;
  }
  return low;
}

/**
 * Sums the intervals of a derived event within a window, by row. As with --time, the window cuts
 * the time of an interval that crosses its edge, and has all of that interval's samples.
 * @param {Job} job
 * @param {[number, number]} window
 * @param {Float64Array} amounts by sample
 * @param {boolean} areTimes
 */
function sumIntervals({ rows, timeline: { row, intervals } }, [from, to], amounts, areTimes) {
  const ofRow = new Float64Array(rows.node.length);
  if (!intervals) return ofRow;
  const { start, length, count } = intervals;
  for (let at = 0; at < row.length; at++) {
    const within = Math.min(start[at] + length[at], to) - Math.max(start[at], from);
    if (within <= 0) continue;
    const isCut = within < length[at] && (areTimes || count[at] > 1);
    ofRow[row[at]] += isCut ? Math.floor(within * (amounts[at] / length[at])) : amounts[at];
  }
  return ofRow;
}

/**
 * @param {Job} job
 * @param {Float64Array} amounts by row
 * @param {Uint8Array} kept likewise
 * @param {Float64Array} ofRow where the result goes
 */
function weighRows(job, amounts, kept, ofRow = new Float64Array(kept.length)) {
  for (let row = 0; row < kept.length; row++) ofRow[row] = kept[row] * amounts[row];
  return new Weights(job, ofRow);
}

/**
 * The members of a measure that a flamegraph needs.
 * @typedef {"job" | "event" | "value" | "samples" | "showsSamples" | "functionCount"} LayerKey
 * @typedef {Pick<Measure, LayerKey>} Layer
 */

export class Measure {
  /** @type {Uint8Array | undefined} */
  #kept;
  /** @type {Partial<Record<"value" | "samples", Weights>>} */
  #weights = {};
  /** @type {Partial<Record<"value" | "samples", Costs>>} */
  #costs = {};

  /**
   * @param {Job} job
   * @param {EventInfo} event
   * @param {Filter} filter
   * @param {number} functionCount
   */
  constructor(job, event, filter, functionCount) {
    this.job = job;
    this.event = event;
    this.filter = filter;
    this.functionCount = functionCount;
  }

  /** By row: 1 if the filter keeps it, ignoring the time window. */
  get kept() {
    if (this.#kept) return this.#kept;
    const { job, event, filter } = this;
    const { context, event: eventOf } = job.rows;
    const kept = filter.matches
      ? rowsThrough(job, filter.matches)
      : new Uint8Array(context.length).fill(1);
    const isOwn = new Uint8Array(Math.max(...event.ids) + 1);
    for (const id of event.ids) isOwn[id] = 1;
    const contexts = Uint8Array.from(job.rows.contexts.map(filter.keeps), Number);
    for (let row = 0; row < kept.length; row++) {
      kept[row] &= eventOf[row] < isOwn.length ? isOwn[eventOf[row]] & contexts[context[row]] : 0;
    }
    return (this.#kept = kept);
  }

  /**
   * Returns a copy with part of the filter changed, and optionally on a trace's instruction stacks.
   * @param {Partial<Filter>} change
   * @param {Stacks | null} stacks
   */
  withFilter(change, stacks = null) {
    const { job, event, filter, functionCount } = this;
    return new Measure({ ...job, ...stacks }, event, { ...filter, ...change }, functionCount);
  }

  /**
   * By function: its self cost, including that of the functions inlined in it.
   * @param {"value" | "samples"} column
   */
  realCosts(column) {
    const { tree, frames, rows } = this.job;
    const { ofRow } = this[column];
    const costs = new Float64Array(this.functionCount);
    for (let row = 0; row < ofRow.length; row++) {
      if (!ofRow[row]) continue;
      let node = rows.node[row];
      while (frames.isInlined[tree.frame[node]] && tree.parent[node]) node = tree.parent[node];
      costs[tree.fn[node]] += ofRow[row];
    }
    return costs;
  }

  /**
   * By function: the fraction of its `realCosts` in a wider measure that is also in this one. It
   * scales figures that are known only for the wider measure.
   * @param {Measure} wider
   * @param {"value" | "samples"} column
   */
  sharesOf(wider, column) {
    const whole = wider.realCosts(column);
    return this.realCosts(column).map((cost, fn) => cost && Math.min(cost / whole[fn], 1));
  }

  /**
   * Returns a layer that has the weights of only some rows.
   * @param {Uint8Array} only by row
   * @returns {Layer}
   */
  narrowed(only) {
    const { job, event, showsSamples, functionCount } = this;
    const samples = memoizeLast(() => weighRows(job, this.samples.ofRow, only));
    const value = weighRows(job, this.value.ofRow, only);
    return {
      job,
      event,
      showsSamples,
      functionCount,
      value,
      get samples() {
        return samples();
      },
    };
  }

  /** @param {"value" | "samples"} column */
  #weigh(column) {
    const { job, kept } = this;
    const { window } = this.filter;
    if (!window) return weighRows(job, job.rows[column], kept);
    const { row, [column]: amounts } = job.timeline;
    if (this.event.isDerived) {
      const areTimes = column === "value" && this.event.hasIntervals;
      return weighRows(job, sumIntervals(job, window, amounts, areTimes), kept);
    }
    const ofRow = new Float64Array(kept.length);
    const end = samplesBefore(job, window[1]);
    for (let at = samplesBefore(job, window[0]); at < end; at++) ofRow[row[at]] += amounts[at];
    return weighRows(job, ofRow, kept, ofRow);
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

  /**
   * Pruned weight has no times or stacks, so it is left out if there is a window or a search.
   * @param {(loss: number) => void} visit
   */
  #eachLoss(visit) {
    if (this.filter.window || this.filter.matches) return;
    const { event, context } = this.job.losses;
    const isKept = this.job.rows.contexts.map(this.filter.keeps);
    for (let loss = 0; loss < event.length; loss++) {
      if (isKept[context[loss]] && this.event.ids.includes(event[loss])) visit(loss);
    }
  }

  /**
   * The self and total cost of each function.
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
   * The costs of one function, without a pass over the tree.
   * @param {number} fn
   * @param {number[]} nodes all of the function's nodes, in order
   * @param {"value" | "samples"} column
   * @returns {Record<CostKind, number>}
   */
  costOf(fn, nodes, column) {
    const { tree, losses } = this.job;
    const weights = this[column];
    let [self, total, countedUpTo] = [0, 0, ROOT];
    for (const node of nodes) {
      self += weights.self(node);
      if (node < countedUpTo) continue;
      total += weights.total(node);
      countedUpTo = tree.end[node];
    }
    this.#eachLoss((loss) => (total += losses.fn[loss] === fn ? losses[column][loss] : 0));
    return { self, total };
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
   * The whole weight of each group of contexts.
   * @param {{groups: unknown[], groupOf: Uint32Array}} grouping
   */
  byGroup({ groups, groupOf }) {
    const sums = new Float64Array(groups.length);
    const { context } = this.job.rows;
    const { ofRow } = this.value;
    for (let row = 0; row < ofRow.length; row++) sums[groupOf[context[row]]] += ofRow[row];
    return sums;
  }

  /**
   * For each of the given functions, its cost in each group of contexts.
   * @param {{groups: unknown[], groupOf: Uint32Array}} grouping
   * @param {number[]} functions
   * @param {CostKind} kind
   */
  costsByGroup({ groups, groupOf }, functions, kind) {
    const { rows, losses } = this.job;
    const { ofRow } = this.value;
    const isWanted = new Uint8Array(this.functionCount);
    /** @type {Float64Array[]} */
    const sums = new Array(this.functionCount);
    for (const fn of functions) [isWanted[fn], sums[fn]] = [1, new Float64Array(groups.length)];

    /** @type {(fn: number, first: number, end: number) => void} */
    const addRows = (fn, first, end) => {
      const [own, context] = [sums[fn], rows.context];
      for (let row = first; row < end; row++) own[groupOf[context[row]]] += ofRow[row];
    };
    if (kind === "self") {
      for (let row = 0; row < ofRow.length; row++) {
        if (isWanted[rows.fn[row]]) addRows(rows.fn[row], row, row + 1);
      }
    } else {
      eachRunThrough(this.job, isWanted, addRows);
      this.#eachLoss((loss) => {
        const fn = losses.fn[loss];
        if (isWanted[fn]) sums[fn][groupOf[losses.context[loss]]] += losses.value[loss];
      });
    }
    return functions.map((fn) => sums[fn]);
  }
}
