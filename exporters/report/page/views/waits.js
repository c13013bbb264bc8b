// The lanes of the Time view when they show states, and the detail of one wait or run.
//
// A pixel's height is divided among the states by their shares of its time. Pointing at it tells of
// the interval that has the largest share.
import { CONSTANTS } from "../constants.js";
import { groupContexts } from "../context_groups.js";
import { ROOT } from "../data.js";
import { html } from "../dom.js";
import { duration, grouped } from "../format.js";
import { findIntervals } from "../intervals.js";
import { drawRects } from "../rect_canvas.js";
import { go } from "../state.js";
import { RUNNING, describeStates, stateOfRow } from "../thread_states.js";
import { spreadInterval } from "../timeline.js";
import { functionLink, link, remark, section, sideBySide, swatch, toolbar } from "../widgets.js";

/** @import { Job } from "../data.js" */
/** @import { Measure } from "../measure.js" */
/** @import { Rect } from "../rect_canvas.js" */
/** @import { Slices } from "../timeline.js" */
/** @import { ViewModel } from "../view_model.js" */

const FRAMES_SHOWN = 200;
const NO_SAMPLE = -1;
const BEFORE_WAKER_FRAMES = "--"; // only in a report made with --wakers

/** An interval that has less than this share of its pixels is described with the rest of them. */
const MOST_OF_THE_PIXELS = 0.9;

/**
 * Adjacent pixels in which one sample has the most time. `own` is its time in them, and `times`
 * that of each state.
 * @typedef {Rect & {sample: number, own: number, times: number[]}} StateRun
 */

/**
 * Finds a thread's time in each state and slice, and the sample with the most time in each slice.
 * @param {Measure} wall
 * @param {number} thread
 * @param {Slices} slices
 */
export function sliceStates({ job, event, kept }, thread, slices) {
  const { row } = job.timeline;
  const times = CONSTANTS.states.map(() => new Float64Array(slices.count));
  const longest = new Int32Array(slices.count).fill(NO_SAMPLE);
  const longestTime = new Float64Array(slices.count);
  for (const sample of findIntervals(job, event)[thread].samples) {
    if (!kept[row[sample]]) continue;
    const own = times[stateOfRow(job, row[sample]) ?? RUNNING];
    spreadInterval(job, sample, slices, (slice, time) => {
      own[slice] += time;
      if (time > longestTime[slice]) [longest[slice], longestTime[slice]] = [sample, time];
    });
  }
  return { times, longest, longestTime };
}

/**
 * What is known of a sample of the timeline, or null if it is not an interval.
 * @param {Job} job
 * @param {number} sample
 */
function intervalOf(job, sample) {
  const { intervals, row, value } = job.timeline;
  if (!intervals?.count[sample]) return null;
  const context = job.rows.contexts[job.rows.context[row[sample]]];
  const [start, length, count] = [intervals.start, intervals.length, intervals.count].map(
    (column) => column[sample],
  );
  const from = `from ${(start / 1e9).toFixed(6)} s`;
  const when =
    count > 1
      ? `${from}, ${grouped(count)} times, for ${duration(value[sample])} of ${duration(length)}`
      : `${from}, for ${duration(length)}`;
  const node = job.rows.node[row[sample]];
  return { context, state: context.state ?? RUNNING, node, start, length, count, when };
}

/**
 * @param {ViewModel} model
 * @param {Measure} wall
 * @param {number} thread
 * @param {Slices} pixels
 */
function findRuns({ job, state }, wall, thread, pixels) {
  const { times, longest, longestTime } = sliceStates(wall, thread, pixels);
  const pixelLength = (pixels.end - pixels.start) / pixels.count;
  /** @type {StateRun[]} */
  const runs = [];
  for (let x = 0, end = 1; x < pixels.count; x = end++) {
    const sample = longest[x];
    while (longest[end] === sample) end++;
    if (sample === NO_SAMPLE) continue;
    /** @param {Float64Array} byPixel */
    const sum = (byPixel) => byPixel.subarray(x, end).reduce((a, b) => a + b);
    const bands = CONSTANTS.states.map(({ color }, index) => ({
      color,
      levels: Array.from(times[index].subarray(x, end), (time) => time / pixelLength),
    }));
    const own = stateOfRow(job, job.timeline.row[sample]) ?? RUNNING;
    const { name: text, color } = CONSTANTS.states[own];
    const rect = { x, width: end - x, color, text, bands };
    const isOutlined = state.interval === `${sample}`;
    runs.push({ ...rect, isOutlined, sample, own: sum(longestTime), times: times.map(sum) });
  }
  return runs;
}

