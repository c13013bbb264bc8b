// The picture of the code heat map. It can be far taller than a canvas may be, so a canvas the size
// of the viewport stays in place and is repainted on scrolling. Zooming changes the size of a cell.
import { heatColor, themeColor } from "../colors.js";
import { FONT, html, makeCanvas, onDrag, onHover, onKeys, showTip } from "../dom.js";
import { address } from "../format.js";
import { CONSTANTS } from "../constants.js";
import { amendState, go, itemsOf } from "../state.js";

/** @import { Point } from "../dom.js" */
/** @import { Cell, CellRow } from "../heat.js" */
/** @import { ViewModel } from "../view_model.js" */

const ADDRESS_WIDTH = 116;
const SCROLLBAR_WIDTH = 16;
const TALLEST_MAP = 440;
const HEADING_HEIGHT = 28;
const ROWS_FOR_AN_ADDRESS = 4;
const FUNCTIONS_IN_A_TIP = 4;
const WHEEL_FOR_A_STEP = 40; // a pinch arrives as many small wheel events
const SCROLL_SETTLES_IN = 100; // milliseconds; browsers limit how often the URL may change
export const LARGEST_CELL = 2 ** 20;

export class CodeMap {
  /** @type {{line: CellRow | number, y: number}[]} */
  lines = [];
  /** @type {{cell: Cell, row: CellRow, y: number}[]} */
  cells = [];
  height = 0;
  most = 0;

  /**
   * @param {ViewModel} model
   * @param {(CellRow | number | null)[]} lines
   * @param {number} size of a cell, in bytes
   * @param {(hits: number) => string} format
   */
  constructor(model, lines, size, format) {
    this.model = model;
    this.size = size;
    this.format = format;
    this.width = model.width - SCROLLBAR_WIDTH;
    this.side = Math.max((this.width - ADDRESS_WIDTH - 2) / CONSTANTS.cellsInARow, 2);
    this.rowHeight = Math.max(Math.round(this.side), 6);
    for (const line of lines) {
      if (line !== null) this.lines.push({ line, y: this.height });
      for (const cell of line && typeof line === "object" ? line.cells : []) {
        this.cells.push({ cell, row: /** @type {CellRow} */ (line), y: this.height });
        this.most = Math.max(this.most, cell.hits);
      }
      this.height += typeof line === "number" ? HEADING_HEIGHT : line ? this.rowHeight : 6;
    }
    this.shownHeight = Math.min(this.height + 8, TALLEST_MAP);
    const ariaLabel = "Code heat map. Arrow keys move, Enter opens a cell, and + and - zoom.";
    const { canvas, ctx } = makeCanvas("code-map", ariaLabel, this.width, this.shownHeight);
    this.canvas = canvas;
    this.ctx = ctx;
    const track = html("div", { style: `height: ${this.height + 8}px` }, canvas);
    this.element = html(
      "div",
      { class: "code-map", style: `height: ${this.shownHeight}px` },
      track,
    );
    /** The index of the outlined cell, or -1. */
    this.current = this.#indexOf(model.state.cell);
    this.#listen();
    queueMicrotask(() => this.#restoreScroll()); // once it is in the page
  }

  /** Scrolls as the URL says, or else to the open cell. From then on the URL follows the scroll. */
  #restoreScroll() {
    const { element, cells } = this;
    const [range, y] = itemsOf(this.model.state.top);
    const anchor = cells[this.#indexOf(range)];
    if (anchor) element.scrollTop = anchor.y - (Number(y) || 0);
    else if (this.current >= 0) element.scrollTop = cells[this.current].y - this.shownHeight / 2;
    this.paint();

    let recorded = element.scrollTop;
    const record = () => {
      if (!element.isConnected || element.scrollTop === recorded) return;
      recorded = element.scrollTop;
      amendState({ top: this.#placeOf(this.#firstBelow(0)) });
    };
    let timer = 0;
    element.addEventListener("scroll", () => {
      this.paint();
      clearTimeout(timer);
      timer = setTimeout(record, SCROLL_SETTLES_IN);
    });
    element.addEventListener("pointerleave", record);
  }

  /**
   * The index of the cell that has this range, or else of the next cell.
   * @param {string} range
   */
  #indexOf(range) {
    return this.cells.findIndex(
      ({ cell: { ranges } }) => ranges[ranges.length - 1] >= parseInt(range),
    );
  }

  /** @param {number} y in the viewport */
  #firstBelow(y) {
    const top = this.element.scrollTop;
    const index = this.cells.findIndex((cell) => cell.y + this.rowHeight > top + y);
    return index < 0 ? this.cells.length - 1 : index;
  }

  /** @param {number} index */
  #isInSight(index) {
    const { y } = this.#cornerOf(index);
    return y >= 0 && y <= this.shownHeight - this.rowHeight;
  }

