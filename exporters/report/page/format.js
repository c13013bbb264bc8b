// Numbers and names, for people.

/** @import { EventFacts } from "./facts.js" */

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
 * To three digits. A ratio to nothing is a dash.
 * @param {number} number
 */
export function significant(number) {
  if (number && Math.abs(number) < 1e-3) return number.toExponential(2);
  return Number.isFinite(number) ? SIGNIFICANT.format(number) : "–";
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
 * @param {EventFacts} event
 * @param {number} value
 */
export function amount(event, value) {
  if (event.unit === "nanoseconds") return duration(value);
  if (Math.abs(value) < 1) return significant(value);
  return grouped(Math.abs(value) < 1000 ? value : Math.round(value));
}

/**
 * Short enough for an axis.
 * @param {EventFacts} event
 * @param {number} value
 */
export function briefAmount(event, value) {
  return event.unit === "nanoseconds" ? duration(value) : COMPACT.format(value);
}

/**
 * @param {number} number
 * @param {(magnitude: number) => string} spell
 */
export function signed(number, spell) {
  return `${number < 0 ? "−" : number > 0 ? "+" : ""}${spell(Math.abs(number))}`;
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
