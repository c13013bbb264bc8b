// The colours that encode data. All are light, so dark text is readable on them in either theme.
// Only those of heat, which bear no text, differ between the themes.
import { isDarkTheme } from "./theme.js";

/** @import { Report } from "./data.js" */

const GOLDEN_ANGLE = 137.508;
const VIVID_FUNCTIONS = 14;
export const NEUTRAL = "#d2d4d8";
export const INK = "#17181c";

/**
 * Colours are chosen in OKLCH, where equal lightness looks equal. A canvas is far quicker with RGB.
 * @param {number} lightness
 * @param {number} chroma
 * @param {number} hue in degrees
 */
function oklch(lightness, chroma, hue) {
  const a = chroma * Math.cos((hue * Math.PI) / 180);
  const b = chroma * Math.sin((hue * Math.PI) / 180);
  const long = (lightness + 0.3963 * a + 0.2158 * b) ** 3;
  const medium = (lightness - 0.1056 * a - 0.0639 * b) ** 3;
  const short = (lightness - 0.0895 * a - 1.2915 * b) ** 3;
  const linear = [
    4.0767 * long - 3.3077 * medium + 0.231 * short,
    -1.2684 * long + 2.6098 * medium - 0.3413 * short,
    -0.0042 * long - 0.7034 * medium + 1.7076 * short,
  ];
  const bytes = linear.map((light) =>
    Math.round(255 * Math.min(Math.max(light, 0), 1) ** (1 / 2.2)),
  );
  return `#${bytes.map((byte) => byte.toString(16).padStart(2, "0")).join("")}`;
}

/**
 * Returns each function's colour. Functions of adjacent rank get distant hues, and only the
 * heaviest are vivid, so they stand out in every view. The rank is taken over the whole report, so
 * the selection does not change a colour.
 * @param {Report} report
 */
export function chooseColors({ jobs, names }) {
  const scores = new Float64Array(names.length);
  for (const { rows, events } of jobs) {
    /** @type {number[]} */
    const shareOfOne = [];
    events.forEach(({ ids, total, decimals }, index) => {
      for (const id of ids) shareOfOne[id] ??= 10 ** decimals / total / (index + 1);
    });
    for (let row = 0; row < rows.node.length; row++) {
      scores[rows.fn[row]] += rows.value[row] * (shareOfOne[rows.event[row]] ?? 0);
    }
  }
  const colors = names.map(() => NEUTRAL);
  const ranked = [...names.keys()].sort((a, b) => scores[b] - scores[a]);
  ranked.forEach((fn, rank) => {
    const hue = 55 + rank * GOLDEN_ANGLE;
    if (names[fn].startsWith("[")) colors[fn] = oklch(0.72 + (rank % 4) * 0.04, 0.015, hue);
    else if (rank >= VIVID_FUNCTIONS) colors[fn] = oklch(0.85, 0.05, hue);
    else colors[fn] = oklch(rank < VIVID_FUNCTIONS / 2 ? 0.77 : 0.7, 0.13, hue);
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
  const chroma = level > 0 ? 0.15 : 0.1; // so that both look equally strong
  return oklch(0.87 - 0.16 * strength, chroma * strength, level > 0 ? highHue : lowHue);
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
 * A logarithmic scale from one hit to the most.
 * @param {number} hits
 * @param {number} most
 */
export function heatColor(hits, most) {
  return heatShade(most > 1 ? Math.max(Math.log(hits) / Math.log(most), 0) : 0);
}

/**
 * The hottest shade stands out most: deep red on a light page, and bright yellow on a dark one.
 * @param {number} heat from 0 to 1
 */
export function heatShade(heat) {
  if (isDarkTheme()) return oklch(0.42 + 0.52 * heat, 0.11 + 0.06 * heat, 10 + 90 * heat);
  return oklch(0.9 - 0.38 * heat, 0.13 + 0.08 * heat, 100 - 85 * heat);
}

/**
 * Reads a colour from the style sheet, for use on a canvas.
 * @param {"text" | "quiet" | "rule" | "well" | "accent" | "paper"} name
 */
export function themeColor(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}
