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
 * A thread's intervals are in order and do not overlap.
 * @typedef {object} Intervals
 * @property {number[][]} ofThread the samples of each, as indexes into the job's timeline
 * @property {Float64Array} start by sample, in nanoseconds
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
 * @param {number[][]} ofThread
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
 * @param {number[][]} ofThread
 * @returns {(sample: number) => number} in nanoseconds
 */
function lengthsOf(job, event, ofThread) {
  const { value, samples } = job.timeline;
  if (measuresTime(event)) return (sample) => value[sample];
  if (event.frequency) return (sample) => (samples[sample] * 1e9) / event.frequency;
  const pace = estimatePace(job, ofThread);
  return (sample) => value[sample] * pace;
}

export const findIntervals = memoizeLast(
  /**
   * @param {Job} job
   * @param {EventInfo} event
   * @returns {Intervals}
   */
  (job, event) => {
    const { rows } = job;
    const { time, tick, row, isSampled, intervals } = job.timeline;
    const exactStarts = event.isDerived && event.hasIntervals ? intervals?.start : null;
    const { groups, groupOf } = groupContexts(job, "threads");
    const ofThread = groups.map(() => /** @type {number[]} */ ([]));
    for (let sample = 0; sample < row.length; sample++) {
      if (!event.ids.includes(rows.event[row[sample]])) continue;
      ofThread[groupOf[rows.context[row[sample]]]].push(sample);
    }

    const lengthOf = lengthsOf(job, event, ofThread);
    const [start, end] = [new Float64Array(row.length), new Float64Array(row.length)];
    for (const own of ofThread) {
      let previous = -Infinity;
      for (const sample of own) {
        const length = Math.max(lengthOf(sample), 1);
        const at = exactStarts?.[sample] ?? time[sample] * tick;
        const to = at + (event.hasIntervals ? length : tick);
        const slack = exactStarts ? 0 : event.hasIntervals ? tick - 1 : TIMER_JITTER * length;
        const from = to - length <= previous + slack ? previous : to - length;
        // An interval that overlaps the one before is cut short, unless it may be early. The parts
        // of one step of a trace share a time, and a sample that stands for several is any of them.
        const mayMoveBy = event.hasIntervals ? Infinity : isSampled ? length : 0;
        start[sample] = from;
        end[sample] = previous = Math.max(to, from, Math.min(from + length, to + mayMoveBy));
      }
    }
    return { ofThread, start, end };
  },
);

/**
 * Calls `visit` with the part of each of a thread's intervals that lies in each slice, in order. It
 * skips the samples that the measure leaves out for any reason but its window.
 * @param {Measure} measure
 * @param {number} thread
 * @param {Slices} slices
 * @param {(slice: number, row: number, nanoseconds: number) => void} visit
 */
export function eachPiece({ job, event, kept }, thread, slices, visit) {
  const { ofThread, start, end } = findIntervals(job, event);
  const { row } = job.timeline;
  const length = (slices.end - slices.start) / slices.count;
  for (const sample of ofThread[thread]) {
    if (end[sample] <= slices.start || !kept[row[sample]]) continue;
    if (start[sample] >= slices.end) break;
    const from = Math.max((start[sample] - slices.start) / length, 0);
    const to = Math.min((end[sample] - slices.start) / length, slices.count);
    for (let slice = Math.floor(from); slice < to && from < to; slice++) {
      visit(slice, row[sample], (Math.min(to, slice + 1) - Math.max(from, slice)) * length);
    }
  }
}

/**
 * Finds the slices in which a thread ran. Each has the time covered, and a row to stand for it.
 * @param {Measure} measure
 * @param {number} thread
 * @param {Slices} slices
 * @param {(rows: number[], times: number[], covered: number) => number} choose one of the rows
 */
export function coverSlices(measure, thread, slices, choose) {
  /** @type {{slice: number, covered: number, row: number}[]} */
  const busy = [];
  let [rows, times] = /** @type {number[][]} */ ([[], []]);
  let [current, covered] = [-1, 0];
  const finish = () => {
    if (covered) busy.push({ slice: current, covered, row: choose(rows, times, covered) });
    [rows, times, covered] = [[], [], 0];
  };
  eachPiece(measure, thread, slices, (slice, row, nanoseconds) => {
    if (slice !== current) finish();
    current = slice;
    rows.push(row);
    times.push(nanoseconds);
    covered += nanoseconds;
  });
  finish();
  return busy;
}
