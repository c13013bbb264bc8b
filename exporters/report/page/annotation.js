// A function's costs by source line and by instruction, under the selection. This mirrors
// profile/analysis/annotate/annotation.c. An `item` is an index into a list of lines or of
// instructions.
import { branchesOf, matchingEndpoints, weighEdges } from "./branches.js";
import { ROOT } from "./data.js";
import { baseName } from "./format.js";
import { weighInstructions } from "./heat.js";
import { findListedParts, instructionOf, isCallSite } from "./listing.js";
import { Weights } from "./measure.js";
import { memoizeLast } from "./memoize.js";

/** @import { CostTable } from "./comparison.js" */
/** @import { Branches, Job } from "./data.js" */
/** @import { ListedPart } from "./listing.js" */
/** @import { Costs, Measure } from "./measure.js" */

/**
 * @typedef {object} BranchCounts
 * @property {Float64Array} taken by item
 * @property {Float64Array | null} mispredicted likewise, if the CPU said
 * @property {boolean} isEstimate
 * @property {boolean} lacksRarest whether some branches have lost their places
 */

/**
 * @typedef {object} Annotation
 * @property {CostTable} main
 * @property {CostTable | null} divisor
 * @property {CostTable | null} base
 * @property {BranchCounts | null} branches
 * @property {boolean} hasTotals
 */

/** The items that come before a function's lines. */
export const NO_LINE = 0;
export const UNPLACED = 1;

/**
 * @param {Measure} measure
 * @param {(column: "value" | "samples") => Costs} compute
 * @returns {CostTable}
 */
function costTable(measure, compute) {
  /** @type {Partial<Record<"value" | "samples", Costs>>} */
  const known = {};
  return {
    event: measure.event,
    value: measure.value,
    get samples() {
      return measure.samples;
    },
    costs: (column = "value") => (known[column] ??= compute(column)),
  };
}

/**
 * @param {Measure} measure
 * @param {Branches | null | undefined} branches
 * @param {number} count of items
 * @param {(edge: number) => number} itemOf negative for none
 * @returns {BranchCounts | null}
 */
function countBranches(measure, branches, count, itemOf) {
  if (!branches) return null;
  const { edges, stride, stacks } = branches;
  const sums = weighEdges(measure, branches);
  const isMatch = matchingEndpoints(measure, branches);
  const [taken, mispredicted] = [new Float64Array(count), new Float64Array(count)];
  sums.entries.forEach((entries, edge) => {
    const item = itemOf(edge);
    if (item < 0 || !(isMatch[edges.from[edge]] || isMatch[edges.to[edge]])) return;
    taken[item] += entries;
    mispredicted[item] += sums.mispredicted[edge];
  });
  return {
    taken,
    mispredicted: sums.judged.some(Boolean) ? mispredicted : null,
    isEstimate: measure.filter.window !== null && !(stride === 1 && stacks.time.length),
    lacksRarest: edges.hasAddresses.includes(0),
  };
}

/**
 * @param {Job} job
 * @param {number} fn
 */
function framesOfFunction({ frames }, fn) {
  const own = [];
  for (let frame = 0; frame < frames.fn.length; frame++) {
    if (frames.fn[frame] === fn) own.push(frame);
  }
  return own;
}

/**
 * Edits above a function move all its lines, and a build in another directory changes its path. So
 * a line of another job is taken as a distance from the function's first line.
 * @param {Job} own
 * @param {number} fn
 * @returns {(job: Job, frame: number) => {file: string, line: number}}
 */
function lineMatcher(own, fn) {
  /** @type {(job: Job, frame: number) => string} */
  const overloadOf = ({ frames, texts }, frame) =>
    `${frames.linkage[frame]} ${baseName(texts[frames.file[frame]])}`;
  /** @type {(job: Job, frame: number) => number} */
  const startOf = ({ frames }, frame) =>
    frames.firstLine[frame] <= frames.line[frame] ? frames.firstLine[frame] : 0;
  /** @type {Map<string, {file: string, start: number}[]>} */
  const declarations = new Map();
  for (const frame of framesOfFunction(own, fn)) {
    const [file, start] = [own.texts[own.frames.file[frame]], startOf(own, frame)];
    const known = declarations.get(overloadOf(own, frame)) ?? [];
    if (known.some((other) => other.file === file && other.start === start)) continue;
    declarations.set(overloadOf(own, frame), [...known, { file, start }]);
  }
  return (job, frame) => {
    const [file, line] = [job.texts[job.frames.file[frame]], job.frames.line[frame]];
    const start = startOf(job, frame);
    const known = declarations.get(overloadOf(job, frame)) ?? [];
    if (!known.length || known.some((other) => other.file === file && other.start === start)) {
      return { file, line };
    }
    const moved = known.find((other) => other.start) ?? known[0];
    return { file: moved.file, line: start && moved.start ? line - start + moved.start : line };
  };
}

