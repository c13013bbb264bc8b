// The hits of each instruction under the selection, and their working sets and cells. These follow
// profile/heat.c, which found the instructions and put them in order.

/** @import { Measure } from "./measure.js" */
/** @import { Job } from "./model.js" */

const CACHE_LINE_SIZE = 64;
const PAGE_SIZE = 4096;
const LARGE_GAP_ROWS = 4;
export const CELLS_IN_A_ROW = 128;

/** @typedef {{spots: number[], hits: Float64Array}} Heat */
/** @typedef {{spots: number[], column: number, hits: number}} Cell */
/** @typedef {{object: number, high: number, low: number, cells: Cell[]}} CellRow */

/**
 * An instruction that took no time by a trace's clock still ran, so all its events count for that.
 * @param {Measure} measure
 * @returns {Heat}
 */
export function findHeat(measure) {
  const { job, event, filter } = measure;
  const rows = job.tracedRows ?? job.rows;
  const isKept = rows.contexts.map(filter.keeps);
  const column = event.isExact || !event.countsSamples ? "value" : "samples";
  const amounts = job.tracedRows ? rows[column] : measure[column].ofRow;
  const traced = job.events.flatMap(({ isExact, ids }) => (isExact && event.isExact ? ids : []));
  const [own, others] = [new Set(event.ids), new Set(traced)];

  const hits = new Float64Array(job.spots.low.length);
  const ran = new Uint8Array(hits.length);
  for (let row = 0; row < amounts.length; row++) {
    const spot = rows.spot[row] - 1;
    if (spot < 0 || !amounts[row] || !isKept[rows.context[row]]) continue;
    if (own.has(rows.event[row])) hits[spot] += amounts[row];
    if (hits[spot] || others.has(rows.event[row])) ran[spot] = 1;
  }
  /** @type {number[]} */
  const spots = [];
  ran.forEach((hasRun, spot) => hasRun && spots.push(spot));
  return { spots, hits };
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
  add({ object, high, low, length }, spot, hits) {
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
    this.instructions++;
    this.bytes += newUnits(1);
    this.lines += newUnits(CACHE_LINE_SIZE);
    this.pages += newUnits(PAGE_SIZE);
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
