// Draws rows of rectangles with text on a canvas, and handles the mouse and keyboard for them. The
// flamegraph, the flame chart and the threads' lanes all use it.
import { INK, themeColor } from "./colors.js";
import { html, makeCanvas, onHover, onKeys, showBetween, showTip } from "./dom.js";
import { anchorAt, holdAnchorAt } from "./place.js";

/**
 * @typedef {object} Rect
 * @property {number} x in pixels
 * @property {number} width
 * @property {string} color
 * @property {string} text
 * @property {string[]} [forms] shown instead of `text`: the first that fits
 * @property {boolean} [isFaint]
 * @property {number[]} [levels] by pixel: how much of its height is filled, from 0 to 1
 * @property {{color: string, levels: number[]}[]} [bands] drawn instead, stacked from the bottom
 * @property {boolean} [isOutlined]
 */

export const RECT_HEIGHT = 18;
const TEXT_INSET = 4;
const NARROWEST_WITH_TEXT = 30;
const LOWEST_LEVEL = 2; // pixels, so that the briefest run can be seen
const LEVEL_UNDER_TEXT = 0.8;
const POINTER_SLACK = 2; // pixels

/**
 * @param {CanvasRenderingContext2D} ctx
 * @param {string[]} forms
 * @param {number} room
 */
function truncated(ctx, forms, room) {
  const text = forms.find((form) => ctx.measureText(form).width <= room) ?? forms[forms.length - 1];
  const width = ctx.measureText(text).width;
  if (width <= room) return text;
  const letters = Array.from(text);
  return `${letters.slice(0, Math.max((letters.length * room) / width - 2, 1)).join("")}…`;
}

/**
 * The lowest band is at least a pixel high if it has any level, so that a brief run can be seen.
 * @param {CanvasRenderingContext2D} ctx
 * @param {Rect} rect
 * @param {number} y
 */
function paintStacked(ctx, { x, width, bands = [] }, y) {
  const height = RECT_HEIGHT - 1;
  for (let pixel = 0; pixel < width; pixel++) {
    let [sum, below] = [0, 0];
    bands.forEach(({ color, levels }, band) => {
      if (!levels[pixel]) return;
      sum = Math.min(sum + levels[pixel], 1);
      const top = Math.max(Math.round(sum * height), below, band ? 0 : 1);
      ctx.fillStyle = color;
      ctx.fillRect(x + pixel, y + height - top, 1, top - below);
      below = top;
    });
  }
}

/**
 * @param {CanvasRenderingContext2D} ctx
 * @param {Rect} rect
 * @param {number} y
 */
function paintLevels(ctx, { x, width, color, levels }, y) {
  const height = RECT_HEIGHT - 1;
  const isFull = !levels || levels.every((level) => level > 1 - 0.5 / height);
  ctx.fillStyle = color;
  if (isFull) {
    ctx.fillRect(x, y, width > 3 && !levels ? width - 0.75 : width, height);
    return;
  }

  // Adjacent pixels of one height are painted together.
  const heights = levels.map((level) => Math.max(Math.round(level * height), LOWEST_LEVEL));
  for (let first = 0, end = 1; end <= heights.length; end++) {
    if (heights[end] === heights[first]) continue;
    ctx.fillRect(x + first, y + height - heights[first], end - first, heights[first]);
    first = end;
  }
}

/**
 * @param {CanvasRenderingContext2D} ctx
 * @param {Rect} rect
 * @param {number} y
 * @param {{text: string, paper: string}} theme
 */
function paintRect(ctx, rect, y, theme) {
  const { x, width, text, forms, isFaint, levels, bands } = rect;
  ctx.globalAlpha = isFaint ? 0.55 : 1;
  (bands ? paintStacked : paintLevels)(ctx, rect, y);
  if (width < NARROWEST_WITH_TEXT) return;

  const room = width - 2 * TEXT_INSET;
  /** @type {[string, number, number, number]} */
  const label = [truncated(ctx, forms ?? [text], room), x + TEXT_INSET, y + RECT_HEIGHT / 2, room];
  const isOnColor = !levels || levels.reduce((a, b) => a + b) > LEVEL_UNDER_TEXT * width;
  ctx.globalAlpha = 1;
  [ctx.strokeStyle, ctx.lineWidth, ctx.lineJoin] = [theme.paper, 3, "round"];
  if (!isOnColor) ctx.strokeText(...label);
  ctx.fillStyle = isOnColor ? INK : theme.text;
  ctx.fillText(...label);
}

/**
 * The rectangle in `row` that overlaps the given one most horizontally, or else the nearest.
 * @template {Rect} R
 * @param {R[]} row
 * @param {Pick<Rect, "x" | "width">} rect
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
 * @param {number} [options.anchorRow] where the keyboard begins. After a choice, it is put where
 *     the chosen row was.
 * @param {(rect: R) => string[]} options.describe
 * @param {(rect: R) => void} options.choose
 */
export function drawRects({ id, name, width, rows, anchorRow, describe, choose }) {
  const hint = `${name}. Arrow keys move, and Enter selects.`;
  const { canvas, ctx } = makeCanvas(id, hint, width, rows.length * RECT_HEIGHT);
  const theme = { text: themeColor("text"), paper: themeColor("paper") };
  rows.forEach((row, depth) => {
    for (const rect of row) paintRect(ctx, rect, depth * RECT_HEIGHT, theme);
    [ctx.strokeStyle, ctx.lineWidth] = [theme.text, 2];
    for (const { x, width, isOutlined } of row) {
      if (isOutlined) ctx.strokeRect(x - 1, depth * RECT_HEIGHT + 1, width + 2, RECT_HEIGHT - 3);
    }
  });
  /** @type {(rect: R | undefined, depth: number) => void} */
  const chooseInRow = (rect, depth) => {
    if (!rect) return;
    const before = location.hash;
    choose(rect);
    if (anchorRow !== undefined && location.hash !== before) {
      holdAnchorAt(canvas.getBoundingClientRect().top + depth * RECT_HEIGHT);
    }
  };

  const cursor = html("div", { class: "cursor", hidden: true });
  let depth = anchorRow ?? 0;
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
    Enter: () => chooseInRow(current, depth),
  });

  /** @type {(x: number, y: number) => R | undefined} */
  const rectAt = (x, y) => {
    const rect = nearestRect(rows[Math.floor(y / RECT_HEIGHT)] ?? [], { x, width: 0.01 });
    const isNear = rect && x >= rect.x - POINTER_SLACK && x < rect.x + rect.width + POINTER_SLACK;
    return isNear ? rect : undefined;
  };
  onHover(canvas, ({ x, y }) => {
    const rect = rectAt(x, y);
    canvas.style.cursor = rect ? "pointer" : "";
    return rect ? describe(rect) : [];
  });
  canvas.addEventListener("click", ({ offsetX, offsetY }) => {
    chooseInRow(rectAt(offsetX, offsetY), Math.floor(offsetY / RECT_HEIGHT));
  });
  canvas.addEventListener("blur", () => (cursor.hidden = true));
  const anchor = anchorRow !== undefined && anchorAt(anchorRow * RECT_HEIGHT);
  return html("div", { class: "picture" }, canvas, cursor, anchor);
}