export const annotateLines = memoizeLast(
  /**
   * @param {Measure} main
   * @param {Measure | null} divisor
   * @param {Measure | null} base
   * @param {number} fn
   * @returns {Annotation & {lines: {file: string, line: number}[]}}
   */
  (main, divisor, base, fn) => {
    const lines = [NO_LINE, UNPLACED].map(() => ({ file: "", line: 0 }));
    /** @type {Map<string, number>} */
    const items = new Map();
    const placeOf = lineMatcher(main.job, fn);
    /** @param {Measure} measure */
    const itemsByFrame = ({ job }) => {
      const itemOf = new Int32Array(job.frames.fn.length).fill(-1);
      for (const frame of framesOfFunction(job, fn)) {
        if (job.frames.isUnplaced[frame]) itemOf[frame] = UNPLACED;
        else if (!job.frames.line[frame]) itemOf[frame] = NO_LINE;
        else {
          const place = placeOf(job, frame);
          const key = `${place.line} ${place.file}`;
          if (!items.has(key)) items.set(key, lines.push(place) - 1);
          itemOf[frame] = items.get(key) ?? -1;
        }
      }
      return itemOf;
    };
    /** @param {Measure} measure */
    const tableOf = (measure) => {
      const [itemOf, { frame }] = [itemsByFrame(measure), measure.job.tree];
      const groupOf = new Int32Array(frame.length);
      for (let node = 0; node < frame.length; node++) groupOf[node] = itemOf[frame[node]];
      return costTable(measure, (column) => measure[column].costs(lines.length, groupOf));
    };
    const tables = {
      main: tableOf(main),
      divisor: divisor && tableOf(divisor),
      base: base && tableOf(base),
    };
    const itemOf = itemsByFrame(main);
    const branches = main.event.isExact ? null : branchesOf(main);
    /** @param {number} edge */
    const itemOfEdge = (edge) => itemOf[(branches?.edges.frame[edge] ?? 0) - 1] ?? -1;
    return {
      ...tables,
      lines,
      hasTotals: true,
      branches: countBranches(main, branches, lines.length, itemOfEdge),
    };
  },
);

/**
 * The rows that have a job's instructions, and their tree unless a trace was too long to have one.
 * @param {Job} job
 */
function listedStacks(job) {
  return job.traced ? { rows: job.traced.rows, tree: job.traced.stacks?.tree } : job;
}

/**
 * @param {Job} job
 * @param {number[]} instructions
 * @returns {(listed: number) => number} the item that a `listed` column refers to, or -1
 */
function itemFinder({ listing }, instructions) {
  const itemOf = new Int32Array(listing?.low.length ?? 0).fill(-1);
  instructions.forEach((instruction, item) => (itemOf[instruction] = item));
  return (listed) => (listed ? itemOf[instructionOf(listed)] : -1);
}

/**
 * A row says which instruction its stack ends at, and a node which one it makes its calls from.
 * @param {Measure} measure
 * @param {number[]} instructions
 * @param {number} count of items
 */
function instructionCosts(measure, instructions, count) {
  const { rows, tree } = listedStacks(measure.job);
  const itemOf = itemFinder(measure.job, instructions);
  return costTable(measure, (column) => {
    const { amounts } = weighInstructions(measure, column);
    const [self, total] = [new Float64Array(count), new Float64Array(count)];
    const countedUpTo = new Uint32Array(count);
    /** @type {(node: number, first: number, end: number) => void} */
    const addRows = (node, first, end) => {
      for (let row = first; row < end; row++) {
        const item = itemOf(rows.listed[row]);
        if (item < 0) continue;
        self[item] += amounts[row];
        if (node >= countedUpTo[item]) total[item] += amounts[row];
      }
    };
    if (!tree) {
      addRows(ROOT, 0, amounts.length);
      return { self, total };
    }
    const weights = new Weights({ ...measure.job, tree }, amounts);
    for (let node = ROOT + 1; node < tree.count; node++) {
      const item = itemOf(tree.listed[node]);
      if (item >= 0 && node >= countedUpTo[item]) {
        total[item] += weights.total(node);
        countedUpTo[item] = tree.end[node];
      }
      addRows(node, tree.firstRow[node], tree.firstRow[node + 1]);
    }
    return { self, total };
  });
}