  /**
   * The URL's `top` that keeps a cell where it is, or brings it to the middle if it is far away.
   * @param {number} index
   * @param {number} range of that cell, which stays put if the cell is divided
   */
  #placeOf(index, range = this.cells[index].cell.ranges[0]) {
    const { y } = this.#cornerOf(index);
    const isNear = y > -this.rowHeight && y < this.shownHeight;
    return `${range},${Math.round(isNear ? y : this.shownHeight / 2)}`;
  }

  /**
   * Zooms around the pointer, or else the outlined cell, or else the middle of what is in sight.
   * @param {number} factor by which cells grow
   * @param {number} [y] of the pointer, in the viewport
   */
  zoom(factor, y) {
    const size = this.size * factor;
    if (size < 1 || size > LARGEST_CELL || !this.cells.length) return;
    const { cell } = this.model.state;
    const isAroundCurrent = y === undefined && this.current >= 0;
    const middle = this.element.scrollTop && this.shownHeight / 2;
    const index = isAroundCurrent ? this.current : this.#firstBelow(y ?? middle);
    const range = this.cells[index].cell.ranges.find((range) => `${range}` === cell);
    go({ size: `${size}`, top: this.#placeOf(index, range) });
  }

  openHottest() {
    this.#open(this.cells.findIndex(({ cell }) => cell.hits === this.most));
  }

  paint() {
    const { ctx, side, rowHeight, model } = this;
    const top = this.element.scrollTop;
    const [text, quiet, well] = [themeColor("text"), themeColor("quiet"), themeColor("well")];
    ctx.clearRect(0, 0, this.width, this.shownHeight);
    let nextAddressY = -Infinity;
    for (const { line, y: depth } of this.lines) {
      const y = depth - top;
      if (y < -HEADING_HEIGHT || y > this.shownHeight) continue;
      if (typeof line === "number") {
        [ctx.font, ctx.fillStyle, nextAddressY] = [`600 ${FONT}`, text, -Infinity];
        ctx.fillText(model.job.texts[line] || "[unknown]", 0, y + HEADING_HEIGHT - 11);
        continue;
      }
      if (y >= nextAddressY) {
        [ctx.font, ctx.fillStyle] = ["10px ui-monospace, monospace", quiet];
        const start = address(line.high, line.low);
        ctx.fillText(
          start,
          ADDRESS_WIDTH - 6 - ctx.measureText(start).width,
          y + rowHeight / 2 + 1,
        );
        nextAddressY = y + ROWS_FOR_AN_ADDRESS * rowHeight;
      }
      ctx.fillStyle = well;
      ctx.fillRect(ADDRESS_WIDTH, y, CONSTANTS.cellsInARow * side, rowHeight);
      for (const { column, hits } of line.cells) {
        ctx.fillStyle = heatColor(hits, this.most);
        const [left, right] = [column, column + 1].map((edge) => Math.round(edge * side));
        ctx.fillRect(ADDRESS_WIDTH + left, y, right - left, rowHeight);
      }
    }
    if (this.current < 0) return;
    const { x, y } = this.#cornerOf(this.current);
    [ctx.strokeStyle, ctx.lineWidth] = [text, 2];
    ctx.strokeRect(x - 1, y - 1, side + 2, rowHeight + 2);
  }

  /** @param {number} index */
  #cornerOf(index) {
    const { cell, y } = this.cells[index];
    return { x: ADDRESS_WIDTH + cell.column * this.side, y: y - this.element.scrollTop };
  }

  /** @param {Point} point */
  #indexAt({ x, y }) {
    const [column, depth] = [
      Math.floor((x - ADDRESS_WIDTH) / this.side),
      y + this.element.scrollTop,
    ];
    return this.cells.findIndex(
      ({ cell, y }) => cell.column === column && y <= depth && depth < y + this.rowHeight,
    );
  }

  /** @param {number} index */
  #describe(index) {
    if (index < 0) return [];
    const { cell, row } = this.cells[index];
    const { job, names } = this.model;
    const start = row.low + cell.column * this.size;
    const functions = [...new Set(cell.ranges.map((range) => names[job.ranges.fn[range]]))];
    const more = functions.splice(FUNCTIONS_IN_A_TIP).length;
    return [
      `${address(row.high, start)} – ${address(row.high, start + this.size - 1)}`,
      this.format(cell.hits),
      ...functions,
      ...(more ? [`and ${more} more`] : []),
    ];
  }

  /** @param {number} index */
  #open(index) {
    if (index < 0) return;
    const cell = `${this.cells[index].cell.ranges[0]}`;
    go({ cell, fn: "", size: `${this.size}`, top: this.#placeOf(index) });
  }

  /** @param {number} index */
  #moveTo(index) {
    if (!this.cells[index]) return;
    this.current = index;
    const { y } = this.#cornerOf(index);
    if (!this.#isInSight(index)) this.element.scrollTop += y - this.shownHeight / 2;
    this.paint();
    showTip(this.canvas, this.#cornerOf(index), this.#describe(index));
  }

  /** @param {1 | -1} step */
  #moveToRow(step) {
    let index = this.current;
    while (this.cells[index] && this.cells[index].row === this.cells[this.current].row)
      index += step;
    this.#moveTo(Math.max(index, 0));
  }

  #listen() {
    const { canvas, element } = this;
    onHover(canvas, (point) => this.#describe(this.#indexAt(point)));
    let topAtStart = 0;
    canvas.addEventListener("pointerdown", () => (topAtStart = element.scrollTop));
    onDrag(canvas, {
      drag: (from, to) => (element.scrollTop = topAtStart + from.y - to.y),
      click: (point) => this.#open(this.#indexAt(point)),
    });
    let turned = 0;
    canvas.addEventListener("wheel", (event) => {
      if (!event.ctrlKey) return;
      event.preventDefault();
      turned += event.deltaY;
      if (Math.abs(turned) >= WHEEL_FOR_A_STEP) this.zoom(turned < 0 ? 1 / 2 : 2, event.offsetY);
    });
    onKeys(canvas, {
      ArrowLeft: () => this.#moveTo(this.current - 1),
      ArrowRight: () => this.#moveTo(this.current + 1),
      ArrowUp: () => this.#moveToRow(-1),
      ArrowDown: () => this.#moveToRow(1),
      Enter: () => this.#open(this.current),
      "+": () => this.zoom(1 / 2),
      "-": () => this.zoom(2),
    });
  }
}
