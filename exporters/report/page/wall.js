// Rows of labelled bricks on a canvas, for mouse and keyboard: flamegraphs, and time's lanes.
import { INK } from "./colors.js";
import { html, makeCanvas, onHover, onKeys, showBetween, showTip } from "./dom.js";

/**
 * @typedef {object} Brick
 * @property {number} x in pixels
 * @property {number} width
 * @property {string} color
 * @property {string} label
 * @property {boolean} [isFaint]
 */

export const BRICK_HEIGHT = 18;
const LABEL_INSET = 4;
const NARROWEST_LABELLED = 30;

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {string} label
 * @param {number} room
 */
function fitted(pen, label, room) {
  const width = pen.measureText(label).width;
  if (width <= room) return label;
  const letters = Array.from(label);
  return `${letters.slice(0, Math.max((letters.length * room) / width - 2, 1)).join("")}…`;
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Brick} brick
 * @param {number} y
 */
function paintBrick(pen, { x, width, color, label, isFaint }, y) {
  pen.globalAlpha = isFaint ? 0.55 : 1;
  pen.fillStyle = color;
  pen.fillRect(x, y, width > 3 ? width - 0.75 : width, BRICK_HEIGHT - 1);
  if (width < NARROWEST_LABELLED) return;
  const room = width - 2 * LABEL_INSET;
  pen.globalAlpha = 1;
  pen.fillStyle = INK;
  pen.fillText(fitted(pen, label, room), x + LABEL_INSET, y + BRICK_HEIGHT / 2, room);
}

/**
 * The widest of those that lie over or under a brick, or failing any, the nearest.
 * @template {Brick} B
 * @param {B[]} row
 * @param {Brick} brick
 */
function nearestBrick(row, { x, width }) {
  /** @param {Brick} other */
  const overlap = (other) => Math.min(x + width, other.x + other.width) - Math.max(x, other.x);
  return row.reduce((best, other) => (overlap(other) > overlap(best) ? other : best), row[0]);
}

/**
 * @template {Brick} B
 * @param {object} wall
 * @param {string} wall.id
 * @param {string} wall.label
 * @param {number} wall.width
 * @param {B[][]} wall.rows from the top, each from the left
 * @param {number} [wall.firstRow] where the keyboard begins
 * @param {(brick: B) => string[]} wall.describe
 * @param {(brick: B) => void} wall.choose
 */
export function drawWall({ id, label, width, rows, firstRow = 0, describe, choose }) {
  const hint = `${label}. Arrow keys move, and Enter chooses.`;
  const { canvas, pen } = makeCanvas(id, hint, width, rows.length * BRICK_HEIGHT);
  rows.forEach((row, depth) =>
    row.forEach((brick) => paintBrick(pen, brick, depth * BRICK_HEIGHT)),
  );

  const cursor = html("div", { class: "cursor", hidden: true });
  let depth = firstRow;
  let current = rows[depth]?.[0];
  /** @type {(to: number, brick: B | undefined) => void} */
  const moveTo = (to, brick) => {
    if (!brick) return;
    [depth, current] = [to, brick];
    const y = depth * BRICK_HEIGHT;
    showBetween(cursor, { x: brick.x, y }, { x: brick.x + brick.width, y: y + BRICK_HEIGHT });
    cursor.scrollIntoView({ block: "nearest" });
    showTip(canvas, { x: brick.x, y: y + BRICK_HEIGHT / 2 }, describe(brick));
  };
  /** @param {number} step */
  const sideways = (step) => moveTo(depth, rows[depth][rows[depth].indexOf(current) + step]);
  /** @param {1 | -1} step */
  const upright = (step) => {
    let to = depth + step;
    while (rows[to]?.length === 0) to += step;
    moveTo(to, nearestBrick(rows[to] ?? [], current ?? { x: 0, width }));
  };
  onKeys(canvas, {
    ArrowLeft: () => sideways(-1),
    ArrowRight: () => sideways(1),
    ArrowUp: () => upright(-1),
    ArrowDown: () => upright(1),
    Enter: () => current && choose(current),
  });

  /** @type {(x: number, y: number) => B | undefined} */
  const brickAt = (x, y) =>
    rows[Math.floor(y / BRICK_HEIGHT)]?.find((brick) => x >= brick.x && x < brick.x + brick.width);
  onHover(canvas, ({ x, y }) => {
    const brick = brickAt(x, y);
    canvas.style.cursor = brick ? "pointer" : "";
    return brick ? describe(brick) : [];
  });
  canvas.addEventListener("click", ({ offsetX, offsetY }) => {
    const brick = brickAt(offsetX, offsetY);
    if (brick) choose(brick);
  });
  canvas.addEventListener("blur", () => (cursor.hidden = true));
  return html("div", { class: "picture" }, canvas, cursor);
}
