// Sums a measure's timed samples into equal slices of a time interval.
import { samplesBefore } from "./measure.js";

/** @import { Measure } from "./measure.js" */
/** @import { Job } from "./data.js" */

/** @typedef {{start: number, end: number, count: number}} Slices in nanoseconds */

/**
 * The interval from the job's first sample to just after its last, or to the end of its last wait.
 * @param {Job} job
 * @returns {[number, number]}
 */
export function wholeTime({ timeline: { end } }) {
  return [0, end];
}

/**
 * The selection's window, cut to the job's time, or else all of that time.
 * @param {Measure} measure
 * @returns {[number, number]}
 */
export function shownTime({ job, filter: { window } }) {
  const [, last] = wholeTime(job);
  if (!window) return [0, last];
  const start = Math.max(window[0], 0);
  return [start, start < last ? Math.min(window[1], last) : start + last];
}

/**
 * The index of each slice's first sample, followed by the end of the last slice.
 * @param {Job} job
 * @param {Slices} slices
 */
function boundsOf(job, { start, end, count }) {
  const timeOf = (/** @type {number} */ slice) => start + ((end - start) * slice) / count;
  return Uint32Array.from({ length: count + 1 }, (_, slice) => samplesBefore(job, timeOf(slice)));
}

/**
 * Spreads the value of a derived event's sample evenly over its interval, and calls `visit` with
 * the part that lies in each slice.
 * @param {Job} job
 * @param {number} sample
 * @param {Slices} slices
 * @param {(slice: number, amount: number) => void} visit
 */
export function spreadInterval({ timeline: { intervals, value } }, sample, slices, visit) {
  if (!intervals) return;
  const size = (slices.end - slices.start) / slices.count;
  const start = (intervals.start[sample] - slices.start) / size;
  const length = intervals.length[sample] / size;
  const [from, to] = [Math.max(start, 0), Math.min(start + length, slices.count)];
  for (let slice = Math.floor(from); slice < to && from < to; slice++) {
    visit(slice, (value[sample] * (Math.min(to, slice + 1) - Math.max(from, slice))) / length);
  }
}

/**
 * The weight in each slice, whatever the measure's window.
 * @param {Measure} measure
 * @param {Slices} slices
 */
export function weighSlices({ job, event, kept }, slices) {
  const { row, value } = job.timeline;
  if (event.isDerived && event.hasIntervals) {
    const sums = new Float64Array(slices.count);
    /** @type {(slice: number, amount: number) => void} */
    const add = (slice, amount) => void (sums[slice] += amount);
    row.forEach((own, sample) => kept[own] && spreadInterval(job, sample, slices, add));
    return sums;
  }
  const bounds = boundsOf(job, slices);
  return new Float64Array(slices.count).map((_, slice) => {
    let sum = 0;
    for (let at = bounds[slice]; at < bounds[slice + 1]; at++) sum += kept[row[at]] * value[at];
    return sum;
  });
}
