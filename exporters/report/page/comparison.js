// The change in a function's cost from the reference job. The rule for noise is that of
// profile/analysis/compare/comparison.h.
import { CONSTANTS } from "./constants.js";

/** @import { CostKind, Measure } from "./measure.js" */

/**
 * A measure, or something that has the costs of lines or instructions in place of functions.
 * @typedef {Pick<Measure, "event" | "value" | "samples" | "costs">} CostTable
 */

/**
 * The mean period of the function's samples, or of all the measure's samples if it has none.
 * @param {CostTable} measure
 * @param {number} fn
 * @param {CostKind} kind
 */
function meanPeriod(measure, fn, kind) {
  if (measure.event.isExact) return 0;
  if (!measure.event.countsSamples) return 1;
  const samples = measure.costs("samples")[kind][fn];
  if (samples) return measure.costs()[kind][fn] / samples;
  return measure.value.whole / Math.max(measure.samples.whole, 1);
}

/**
 * @param {CostTable} now
 * @param {CostTable} base
 * @param {number} scale of the base
 * @param {number} fn
 * @param {CostKind} kind
 */
export function changeOf(now, base, scale, fn, kind) {
  const before = base.costs()[kind][fn] * scale;
  const after = now.costs()[kind][fn];
  const variance = before * meanPeriod(now, fn, kind) + after * meanPeriod(base, fn, kind) * scale;
  const amount = after - before;
  const isNoise = Math.abs(amount) <= CONSTANTS.noiseDeviations * Math.sqrt(variance);
  return { fn, before, after, amount, isNoise };
}
