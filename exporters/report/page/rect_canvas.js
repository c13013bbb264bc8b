// Draws rows of rectangles with text on a canvas, and handles the mouse and keyboard for them. The
// flamegraph, the flame chart and the threads' lanes all use it.
import { INK } from "./colors.js";
import { html, makeCanvas, onHover, onKeys, showBetween, showTip } from "./dom.js";

/**
 * @typedef {object} Rect
 * @property {number} x in pixels
 * @property {number} width
 * @property {string} color
 * @property {string} text
 * @property {boolean} [isFaint]
 */

export const RECT_HEIGHT = 18;
const TEXT_INSET = 4;
const NARROWEST_WITH_TEXT = 30;

/**
 * @param {CanvasRenderingContext2D} ctx
 * @param {string} text
 * @param {number} room
 */
function truncated(ctx, text, room) {
  const width = ctx.measureText(text).width;
  if (width <= room) return text;
  const letters = Array.from(text);
  return `${letters.slice(0, Math.max((letters.length * room) / width - 2, 1)).join("")}…`;
}

/**
 * @param {CanvasRenderingContext2D} ctx
 * @param {Rect} rect
 * @param {number} y
 */
function paintRect(ctx, { x, width, color, text, isFaint }, y) {
  ctx.globalAlpha = isFaint ? 0.55 : 1;
  ctx.fillStyle = color;
  ctx.fillRect(x, y, width > 3 ? width - 0.75 : width, RECT_HEIGHT - 1);
  if (width < NARROWEST_WITH_TEXT) return;
  const room = width - 2 * TEXT_INSET;
  ctx.globalAlpha = 1;
  ctx.fillStyle = INK;
  ctx.fillText(truncated(ctx, text, room), x + TEXT_INSET, y + RECT_HEIGHT / 2, room);
}

/**
 * The rectangle in `row` that overlaps the given one most horizontally, or else the nearest.
 * @template {Rect} R
 * @param {R[]} row
 * @param {Rect} rect
 */
function nearestRect(row, { x, width }) {
  /** @param {Rect} other */
  const overlap = (other) => Math.min(x + width, other.x + other.width) - Math.max(x, other.x);
  return row.reduce((best, other) => (overlap(other) > overlap(best) ? other : best), row[0]);
}

/**
 * @template {Rect} R
 * @param {object} options
 * @param {string} options.id
 * @param {string} options.name
 * @param {number} options.width
 * @param {R[][]} options.rows from the top, each from the left
 * @param {number} [options.firstRow] where the keyboard begins
 * @param {(rect: R) => string[]} options.describe
 * @param {(rect: R) => void} options.choose
 */
export function drawRects({ id, name, width, rows, firstRow = 0, describe, choose }) {
  const hint = `${name}. Arrow keys move, and Enter chooses.`;
  const { canvas, ctx } = makeCanvas(id, hint, width, rows.length * RECT_HEIGHT);
  rows.forEach((row, depth) => row.forEach((rect) => paintRect(ctx, rect, depth * RECT_HEIGHT)));

  const cursor = html("div", { class: "cursor", hidden: true });
  let depth = firstRow;
  let current = rows[depth]?.[0];
  /** @type {(to: number, rect: R | undefined) => void} */
  const moveTo = (to, rect) => {
    if (!rect) return;
    [depth, current] = [to, rect];
    const y = depth * RECT_HEIGHT;
    showBetween(cursor, { x: rect.x, y }, { x: rect.x + rect.width, y: y + RECT_HEIGHT });
    cursor.scrollIntoView({ block: "nearest" });
    showTip(canvas, { x: rect.x, y: y + RECT_HEIGHT / 2 }, describe(rect));
  };
  /** @param {number} step */
  const moveHorizontally = (step) =>
    moveTo(depth, rows[depth][rows[depth].indexOf(current) + step]);
  /** @param {1 | -1} step */
  const moveVertically = (step) => {
    let to = depth + step;
    while (rows[to]?.length === 0) to += step;
    moveTo(to, nearestRect(rows[to] ?? [], current ?? { x: 0, width }));
  };
  onKeys(canvas, {
    ArrowLeft: () => moveHorizontally(-1),
    ArrowRight: () => moveHorizontally(1),
    ArrowUp: () => moveVertically(-1),
    ArrowDown: () => moveVertically(1),
    Enter: () => current && choose(current),
  });

  /** @type {(x: number, y: number) => R | undefined} */
  const rectAt = (x, y) =>
    rows[Math.floor(y / RECT_HEIGHT)]?.find((rect) => x >= rect.x && x < rect.x + rect.width);
  onHover(canvas, ({ x, y }) => {
    const rect = rectAt(x, y);
    canvas.style.cursor = rect ? "pointer" : "";
    return rect ? describe(rect) : [];
  });
  canvas.addEventListener("click", ({ offsetX, offsetY }) => {
    const rect = rectAt(offsetX, offsetY);
    if (rect) choose(rect);
  });
  canvas.addEventListener("blur", () => (cursor.hidden = true));
  return html("div", { class: "picture" }, canvas, cursor);
}
