// The hits of each instruction under the selection, and their working sets and cells. This mirrors
// profile/analysis/heat.c, which found and sorted the instructions. A `range` is an index into
// job.ranges, and is usually one instruction.
import { CONSTANTS } from "./constants.js";
import { Measure } from "./measure.js";

/** @import { Job } from "./data.js" */

/** @typedef {{ranges: number[], hits: Float64Array, isEstimate: boolean}} Heat */
/** @typedef {{ranges: number[], column: number, hits: number}} Cell */
/** @typedef {{object: number, high: number, low: number, cells: Cell[]}} CellRow */

/**
 * Returns the hits of each row of a job's instructions. A trace may lack the stacks or times that
 * the filter needs. Then each function's hits are distributed over its instructions as they would
 * be without that part of the filter.
 * @param {Measure} measure
 * @param {"value" | "samples"} [wanted] what to sum in place of hits
 */
export function weighInstructions(measure, wanted) {
  const { job, event, filter } = measure;
  const column = wanted ?? (event.isExact || !event.countsSamples ? "value" : "samples");
  if (!job.traced) return { amounts: measure[column].ofRow, isEstimate: false };

  const { stacks, rows } = job.traced;
  const known = {
    window: stacks?.timeline.time.length ? filter.window : null,
    matches: stacks && filter.matches,
  };
  const isKept = rows.contexts.map(filter.keeps);
  const amounts = stacks
    ? measure.withFilter(known, stacks)[column].ofRow
    : rows[column].map((amount, row) =>
        isKept[rows.context[row]] && event.ids.includes(rows.event[row]) ? amount : 0,
      );
  const isEstimate = known.window !== filter.window || known.matches !== filter.matches;
  if (isEstimate) {
    const shares = measure.sharesOf(measure.withFilter(known), column);
    for (let row = 0; row < amounts.length; row++) {
      if (amounts[row]) amounts[row] *= shares[job.ranges.fn[rows.range[row] - 1]] ?? 0;
    }
  }
  return { amounts, isEstimate };
}

/**
 * In a trace, an instruction can run without taking any time, so the instruction count decides
 * which ones ran.
 * @param {Measure} measure
 * @returns {Heat}
 */
export function findHeat(measure) {
  const { job, event, filter, functionCount } = measure;
  const { range } = job.traced?.rows ?? job.rows;
  /** @param {Float64Array} amounts by row */
  const byRange = (amounts) => {
    const sums = new Float64Array(job.ranges.low.length + 1);
    for (let row = 0; row < amounts.length; row++) sums[range[row]] += amounts[row];
    return sums.subarray(1);
  };
  const { amounts, isEstimate } = weighInstructions(measure);
  const hits = byRange(amounts);
  const count = job.events.find(({ isExact, name }) => isExact && name === "instructions");
  const runs =
    count && event.isExact && event !== count
      ? byRange(weighInstructions(new Measure(job, count, filter, functionCount)).amounts)
      : hits;

  /** @type {number[]} */
  const ranges = [];
  hits.forEach((own, range) => (own || runs[range]) && ranges.push(range));
  return { ranges, hits, isEstimate };
}

export class WorkingSet {
  hits = 0;
  instructions = 0;
  bytes = 0;
  lines = 0;
  pages = 0;
  #object = -1;
  #high = 0;
  #end = 0;

  /** @param {number} range the first range in the set */
  constructor(range) {
    this.range = range;
  }

  /**
   * Instructions come in order of address, and may overlap, as when a jump skips a prefix.
   * @param {Job["ranges"]} ranges
   * @param {number} range
   * @param {number} hits
   */
  add(ranges, range, hits) {
    const { object, high, low, length } = ranges;
    const known = object[range] === this.#object && high[range] === this.#high ? this.#end : 0;
    const start = low[range];
    const end = start + length[range];
    /** @param {number} size */
    const newUnits = (size) =>
      Math.max(
        Math.ceil(end / size) - Math.max(Math.floor(start / size), Math.ceil(known / size)),
        0,
      );
    this.hits += hits;
    this.instructions += ranges.instructions[range];
    this.bytes += newUnits(1) - ranges.idleBytes[range];
    this.lines += newUnits(CONSTANTS.cacheLineSize) - ranges.idleLines[range];
    this.pages += newUnits(CONSTANTS.pageSize) - ranges.idlePages[range];
    this.#object = object[range];
    this.#high = high[range];
    this.#end = Math.max(known, end);
  }
}

/**
 * @param {Job} job
 * @param {Heat} heat
 * @param {(range: number) => number} keyOf
 */
export function findWorkingSets(job, { ranges, hits }, keyOf) {
  /** @type {Map<number, WorkingSet>} */
  const sets = new Map();
  for (const range of ranges) {
    let set = sets.get(keyOf(range));
    if (!set) sets.set(keyOf(range), (set = new WorkingSet(range)));
    set.add(job.ranges, range, hits[range]);
  }
  return [...sets.values()];
}

/**
 * Returns the lines of the map. Each is a row of cells, null for a long run of empty rows, or an
 * object's number for its heading. An instruction belongs to the cell that it begins in.
 * @param {Job} job
 * @param {Heat} heat
 * @param {number} size of a cell: a power of two
 */
export function layOutCells({ ranges: { object, high, low } }, { ranges, hits }, size) {
  const rowSize = size * CONSTANTS.cellsInARow;
  /** @type {(CellRow | number | null)[]} */
  const lines = [];
  /** @type {CellRow | undefined} */
  let row;
  for (const range of ranges.filter((range) => hits[range])) {
    const start = low[range] - (low[range] % rowSize);
    if (row?.object !== object[range] || row.high !== high[range] || row.low !== start) {
      if (row?.object !== object[range]) lines.push(object[range]);
      else if (row.high !== high[range] || start - row.low > CONSTANTS.bandBreakRows * rowSize)
        lines.push(null);
      else {
        for (let empty = row.low + rowSize; empty < start; empty += rowSize) {
          lines.push({ ...row, low: empty, cells: [] });
        }
      }
      lines.push((row = { object: object[range], high: high[range], low: start, cells: [] }));
    }
    const column = Math.floor((low[range] - start) / size);
    if (row.cells.at(-1)?.column !== column) row.cells.push({ ranges: [], column, hits: 0 });
    const cell = row.cells[row.cells.length - 1];
    cell.ranges.push(range);
    cell.hits += hits[range];
  }
  return lines;
}