/**
 * The code does not say what a call through a pointer calls, but the stacks do.
 * @param {Measure} measure
 * @param {number[]} instructions
 * @returns {Map<number, number[]>} by item: the functions that it called, the heaviest first
 */
function findCallees(measure, instructions) {
  const { job } = measure;
  const stacks = job.traced ? job.traced.stacks : job;
  if (!stacks) return new Map();
  const { tree, frames } = stacks;
  const itemOf = itemFinder(job, instructions);
  const weights = new Weights({ ...job, tree }, weighInstructions(measure, "value").amounts);
  /** @type {Map<number, Map<number, number>>} */
  const calls = new Map();
  for (let node = ROOT + 1; node < tree.count; node++) {
    const site = tree.listed[tree.parent[node]];
    const item = isCallSite(site) ? itemOf(site) : -1;
    if (item < 0 || !weights.total(node) || frames.isMarker[tree.frame[node]]) continue;
    const callees = calls.get(item) ?? new Map();
    callees.set(tree.fn[node], (callees.get(tree.fn[node]) ?? 0) + weights.total(node));
    calls.set(item, callees);
  }
  return new Map(
    Array.from(calls, ([item, callees]) => [
      item,
      [...callees].sort((a, b) => b[1] - a[1]).map(([fn]) => fn),
    ]),
  );
}

/**
 * Returns the reference's own number for each of a function's instructions, or -1 where it has not
 * listed that symbol. Returns null if it has a symbol whose code is not the same.
 * @param {Job} job
 * @param {ListedPart[]} parts
 * @param {Job} reference
 * @param {ListedPart[]} theirs
 */
function matchInstructions(job, parts, reference, theirs) {
  /** @type {(job: Job, part: ListedPart) => string} */
  const codeOf = ({ listing, texts }, { instructions }) =>
    instructions.map((at) => listing && `${listing.low[at]} ${texts[listing.text[at]]}`).join();
  const unmatched = [...theirs];
  const codes = theirs.map((part) => codeOf(reference, part));
  const matched = parts.flatMap((part) => {
    const index = codes.indexOf(codeOf(job, part));
    if (index < 0) return part.instructions.map(() => -1);
    codes.splice(index, 1);
    return unmatched.splice(index, 1)[0].instructions;
  });
  return unmatched.length && matched.includes(-1) ? null : matched;
}

/**
 * The reference's costs, if it ran the same code and has listed all of it that has a cost.
 * @param {Job} job
 * @param {ListedPart[]} parts
 * @param {Measure} base
 * @param {number} fn
 * @param {string} name
 */
function baseCosts(job, parts, base, fn, name) {
  const theirs = findListedParts(base.job, name);
  const matched = matchInstructions(job, parts, base.job, theirs);
  if (!matched) return null;
  const isUnlisted = matched.includes(-1) && base.costs().total[fn] > 0;
  return isUnlisted ? null : instructionCosts(base, matched, matched.length);
}

export const annotateInstructions = memoizeLast(
  /**
   * @param {Measure} main
   * @param {Measure | null} divisor
   * @param {Measure | null} base
   * @param {number} fn
   * @param {string} name
   */
  (main, divisor, base, fn, name) => {
    const { job, event } = main;
    const parts = findListedParts(job, name);
    const instructions = parts.flatMap((part) => part.instructions);
    const count = instructions.length;
    const itemOf = itemFinder(job, instructions);
    const tables = job.traced ? job.traced.branches : job.branches;
    const branches = tables?.rows.event.some((id) => event.ids.includes(id)) ? tables : null;
    /** @param {number} edge */
    const itemOfEdge = (edge) => itemOf(branches?.edges.listed[edge] ?? 0);
    const jobs = base ? [job, base.job] : [job];
    return {
      parts,
      main: instructionCosts(main, instructions, count),
      divisor: divisor && instructionCosts(divisor, instructions, count),
      base: base && baseCosts(job, parts, base, fn, name),
      branches: countBranches(main, branches, count, itemOfEdge),
      hasTotals: jobs.every((one) => listedStacks(one).tree),
      callees: findCallees(main, instructions),
      isEstimate: weighInstructions(main, "value").isEstimate,
    };
  },
);
