// The picture of the code heat map. It can be far longer than a canvas, so one the size of its
// window stays in place and is painted again as that scrolls. To zoom is to change a cell's size.
import { heatColor, themeColor } from "../colors.js";
import { FONT, html, makeCanvas, onDrag, onHover, onKeys, showTip } from "../dom.js";
import { address } from "../format.js";
import { CELLS_IN_A_ROW } from "../heat.js";
import { go } from "../state.js";

/** @import { Point } from "../dom.js" */
/** @import { Cell, CellRow } from "../heat.js" */
/** @import { Scene } from "../scene.js" */

const ADDRESS_WIDTH = 116;
const SCROLLBAR_WIDTH = 16;
const TALLEST_MAP = 440;
const HEADING_HEIGHT = 28;
const ROWS_FOR_AN_ADDRESS = 4;
const FUNCTIONS_IN_A_TIP = 4;
const WHEEL_FOR_A_STEP = 40; // a pinch comes as many small turns
export const LARGEST_CELL = 2 ** 20;

export class CodeMap {
  /** @type {{line: CellRow | number, y: number}[]} */
  lines = [];
  /** @type {{cell: Cell, row: CellRow, y: number}[]} */
  cells = [];
  height = 0;
  most = 0;

  /**
   * @param {Scene} scene
   * @param {(CellRow | number | null)[]} lines
   * @param {number} size of a cell, in bytes
   * @param {(hits: number) => string} spell
   */
  constructor(scene, lines, size, spell) {
    this.scene = scene;
    this.size = size;
    this.spell = spell;
    this.width = scene.width - SCROLLBAR_WIDTH;
    this.side = Math.max((this.width - ADDRESS_WIDTH - 2) / CELLS_IN_A_ROW, 2);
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
    const label = "Code heat map. Arrow keys move, Enter opens a cell, and + and - zoom.";
    const { canvas, pen } = makeCanvas("code-map", label, this.width, this.shownHeight);
    this.canvas = canvas;
    this.pen = pen;
    const track = html("div", { style: `height: ${this.height + 8}px` }, canvas);
    this.element = html(
      "div",
      { class: "code-map", style: `height: ${this.shownHeight}px` },
      track,
    );
    /** The place among the cells of the one that is outlined, or -1. */
    this.current = this.#placeOf(scene.state.cell);
    this.#listen();
    this.paint();
    const top = this.cells[this.#placeOf(scene.state.top)]?.y ?? 0;
    queueMicrotask(() => (this.element.scrollTop = top - HEADING_HEIGHT)); // once it is in the page
  }

  /**
   * Of the cell that has this spot, or else the next.
   * @param {string} spot
   */
  #placeOf(spot) {
    return this.cells.findIndex(({ cell: { spots } }) => spots[spots.length - 1] >= parseInt(spot));
  }

  /**
   * Where the map is scrolled to, for the state to keep.
   * @param {number} y of the window
   */
  topSpot(y = HEADING_HEIGHT) {
    const first = this.cells.find((cell) => cell.y >= this.element.scrollTop + y);
    return `${first?.cell.spots[0] ?? ""}`;
  }

  /**
   * @param {number} factor by which cells grow
   * @param {number} [y] of the window: what is there comes to the top
   */
  zoom(factor, y) {
    const size = this.size * factor;
    if (size >= 1 && size <= LARGEST_CELL) go({ size: `${size}`, top: this.topSpot(y) });
  }

