// The hits of each instruction under the selection, and their working sets and cells. These follow
// profile/analysis/heat.c, which found the instructions and put them in order.
import { Measure } from "./measure.js";

/** @import { Job } from "./model.js" */

const CACHE_LINE_SIZE = 64;
const PAGE_SIZE = 4096;
const LARGE_GAP_ROWS = 4;
export const CELLS_IN_A_ROW = 128;

/** @typedef {{spots: number[], hits: Float64Array, isEstimate: boolean}} Heat */
/** @typedef {{spots: number[], column: number, hits: number}} Cell */
/** @typedef {{object: number, high: number, low: number, cells: Cell[]}} CellRow */

/**
 * By row of a job's instructions: its hits. A trace may lack the stacks or the times that the
 * filter asks for. Then a function's hits are spread over it as without that part of the filter.
 * @param {Measure} measure
 */
function weighInstructions(measure) {
  const { job, event, filter } = measure;
  const column = event.isExact || !event.countsSamples ? "value" : "samples";
  if (!job.traced) return { amounts: measure[column].ofRow, isEstimate: false };

  const { stacks, rows } = job.traced;
  const known = {
    window: stacks?.moments.time.length ? filter.window : null,
    matches: stacks && filter.matches,
  };
  const isKept = rows.contexts.map(filter.keeps);
  const amounts = stacks
    ? measure.but(known, stacks)[column].ofRow
    : rows[column].map((amount, row) =>
        isKept[rows.context[row]] && event.ids.includes(rows.event[row]) ? amount : 0,
      );
  const isEstimate = known.window !== filter.window || known.matches !== filter.matches;
  if (isEstimate) {
    const shares = measure.sharesOf(measure.but(known), column);
    for (let row = 0; row < amounts.length; row++) {
      if (amounts[row]) amounts[row] *= shares[job.spots.fn[rows.spot[row] - 1]] ?? 0;
    }
  }
  return { amounts, isEstimate };
}

/**
 * An instruction that took no time by a trace's clock still ran, so there its count says which did.
 * @param {Measure} measure
 * @returns {Heat}
 */
export function findHeat(measure) {
  const { job, event, filter, functionCount } = measure;
  const { spot } = job.traced?.rows ?? job.rows;
  /** @param {Float64Array} amounts by row */
  const bySpot = (amounts) => {
    const sums = new Float64Array(job.spots.low.length + 1);
    for (let row = 0; row < amounts.length; row++) sums[spot[row]] += amounts[row];
    return sums.subarray(1);
  };
  const { amounts, isEstimate } = weighInstructions(measure);
  const hits = bySpot(amounts);
  const count = job.events.find(({ isExact, name }) => isExact && name === "instructions");
  const runs =
    count && event.isExact && event !== count
      ? bySpot(weighInstructions(new Measure(job, count, filter, functionCount)).amounts)
      : hits;

  /** @type {number[]} */
  const spots = [];
  hits.forEach((own, spot) => (own || runs[spot]) && spots.push(spot));
  return { spots, hits, isEstimate };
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

  /** @param {number} spot its first */
  constructor(spot) {
    this.spot = spot;
  }

  /**
   * Instructions come in order of address, and may overlap, as when a jump skips a prefix.
   * @param {Job["spots"]} spots
   * @param {number} spot
   * @param {number} hits
   */
  add(spots, spot, hits) {
    const { object, high, low, length } = spots;
    const known = object[spot] === this.#object && high[spot] === this.#high ? this.#end : 0;
    const start = low[spot];
    const end = start + length[spot];
    /** @param {number} size */
    const newUnits = (size) =>
      Math.max(
        Math.ceil(end / size) - Math.max(Math.floor(start / size), Math.ceil(known / size)),
        0,
      );
    this.hits += hits;
    this.instructions += spots.instructions[spot];
    this.bytes += newUnits(1) - spots.idleBytes[spot];
    this.lines += newUnits(CACHE_LINE_SIZE) - spots.idleLines[spot];
    this.pages += newUnits(PAGE_SIZE) - spots.idlePages[spot];
    this.#object = object[spot];
    this.#high = high[spot];
    this.#end = Math.max(known, end);
  }
}

/**
 * @param {Job} job
 * @param {Heat} heat
 * @param {(spot: number) => number} keyOf
 */
export function findWorkingSets(job, { spots, hits }, keyOf) {
  /** @type {Map<number, WorkingSet>} */
  const sets = new Map();
  for (const spot of spots) {
    let set = sets.get(keyOf(spot));
    if (!set) sets.set(keyOf(spot), (set = new WorkingSet(spot)));
    set.add(job.spots, spot, hits[spot]);
  }
  return [...sets.values()];
}

/**
 * The lines of the map: rows of cells, with null for a large gap, and a number for the heading of
 * that object. An instruction belongs to the cell that it begins in.
 * @param {Job} job
 * @param {Heat} heat
 * @param {number} size of a cell: a power of two
 */
export function layOutCells({ spots: { object, high, low } }, { spots, hits }, size) {
  const rowSize = size * CELLS_IN_A_ROW;
  /** @type {(CellRow | number | null)[]} */
  const lines = [];
  /** @type {CellRow | undefined} */
  let row;
  for (const spot of spots.filter((spot) => hits[spot])) {
    const start = low[spot] - (low[spot] % rowSize);
    if (row?.object !== object[spot] || row.high !== high[spot] || row.low !== start) {
      if (row?.object !== object[spot]) lines.push(object[spot]);
      else if (row.high !== high[spot] || start - row.low > LARGE_GAP_ROWS * rowSize)
        lines.push(null);
      else {
        for (let empty = row.low + rowSize; empty < start; empty += rowSize) {
          lines.push({ ...row, low: empty, cells: [] });
        }
      }
      lines.push((row = { object: object[spot], high: high[spot], low: start, cells: [] }));
    }
    const column = Math.floor((low[spot] - start) / size);
    if (row.cells.at(-1)?.column !== column) row.cells.push({ spots: [], column, hits: 0 });
    const cell = row.cells[row.cells.length - 1];
    cell.spots.push(spot);
    cell.hits += hits[spot];
  }
  return lines;
}