/**
 * @param {ViewModel} model
 * @param {Measure} wall
 * @param {Slices} pixels
 * @param {number[]} threads
 */
export function drawStateLanes(model, wall, pixels, threads) {
  const { groups } = groupContexts(model.job, "threads");
  const rows = threads.map((thread) =>
    findRuns(model, wall, thread, pixels).map((run) => ({ ...run, thread: groups[thread] })),
  );
  return drawRects({
    id: "lanes",
    name: "Each thread's state",
    width: pixels.count,
    rows,
    describe({ text, thread, sample, own, times, width }) {
      const span = (width * (pixels.end - pixels.start)) / pixels.count;
      const isMixed = own < MOST_OF_THE_PIXELS * times.reduce((a, b) => a + b);
      const mixture = isMixed ? [`These ${duration(span)}: ${describeStates(times, span)}`] : [];
      return [text, thread.name, intervalOf(model.job, sample)?.when ?? "", ...mixture];
    },
    choose: ({ sample, thread }) => go({ interval: `${sample}`, lane: thread.key, fn: "" }),
  });
}

/**
 * A stack's functions from its leaf to its root.
 * @param {Job} job
 * @param {number} leaf a node
 */
function functionsOf({ tree }, leaf) {
  const functions = [];
  for (let node = leaf; node !== ROOT; node = tree.parent[node]) functions.push(tree.fn[node]);
  return functions;
}

/**
 * @param {ViewModel} model
 * @param {string} id
 * @param {number[]} functions
 */
function drawStack(model, id, functions) {
  const shown = functions.slice(0, FRAMES_SHOWN);
  const items = shown.map((fn) => html("li", {}, functionLink(model, fn)));
  const rest = functions.length - items.length;
  return [html("ol", { id, class: "frames" }, items), rest > 0 && remark(`${grouped(rest)} more`)];
}

/**
 * @param {ViewModel} model
 * @param {number} sample
 */
function drawWaker(model, sample) {
  const { job } = model;
  const { intervals } = job.timeline;
  if (!intervals?.waker[sample]) {
    const reason = "The thread was not woken, or no sched:sched_waking event recorded the waker.";
    return section("No known waker", "", remark(reason));
  }
  const { node, isInterrupt, comm, pid, tid } = intervals.wakers;
  const at = intervals.waker[sample] - 1;
  const key = `${pid[at] - 1}/${tid[at] - 1}`;
  const thread = groupContexts(job, "threads").groups.find((group) => group.key === key);
  const name = thread?.name ?? `${job.texts[comm[at]]}-${key}`;
  return section(
    `Woken by ${isInterrupt[at] ? "an interrupt" : name}`,
    "",
    drawStack(model, "waker-stack", functionsOf(job, node[at])),
  );
}

/**
 * The pane for the interval that was clicked, or null if there is none.
 * @param {ViewModel} model
 */
export function drawInterval(model) {
  const sample = parseInt(model.state.interval);
  const interval = intervalOf(model.job, sample);
  if (!interval) return null;
  const { context, state, node, start, length, count, when } = interval;
  const { name, color } = CONSTANTS.states[state];
  const around = [Math.max(start - length, 0), Math.max(start + 2 * length, length)];
  const stack = functionsOf(model.job, node);
  const wakerFrames = stack.findIndex((fn) => model.names[fn] === BEFORE_WAKER_FRAMES) + 1;
  const explanation = state === RUNNING ? "at its latest sample" : "when it left the CPU";
  return [
    html("h2", { class: "subject" }, swatch(color), `${context.thread}: ${name}`),
    toolbar(
      remark(when),
      link(model, { time: around.map((time) => time / 1e9).join() }, "Zoom to it"),
    ),
    count > 1 && remark("These intervals were merged. The details below are from one of them."),
    sideBySide(
      section("Stack", explanation, drawStack(model, "interval-stack", stack.slice(wakerFrames))),
      state !== RUNNING && drawWaker(model, sample),
    ),
  ];
}
