// When each thread ran, as intervals of time, and how much of each pixel those cover.
//
// Some events have exact intervals. Any other sample stands for the time that led up to it: its
// period if the event is a clock, and otherwise an estimate. The intervals are found before the
// selection is applied, so a sample that it removes leaves a gap.
import { groupContexts } from "./context_groups.js";
import { memoizeLast } from "./memoize.js";

/** @import { Job } from "./data.js" */
/** @import { Measure } from "./measure.js" */
/** @import { Slices } from "./timeline.js" */
/** @import { EventInfo } from "./types.js" */

/**
 * One thread's intervals, which are in order and do not overlap.
 * @typedef {object} Intervals
 * @property {Uint32Array} samples indexes into the job's timeline
 * @property {Uint32Array} rows
 * @property {Float64Array} start in nanoseconds
 * @property {Float64Array} end
 */

/** A sample that is late by less than this share of its length still follows without a pause. */
const TIMER_JITTER = 0.2;

/** The share of the waits between samples that is taken to have no pause in it. */
const SHARE_WITHOUT_PAUSE = 0.25;
const WAITS_EXAMINED = 10000;

/**
 * Whether the event says how long its samples lasted.
 * @param {EventInfo} event
 */
export function measuresTime({ unit }) {
  return unit === "nanoseconds";
}

/**
 * Estimates how long a running thread takes for one unit of an event. A wait between two samples is
 * longer if the thread slept, so only the shorter waits count.
 * @param {Job} job
 * @param {Uint32Array[]} ofThread
 */
function estimatePace({ timeline: { time, tick, value } }, ofThread) {
  const stride = Math.ceil(ofThread.reduce((sum, own) => sum + own.length, 0) / WAITS_EXAMINED);
  const paces = [];
  for (const own of ofThread) {
    for (let at = 1; at < own.length; at += stride) {
      const wait = (time[own[at]] - time[own[at - 1]]) * tick;
      if (value[own[at]]) paces.push(wait / value[own[at]]);
    }
  }
  return paces.sort((a, b) => a - b)[Math.floor(paces.length * SHARE_WITHOUT_PAUSE)] ?? 0;
}

/**
 * @param {Job} job
 * @param {EventInfo} event
 * @param {Uint32Array[]} ofThread
 * @returns {(sample: number) => number} in nanoseconds
 */
function lengthsOf(job, event, ofThread) {
  const { value, samples } = job.timeline;
  if (measuresTime(event)) return (sample) => value[sample];
  if (event.frequency) return (sample) => (samples[sample] * 1e9) / event.frequency;
  const pace = estimatePace(job, ofThread);
  return (sample) => value[sample] * pace;
}

/**
 * Lists each thread's samples of an event.
 * @param {Job} job
 * @param {EventInfo} event
 */
function listByThread(job, event) {
  const { groups, groupOf } = groupContexts(job, "threads");
  const { row } = job.timeline;
  const { event: eventOf, context } = job.rows;
  // The samples of other events go into one more list, which is dropped.
  const listOfRow = new Uint32Array(eventOf.length).fill(groups.length);
  for (const id of event.ids) {
    for (let at = 0; at < eventOf.length; at++) {
      if (eventOf[at] === id) listOfRow[at] = groupOf[context[at]];
    }
  }
  const { sorted, ends } = sortByKey(row, listOfRow, groups.length + 1);
  return groups.map((_, thread) => sorted.subarray(ends[thread - 1] ?? 0, ends[thread]));
}

/**
 * Sorts the samples by the keys of their rows, and finds where the samples of each key end.
 * @param {Uint32Array} row by sample
 * @param {Uint32Array} keyOfRow
 * @param {number} keyCount
 */
function sortByKey(row, keyOfRow, keyCount) {
  const [sorted, ends] = [new Uint32Array(row.length), new Uint32Array(keyCount + 1)];
  for (let sample = 0; sample < row.length; sample++) ends[keyOfRow[row[sample]] + 1]++;
  for (let key = 1; key < keyCount; key++) ends[key] += ends[key - 1];
  for (let sample = 0; sample < row.length; sample++) {
    sorted[ends[keyOfRow[row[sample]]]++] = sample;
  }
  return { sorted, ends };
}

/**
 * @param {Job} job
 * @param {EventInfo} event
 * @param {Uint32Array} samples of one thread
 * @param {(sample: number) => number} lengthOf
 * @returns {Intervals}
 */
