// A subsecond-offset heat map, as in FlameScope. Each column is a second, which runs from its top
// down, so work that recurs shows as a pattern. Choosing cells sets the time window.
import { heatShade, themeColor } from "../colors.js";
import { html, makeCanvas, onDrag, onHover, onKeys, showBetween, showTip } from "../dom.js";
import { amount, duration } from "../format.js";
import { go } from "../state.js";
import { weighSlices, wholeTime } from "../timeline.js";
import { colorScale, remark } from "../widgets.js";
import { besideNames, timeAxis } from "./time_axis.js";

/** @import { Point } from "../dom.js" */
/** @import { ViewModel } from "../view_model.js" */

const CELLS_IN_A_COLUMN = 50;
const CELL_HEIGHT = 3; // pixels, as are the next two
const NARROWEST_COLUMN = 2;
const WIDEST_COLUMN = 120;

/** The cells are numbered in order of time. */
class SubsecondGrid {
  /**
   * A column is a second, or another power of ten if there would be too few or too many.
   * @param {import("../data.js").Job} job
   * @param {number} room in pixels
   */
  constructor(job, room) {
    const [, last] = wholeTime(job);
    const fitting = 10 ** Math.ceil(Math.log10((last * NARROWEST_COLUMN) / room));
    const usual = Math.min(10 ** Math.floor(Math.log10(last / 2)), 1e9);
    this.columnLength = Math.max(usual, fitting, 1);
    this.rows = Math.min(CELLS_IN_A_COLUMN, this.columnLength);
    this.cellLength = this.columnLength / this.rows;
    this.count = Math.ceil(last / this.cellLength);
    this.columns = Math.ceil(this.count / this.rows);
    this.width = Math.min(room, this.columns * WIDEST_COLUMN);
    this.height = this.rows * CELL_HEIGHT;
  }

  /**
   * The top left and bottom right corners.
   * @param {number} cell
   */
  cornersOf(cell) {
    const [column, y] = [Math.floor(cell / this.rows), (cell % this.rows) * CELL_HEIGHT];
    const edgeOf = (/** @type {number} */ edge) => Math.round((edge * this.width) / this.columns);
    return [
      { x: edgeOf(column), y },
      { x: edgeOf(column + 1), y: y + CELL_HEIGHT },
    ];
  }

  /** @param {Point} point */
  nearestCell({ x, y }) {
    const column = Math.max(Math.floor((x * this.columns) / this.width), 0);
    const row = Math.max(Math.min(Math.floor(y / CELL_HEIGHT), this.rows - 1), 0);
    return Math.min(column * this.rows + row, this.count - 1);
  }

  /**
   * The time from one cell to another, both included.
   * @param {number} one
   * @param {number} other
   */
  span(one, other) {
    return [Math.min(one, other), Math.max(one, other) + 1].map((edge) => edge * this.cellLength);
  }
}

/**
 * Paints the cells, and fades those outside the window.
 * @param {CanvasRenderingContext2D} ctx
 * @param {SubsecondGrid} grid
 * @param {string[]} shades by cell
 * @param {number[] | null} window
 */
function paintCells(ctx, grid, shades, window) {
  ctx.clearRect(0, 0, grid.width, grid.height);
  shades.forEach((shade, cell) => {
    const [from, to] = grid.cornersOf(cell);
    const [start, end] = grid.span(cell, cell);
    ctx.globalAlpha = window && (end <= window[0] || start >= window[1]) ? 0.25 : 1;
    ctx.fillStyle = shade;
    ctx.fillRect(from.x, from.y, to.x - from.x - Number(to.x - from.x > 8), CELL_HEIGHT);
  });
}

/**
 * Lets the keyboard move over the cells. One Enter begins a window, and the next ends it.
 * @param {HTMLCanvasElement} canvas
 * @param {SubsecondGrid} grid
 * @param {number} cell where it starts
 * @param {object} on
 * @param {(cell: number) => string[]} on.describe
 * @param {(one: number, other: number) => void} on.preview
 * @param {(one: number, other: number) => void} on.choose
 */
function addCellCursor(canvas, grid, cell, { describe, preview, choose }) {
  const cursor = html("div", { class: "cursor", hidden: true });
  /** @type {number | null} */
  let first = null;
  /** @param {number} by */
  const move = (by) => {
    if (cell + by >= 0 && cell + by < grid.count) cell += by;
    const [from, to] = grid.cornersOf(cell);
    showBetween(cursor, from, to);
    showTip(canvas, from, describe(cell));
    if (first !== null) preview(first, cell);
  };
  onKeys(canvas, {
    ArrowLeft: () => move(-grid.rows),
    ArrowRight: () => move(grid.rows),
    ArrowUp: () => move(-1),
    ArrowDown: () => move(1),
    Enter() {
      if (first !== null) choose(first, cell);
      first = first === null ? cell : null;
      move(0);
    },
  });
  canvas.addEventListener("blur", () => (cursor.hidden = true));
  return cursor;
}

/**
 * @param {ViewModel} model
 * @param {number} room in pixels
 */
export function drawSubsecondMap({ job, main, event, window }, room) {
  const grid = new SubsecondGrid(job, room);
  const { count, cellLength, columnLength } = grid;
  const sums = weighSlices(main, { start: 0, end: count * cellLength, count });
  const most = sums.reduce((a, b) => Math.max(a, b));
  const well = themeColor("well");
  const shades = Array.from(sums, (sum) => (sum ? heatShade(sum / most) : well));

  const ariaLabel = "Heat map of time. Arrow keys move, and Enter starts or ends a time range.";
  const { canvas, ctx } = makeCanvas("subsecond", ariaLabel, grid.width, grid.height);
  paintCells(ctx, grid, shades, window);

  /** @type {(one: number, other: number) => number[]} */
  const secondsOf = (one, other) => grid.span(one, other).map((time) => time / 1e9);
  /** @param {number} cell */
  const describe = (cell) => [
    `${secondsOf(cell, cell).join(" – ")} s`,
    `${event.name}: ${amount(event, sums[cell])}`,
  ];
  /** @type {(one: number, other: number) => void} */
  const preview = (one, other) => paintCells(ctx, grid, shades, grid.span(one, other));
  /** @type {(one: number, other: number) => void} */
  const choose = (one, other) => go({ time: secondsOf(one, other).join() });
  onHover(canvas, (point) => describe(grid.nearestCell(point)));
  onDrag(canvas, {
    drag: (from, to) => preview(grid.nearestCell(from), grid.nearestCell(to)),
    drop: (from, to) => choose(grid.nearestCell(from), grid.nearestCell(to)),
    click: (at) => choose(grid.nearestCell(at), grid.nearestCell(at)),
  });
  const start = Math.max(Math.min(Math.floor((window?.[0] ?? 0) / cellLength), count - 1), 0);
  const cursor = addCellCursor(canvas, grid, start, { describe, preview, choose });

  const legend = html(
    "div",
    { class: "subsecond-legend" },
    remark(`A column is ${duration(columnLength)}`),
    remark(`A cell is ${duration(cellLength)}`),
    colorScale("0", [0, 0.25, 0.5, 0.75, 1].map(heatShade), amount(event, most)),
  );
  const axis = timeAxis({ start: 0, end: grid.columns * columnLength }, columnLength);
  axis.style.width = `${grid.width}px`;
  return besideNames(legend, html("div", { class: "picture" }, canvas, cursor), axis);
}