  paint() {
    const { pen, side, rowHeight, scene } = this;
    const top = this.element.scrollTop;
    const [text, quiet, well] = [themeColor("text"), themeColor("quiet"), themeColor("well")];
    pen.clearRect(0, 0, this.width, this.shownHeight);
    let labelledUpTo = -Infinity;
    for (const { line, y: depth } of this.lines) {
      const y = depth - top;
      if (y < -HEADING_HEIGHT || y > this.shownHeight) continue;
      if (typeof line === "number") {
        [pen.font, pen.fillStyle, labelledUpTo] = [`600 ${FONT}`, text, -Infinity];
        pen.fillText(scene.job.texts[line] || "[unknown]", 0, y + HEADING_HEIGHT - 11);
        continue;
      }
      if (y >= labelledUpTo) {
        [pen.font, pen.fillStyle] = ["10px ui-monospace, monospace", quiet];
        const label = address(line.high, line.low);
        pen.fillText(
          label,
          ADDRESS_WIDTH - 6 - pen.measureText(label).width,
          y + rowHeight / 2 + 1,
        );
        labelledUpTo = y + ROWS_FOR_AN_ADDRESS * rowHeight;
      }
      pen.fillStyle = well;
      pen.fillRect(ADDRESS_WIDTH, y, CELLS_IN_A_ROW * side, rowHeight);
      for (const { column, hits } of line.cells) {
        pen.fillStyle = heatColor(hits, this.most);
        const [left, right] = [column, column + 1].map((edge) => Math.round(edge * side));
        pen.fillRect(ADDRESS_WIDTH + left, y, right - left, rowHeight);
      }
    }
    if (this.current < 0) return;
    const { x, y } = this.#cornerOf(this.current);
    [pen.strokeStyle, pen.lineWidth] = [text, 2];
    pen.strokeRect(x - 1, y - 1, side + 2, rowHeight + 2);
  }

  /** @param {number} place */
  #cornerOf(place) {
    const { cell, y } = this.cells[place];
    return { x: ADDRESS_WIDTH + cell.column * this.side, y: y - this.element.scrollTop };
  }

  /** @param {Point} point */
  #placeAt({ x, y }) {
    const [column, depth] = [
      Math.floor((x - ADDRESS_WIDTH) / this.side),
      y + this.element.scrollTop,
    ];
    return this.cells.findIndex(
      ({ cell, y }) => cell.column === column && y <= depth && depth < y + this.rowHeight,
    );
  }

  /** @param {number} place */
  #describe(place) {
    if (place < 0) return [];
    const { cell, row } = this.cells[place];
    const { job, names } = this.scene;
    const start = row.low + cell.column * this.size;
    const functions = [...new Set(cell.spots.map((spot) => names[job.spots.fn[spot]]))];
    const more = functions.splice(FUNCTIONS_IN_A_TIP).length;
    return [
      `${address(row.high, start)} – ${address(row.high, start + this.size - 1)}`,
      this.spell(cell.hits),
      ...functions,
      ...(more ? [`and ${more} more`] : []),
    ];
  }

  /** @param {number} place */
  #open(place) {
    if (place >= 0)
      go({
        cell: `${this.cells[place].cell.spots[0]}`,
        fn: "",
        size: `${this.size}`,
        top: this.topSpot(),
      });
  }

  /** @param {number} place */
  #moveTo(place) {
    if (!this.cells[place]) return;
    this.current = place;
    const { y } = this.#cornerOf(place);
    if (y < 0 || y > this.shownHeight - this.rowHeight)
      this.element.scrollTop += y - this.shownHeight / 2;
    this.paint();
    showTip(this.canvas, this.#cornerOf(place), this.#describe(place));
  }

  /** @param {1 | -1} step */
  #moveToRow(step) {
    let place = this.current;
    while (this.cells[place] && this.cells[place].row === this.cells[this.current].row)
      place += step;
    this.#moveTo(Math.max(place, 0));
  }

  #listen() {
    const { canvas, element } = this;
    element.addEventListener("scroll", () => this.paint());
    onHover(canvas, (point) => this.#describe(this.#placeAt(point)));
    let topAtStart = 0;
    canvas.addEventListener("pointerdown", () => (topAtStart = element.scrollTop));
    onDrag(canvas, {
      drag: (from, to) => (element.scrollTop = topAtStart + from.y - to.y),
      click: (point) => this.#open(this.#placeAt(point)),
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
