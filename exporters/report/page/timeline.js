// Sums a measure's timed samples into equal slices of a time interval.
import { samplesBefore } from "./measure.js";
import { ROOT } from "./data.js";

/** @import { Measure } from "./measure.js" */
/** @import { Job } from "./data.js" */

/** @typedef {{start: number, end: number, count: number}} Slices in nanoseconds */

/** A sample lasts until its thread's next one, if that is within either of these limits. */
const STEPS_BRIDGED = 3;
const SLICES_BRIDGED = 16;

/**
 * The interval from the job's first sample to just after its last.
 * @param {Job} job
 * @returns {[number, number]}
 */
export function wholeTime({ timeline: { time, tick } }) {
  return [0, (time[time.length - 1] + 1) * tick];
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

/**
 * By row: the lane of its context, or -1 if that has none or the measure leaves the row out.
 * @param {Measure} measure
 * @param {Int32Array} laneOf by context
 */
export function lanesOfRows({ job, kept }, laneOf) {
  const lanes = new Int8Array(kept.length);
  const { context } = job.rows;
  for (let row = 0; row < kept.length; row++) lanes[row] = kept[row] ? laneOf[context[row]] : -1;
  return lanes;
}

/**
 * For each slice and lane: the function with the most self cost there, that cost, and the whole.
 * @param {Measure} measure
 * @param {Slices} slices
 * @param {Int8Array} laneOfRow
 * @param {number} laneCount
 */
export function findDominant({ job, functionCount }, slices, laneOfRow, laneCount) {
  const { row, value } = job.timeline;
  const functionOf = job.rows.fn;
  const bounds = boundsOf(job, slices);
  const sums = new Float64Array(laneCount * functionCount);
  return Array.from({ length: slices.count }, (_, slice) => {
    const keys = [];
    for (let at = bounds[slice]; at < bounds[slice + 1]; at++) {
      if (laneOfRow[row[at]] < 0) continue;
      const key = laneOfRow[row[at]] * functionCount + functionOf[row[at]];
      if (!sums[key]) keys.push(key);
      sums[key] += value[at];
    }
    const lanes = Array.from({ length: laneCount }, () => ({ fn: 0, value: 0, whole: 0 }));
    for (const key of keys) {
      const lane = lanes[Math.floor(key / functionCount)];
      if (sums[key] > lane.value)
        Object.assign(lane, { fn: key % functionCount, value: sums[key] });
      lane.whole += sums[key];
      sums[key] = 0;
    }
    return lanes;
  });
}

/**
 * For one lane in each slice: the last sample, and the weighted median one, which is an unbiased
 * choice. Null for a slice that has no sample.
 * @param {Job} job
 * @param {Slices} slices
 * @param {Int8Array} laneOfRow
 * @param {number} lane
 */
function sampleSlices(job, slices, laneOfRow, lane) {
  const { row, value } = job.timeline;
  const bounds = boundsOf(job, slices);
  return Array.from({ length: slices.count }, (_, slice) => {
    const own = [];
    let whole = 0;
    for (let at = bounds[slice]; at < bounds[slice + 1]; at++) {
      if (laneOfRow[row[at]] !== lane) continue;
      own.push(at);
      whole += value[at];
    }
    let passed = 0;
    const middle = own.find((at) => (passed += value[at]) >= whole / 2);
    return middle === undefined ? null : { slice, middle, last: own[own.length - 1] };
  });
}

/**
 * For each slice, the node of one lane's stack there, or the root if its thread did not run.
 * @param {Measure} measure
 * @param {Slices} slices
 * @param {Int8Array} laneOfRow
 * @param {number} lane
 */
export function findStacksInTime({ job, event }, slices, laneOfRow, lane) {
  const busy = sampleSlices(job, slices, laneOfRow, lane).filter((sample) => !!sample);
  const steps = busy.slice(1).map(({ slice }, index) => slice - busy[index].slice);
  const usualStep = [...steps].sort((a, b) => a - b)[steps.length >> 1] ?? 1;
  const bridged = event.isExact ? Infinity : Math.max(STEPS_BRIDGED * usualStep, SLICES_BRIDGED);
  const nodeOf = (/** @type {number} */ sample) => job.rows.node[job.timeline.row[sample]];

  const nodes = new Uint32Array(slices.count).fill(ROOT);
  busy.forEach(({ slice, middle, last }, index) => {
    const lasts = index < steps.length && steps[index] <= bridged ? steps[index] : usualStep;
    nodes.fill(nodeOf(last), slice, slice + lasts);
    nodes[slice] = nodeOf(middle);
  });
  return nodes;
}
