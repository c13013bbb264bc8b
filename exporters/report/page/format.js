// Formats numbers and names for display.

/** @import { EventInfo } from "./types.js" */

const GROUPED = new Intl.NumberFormat("en-US", { maximumFractionDigits: 2 });
const SIGNIFICANT = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 3 });
const COMPACT = new Intl.NumberFormat("en-US", {
  notation: "compact",
  maximumSignificantDigits: 3,
});

/** @param {number} number */
export function grouped(number) {
  return GROUPED.format(number);
}

/**
 * Rounds to three significant digits. Zero divided by zero is shown as a dash.
 * @param {number} number
 */
export function significant(number) {
  if (number && Math.abs(number) < 1e-3) return number.toExponential(2);
  return Number.isNaN(number) ? "–" : SIGNIFICANT.format(number);
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * @param {number} part
 * @param {number} whole
 */
export function percent(part, whole) {
  return whole ? `${((100 * part) / whole).toFixed(2)}%` : "–";
}

/** @param {number} nanoseconds */
export function duration(nanoseconds) {
  const units = ["ns", "µs", "ms", "s"];
  let value = nanoseconds;
  let unit = 0;
  for (; Math.abs(value) >= 999.5 && unit + 1 < units.length; unit++) value /= 1000;
  return value ? `${significant(value)} ${units[unit]}` : "0";
}

/**
 * @param {EventInfo} event
 * @param {number} value
 */
export function amount(event, value) {
  if (event.unit === "nanoseconds") return duration(value);
  if (Math.abs(value) < 1) return significant(value);
  return grouped(Math.abs(value) < 1000 ? value : Math.round(value));
}

/**
 * The unit of a ratio of two events, such as "page-faults per ns".
 * @param {EventInfo} above
 * @param {EventInfo} below
 */
export function ratioUnit(above, below) {
  /** @type {(event: EventInfo, other: EventInfo) => string} */
  const unitOf = ({ name, unit }, other) =>
    unit !== "nanoseconds" ? name : other.unit === unit ? `ns of ${name}` : "ns";
  return `${unitOf(above, below)} per ${unitOf(below, above)}`;
}

/**
 * A ratio with its unit.
 * @param {number} value
 * @param {EventInfo} above
 * @param {EventInfo} below
 */
export function ratioText(value, above, below) {
  return `${significant(value)} ${ratioUnit(above, below)}`;
}

/**
 * Short enough for an axis.
 * @param {EventInfo} event
 * @param {number} value
 */
export function briefAmount(event, value) {
  return event.unit === "nanoseconds" ? duration(value) : COMPACT.format(value);
}

/**
 * @param {number} number
 * @param {(magnitude: number) => string} format
 */
export function signed(number, format) {
  return `${number < 0 ? "−" : number > 0 ? "+" : ""}${format(Math.abs(number))}`;
}

/**
 * @param {number} high
 * @param {number} low
 */
export function address(high, low) {
  return `0x${((BigInt(high) << 32n) + BigInt(low)).toString(16)}`;
}

/** @param {string} path */
export function baseName(path) {
  return path.slice(path.lastIndexOf("/") + 1) || path || "[unknown]";
}
