// Sums a measure's timed samples into equal slices of a time interval.
import { samplesBefore } from "./measure.js";

/** @import { Measure } from "./measure.js" */
/** @import { Job } from "./data.js" */

/** @typedef {{start: number, end: number, count: number}} Slices in nanoseconds */

/**
 * The interval from the job's first sample to just after its last.
 * @param {Job} job
 * @returns {[number, number]}
 */
export function wholeTime({ timeline: { time, tick } }) {
  return [0, (time[time.length - 1] + 1) * tick];
}

/**
 * The selection's window, cut to the job's time, or else all of that time.
 * @param {Measure} measure
 * @returns {[number, number]}
 */
export function shownTime({ job, filter: { window } }) {
  const [, last] = wholeTime(job);
  if (!window) return [0, last];
  return [window[0], window[0] < last ? Math.min(window[1], last) : window[0] + last];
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
 * The weight in each slice, whatever the measure's window.
 * @param {Measure} measure
 * @param {Slices} slices
 */
export function weighSlices({ job, kept }, slices) {
  const { row, value } = job.timeline;
  const bounds = boundsOf(job, slices);
  return new Float64Array(slices.count).map((_, slice) => {
    let sum = 0;
    for (let at = bounds[slice]; at < bounds[slice + 1]; at++) sum += kept[row[at]] * value[at];
    return sum;
  });
}
