// Every colour that means something. All are light, so dark text reads on them in either theme.

/** @import { Report } from "./model.js" */

const GOLDEN_ANGLE = 137.508;
const VIVID_FUNCTIONS = 14;
export const NEUTRAL = "oklch(0.87 0.005 260)";
export const INK = "#17181c";

/**
 * By function. Neighbours in rank are far apart in hue, and only the heaviest are vivid, so that the
 * eye finds them in any view. The rank is of the whole report, which no selection changes.
 * @param {Report} report
 */
export function chooseColors({ jobs, names }) {
  const scores = new Float64Array(names.length);
  for (const { rows, tree, events } of jobs) {
    /** @type {number[]} */
    const shareOfOne = [];
    events.forEach(({ ids, total, decimals }, place) => {
      for (const id of ids) shareOfOne[id] ??= 10 ** decimals / total / (place + 1);
    });
    for (let row = 0; row < rows.node.length; row++) {
      scores[tree.fn[rows.node[row]]] += rows.value[row] * (shareOfOne[rows.event[row]] ?? 0);
    }
  }
  const colors = names.map(() => NEUTRAL);
  const ranked = [...names.keys()].sort((a, b) => scores[b] - scores[a]);
  ranked.forEach((fn, rank) => {
    const hue = ((55 + rank * GOLDEN_ANGLE) % 360).toFixed(0);
    const tone = rank < VIVID_FUNCTIONS ? `${rank < 7 ? 0.77 : 0.7} 0.13` : "0.85 0.045";
    const isUnnamed = names[fn].startsWith("[");
    colors[fn] = `oklch(${isUnnamed ? `${0.72 + (rank % 4) * 0.04} 0.015` : tone} ${hue})`;
  });
  return colors;
}

/**
 * @param {number} level from -1 to 1
 * @param {number} lowHue
 * @param {number} highHue
 */
function diverging(level, lowHue, highHue) {
  const strength = Math.sqrt(Math.min(Math.abs(level), 1));
  if (!strength) return NEUTRAL;
  return `oklch(${0.87 - 0.18 * strength} ${0.17 * strength} ${level > 0 ? highHue : lowHue})`;
}

/**
 * Blue for less, and red for more.
 * @param {number} level from -1 to 1
 */
export function changeColor(level) {
  return diverging(level, 255, 25);
}

/**
 * Teal for low, and orange for high.
 * @param {number} level from -1 to 1
 */
export function ratioColor(level) {
  return diverging(level, 190, 55);
}

/**
 * From a clear yellow for one hit to a deep red for the most, by their logarithm.
 * @param {number} hits
 * @param {number} most
 */
export function heatColor(hits, most) {
  const heat = most > 1 ? Math.max(Math.log(hits) / Math.log(most), 0) : 0;
  return `oklch(${0.9 - 0.38 * heat} ${0.13 + 0.08 * heat} ${100 - 85 * heat})`;
}

/**
 * One of the style sheet's, for a canvas.
 * @param {"text" | "quiet" | "rule" | "well" | "accent" | "paper"} name
 */
export function themeColor(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}
