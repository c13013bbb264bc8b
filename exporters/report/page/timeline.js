// A measure's moments, gathered into equal slices of a stretch of time.
import { momentsBefore } from "./measure.js";
import { ROOT } from "./model.js";

/** @import { Measure } from "./measure.js" */
/** @import { Job } from "./model.js" */

/** @typedef {{start: number, end: number, count: number}} Slices in nanoseconds */

/** A sample lasts until the next of its thread, if that is within so many usual steps, or slices. */
const STEPS_BRIDGED = 3;
const SLICES_BRIDGED = 16;

/**
 * From its first moment to just after its last.
 * @param {Job} job
 * @returns {[number, number]}
 */
export function wholeTime({ moments: { time, tick } }) {
  return [0, (time[time.length - 1] + 1) * tick];
}

/**
 * @param {Measure} measure
 * @param {Slices} slices
 * @param {(moment: number, slice: number) => void} visit
 */
function eachMoment({ job, kept }, { start, end, count }, visit) {
  const { time, tick, row } = job.moments;
  const [last, scale] = [momentsBefore(job, end), count / (end - start)];
  for (let moment = momentsBefore(job, start); moment < last; moment++) {
    if (kept[row[moment]]) visit(moment, Math.floor((time[moment] * tick - start) * scale));
  }
}

/**
 * The weight in each slice, whatever the measure's window.
 * @param {Measure} measure
 * @param {Slices} slices
 */
export function weighSlices(measure, slices) {
  const sums = new Float64Array(slices.count);
  const { value } = measure.job.moments;
  eachMoment(measure, slices, (moment, slice) => (sums[slice] += value[moment]));
  return sums;
}

/**
 * For each lane and slice: the function with the most self cost there, that cost, and the whole.
 * @param {Measure} measure
 * @param {Slices} slices
 * @param {Int32Array} laneOf by context; negative for none
 * @param {number} laneCount
 */
export function findDominant(measure, slices, laneOf, laneCount) {
  const { functionCount, job } = measure;
  const { moments, rows, tree } = job;
  const lanes = Array.from({ length: laneCount }, () =>
    Array.from({ length: slices.count }, () => ({ fn: 0, value: 0, whole: 0 })),
  );
  const sums = new Float64Array(laneCount * functionCount);
  const summedIn = new Int32Array(sums.length); // the slice that each of those is of
  eachMoment(measure, slices, (moment, slice) => {
    const row = moments.row[moment];
    const lane = laneOf[rows.context[row]];
    if (lane < 0) return;
    const fn = tree.fn[rows.node[row]];
    const at = lane * functionCount + fn;
    const best = lanes[lane][slice];
    sums[at] = (summedIn[at] === slice ? sums[at] : 0) + moments.value[moment];
    summedIn[at] = slice;
    best.whole += moments.value[moment];
    if (sums[at] > best.value) {
      best.fn = fn;
      best.value = sums[at];
    }
  });
  return lanes;
}

/**
 * For each slice, the node of one thread's stack there, or the root if it did not run. Of several,
 * it is the one in the middle by weight, which is as fair a sample as the samples themselves.
 * @param {Measure} measure
 * @param {Slices} slices
 * @param {boolean[]} isOwn by context
 */
export function findStacksInTime(measure, slices, isOwn) {
  const { moments, rows } = measure.job;
  /** @type {number[]} */
  const own = [];
  const [wholes, passed] = [new Float64Array(slices.count), new Float64Array(slices.count)];
  eachMoment(measure, slices, (moment, slice) => {
    if (!isOwn[rows.context[moments.row[moment]]]) return;
    own.push(moment);
    wholes[slice] += moments.value[moment];
  });

  const scale = slices.count / (slices.end - slices.start);
  /** @param {number} moment */
  const placeOf = (moment) => (moments.time[moment] * moments.tick - slices.start) * scale;
  const stride = Math.ceil(own.length / 1000);
  const steps = [];
  for (let at = 1; at < own.length; at += stride)
    steps.push(placeOf(own[at]) - placeOf(own[at - 1]));
  const usualStep = steps.sort((a, b) => a - b)[steps.length >> 1] ?? 0;

  const nodes = new Uint32Array(slices.count).fill(ROOT);
  own.forEach((moment, at) => {
    const node = rows.node[moments.row[moment]];
    const place = placeOf(moment);
    const slice = Math.floor(place);
    if (passed[slice] <= wholes[slice] / 2) nodes[slice] = node;
    passed[slice] += moments.value[moment];
    const step = at + 1 < own.length ? placeOf(own[at + 1]) - place : usualStep;
    const lasts =
      measure.event.isExact || step <= Math.max(STEPS_BRIDGED * usualStep, SLICES_BRIDGED)
        ? step
        : usualStep;
    if (place + lasts >= slice + 2) nodes.fill(node, slice + 1, place + lasts);
  });
  return nodes;
}