function placeIntervals({ timeline }, { isDerived, hasIntervals }, samples, lengthOf) {
  const { time, tick, row, isSampled, intervals } = timeline;
  const rows = new Uint32Array(samples.length);
  const start = new Float64Array(samples.length);
  const end = new Float64Array(samples.length);
  const exactStarts = isDerived && hasIntervals ? intervals?.start : null;
  let previous = -Infinity;
  for (let place = 0; place < samples.length; place++) {
    const sample = samples[place];
    const length = Math.max(lengthOf(sample), 1);
    const at = exactStarts ? exactStarts[sample] : time[sample] * tick;
    const to = at + (hasIntervals ? length : tick);
    const slack = exactStarts ? 0 : hasIntervals ? tick - 1 : TIMER_JITTER * length;
    const from = to - length <= previous + slack ? previous : to - length;
    // An interval that overlaps the one before is cut short, unless it may be early. The parts
    // of one step of a trace share a time, and a sample that stands for several is any of them.
    const mayMoveBy = hasIntervals ? Infinity : isSampled ? length : 0;
    rows[place] = row[sample];
    start[place] = from;
    end[place] = previous = Math.max(to, from, Math.min(from + length, to + mayMoveBy));
  }
  return { samples, rows, start, end };
}

export const findIntervals = memoizeLast(
  /**
   * @param {Job} job
   * @param {EventInfo} event
   * @returns {Intervals[]} by thread
   */
  (job, event) => {
    const ofThread = listByThread(job, event);
    const lengthOf = lengthsOf(job, event, ofThread);
    return ofThread.map((samples) => placeIntervals(job, event, samples, lengthOf));
  },
);

/**
 * How much of the slices' time a thread's intervals cover. It skips the samples that the measure
 * leaves out for any reason but its window, and so does coverSlices().
 * @param {Measure} measure
 * @param {number} thread
 * @param {Slices} slices
 */
export function coveredTime({ job, event, kept }, thread, { start: first, end: last }) {
  const { rows, start, end } = findIntervals(job, event)[thread];
  let sum = 0;
  for (let at = 0; at < rows.length && start[at] < last; at++) {
    sum += kept[rows[at]] * Math.max(Math.min(end[at], last) - Math.max(start[at], first), 0);
  }
  return sum;
}

/**
 * Lists the parts of the intervals that lie in one slice. The search begins at `found.next`, and
 * leaves that at the first interval that ends after the slice.
 * @param {Intervals} intervals
 * @param {Uint8Array} kept by row
 * @param {Slices} slices
 * @param {number} slice
 * @param {{rows: Uint32Array, times: Float64Array, next: number}} found
 */
function cutSlice({ rows, start, end }, kept, slices, slice, found) {
  const length = (slices.end - slices.start) / slices.count;
  const first = slices.start + slice * length;
  const last = slices.start + (slice + 1) * length;
  let [at, count, covered] = [found.next, 0, 0];
  for (; at < rows.length && start[at] < last; at++) {
    const time = Math.min(end[at], last) - Math.max(start[at], first);
    if (time > 0 && kept[rows[at]]) {
      found.rows[count] = rows[at];
      found.times[count++] = time;
      covered += time;
    }
    if (end[at] > last) break;
  }
  found.next = at;
  return { count, covered };
}

/**
 * Finds the slices in which a thread ran. Each has the time covered, and a row to stand for it.
 * @param {Measure} measure
 * @param {number} thread
 * @param {Slices} slices
 * @param {(rows: Uint32Array, times: Float64Array, covered: number) => number} choose one of the
 *     rows of the intervals that reach into a slice, given how much of each lies in it
 */
export function coverSlices({ job, event, kept }, thread, slices, choose) {
  const intervals = findIntervals(job, event)[thread];
  const { length } = intervals.rows;
  const found = { rows: new Uint32Array(length), times: new Float64Array(length), next: 0 };
  /** @type {{slice: number, covered: number, row: number}[]} */
  const busy = [];
  for (let slice = 0; slice < slices.count && found.next < length; slice++) {
    const { count, covered } = cutSlice(intervals, kept, slices, slice, found);
    if (!covered) continue;
    const row = choose(found.rows.subarray(0, count), found.times.subarray(0, count), covered);
    busy.push({ slice, covered, row });
  }
  return busy;
}
