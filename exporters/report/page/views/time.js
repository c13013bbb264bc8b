// The Time view. The rate and the heat map cover the whole recording, and set the time window.
// Within that window it shows a lane for each thread, and a flame chart of one thread.
//
// In the last two, each pixel is filled as high as the share of its time that the thread ran. If
// the job has context switches, the lanes show states instead, as waits.js draws them.
import { groupContexts } from "../context_groups.js";
import { ROOT } from "../data.js";
import { html } from "../dom.js";
import { duration } from "../format.js";
import { coverSlices, coveredTime, measuresTime } from "../intervals.js";
import { drawRects } from "../rect_canvas.js";
import { go, oneOf, urlAfter } from "../state.js";
import { RUNNING, stateLegend, timedWallEvent } from "../thread_states.js";
import { shownTime } from "../timeline.js";
import { choice, remark, section, toolbar } from "../widgets.js";
import { drawRate } from "./rate.js";
import { drawSubsecondMap } from "./subsecond.js";
import { NAME_WIDTH, besideNames, timeAxis } from "./time_axis.js";
import { drawInterval, drawStateLanes, sliceStates } from "./waits.js";

/** @import { Measure } from "../measure.js" */
/** @import { Rect } from "../rect_canvas.js" */
/** @import { Slices } from "../timeline.js" */
/** @import { ViewModel } from "../view_model.js" */

const LANES_SHOWN = 48;
const CHART_ROWS = 200;

/**
 * Adjacent pixels that show one function. `covered` is how long the thread ran in them.
 * @typedef {Rect & {fn: number, levels: number[], covered: number}} Run
 */

/**
 * Adds a pixel to a row of runs. Returns whether it continued the last run.
 * @param {ViewModel} model
 * @param {Run[]} runs
 * @param {Slices} pixels
 * @param {{slice: number, covered: number}} pixel
 * @param {number} fn
 */
function addPixel(model, runs, pixels, { slice: x, covered }, fn, mayContinue = true) {
  const last = runs.at(-1);
  const continues = mayContinue && last?.fn === fn && last.x + last.width === x;
  if (!continues) {
    const [color, text] = [model.colors[fn], model.names[fn]];
    const forms = model.report.shortNames[fn]?.inBoxes;
    runs.push({ x, width: 0, fn, color, text, forms, levels: [], covered: 0 });
  }
  const run = runs[runs.length - 1];
  run.width++;
  run.covered += covered;
  run.levels.push((covered * pixels.count) / (pixels.end - pixels.start));
  return continues;
}

/**
 * @param {Run} run
 * @param {Slices} pixels
 */
function describeRun({ x, width, covered }, { start, end, count }) {
  const pixel = (end - start) / count;
  const [ran, span] = [covered, width * pixel].map(duration);
  const length = ran === span ? ran : `${ran} of the next ${span}`;
  return `from ${duration(start + x * pixel)}, for about ${length}`;
}

/**
 * Returns a function that chooses a row of the function that has the most time.
 * @param {Measure} clock
 * @returns {(rows: Uint32Array, times: Float64Array) => number}
 */
function dominantChooser({ job, functionCount }) {
  const sums = new Float64Array(functionCount);
  const { fn } = job.rows;
  return (rows, times) => {
    let best = rows[0];
    for (let at = 0; at < rows.length; at++) sums[fn[rows[at]]] += times[at];
    for (let at = 1; at < rows.length; at++) {
      if (sums[fn[rows[at]]] > sums[fn[best]]) best = rows[at];
    }
    for (let at = 0; at < rows.length; at++) sums[fn[rows[at]]] = 0;
    return best;
  };
}

/**
 * Chooses the row at the middle of the time, which favours no function over another.
 * @param {Uint32Array} rows
 * @param {Float64Array} times
 * @param {number} covered
 */
function chooseMedian(rows, times, covered) {
  let passed = 0;
  return rows.find((_, at) => (passed += times[at]) >= covered / 2) ?? rows[0];
}

/**
 * @param {ViewModel} model
 * @param {Measure} clock
 * @param {Slices} pixels
 * @param {number[]} threads
 */
function drawFunctionLanes(model, clock, pixels, threads) {
  const { job } = model;
  const { groups } = groupContexts(job, "threads");
  const chooseDominant = dominantChooser(clock);
  const rows = threads.map((thread) => {
    /** @type {Run[]} */
    const runs = [];
    for (const pixel of coverSlices(clock, thread, pixels, chooseDominant)) {
      addPixel(model, runs, pixels, pixel, job.rows.fn[pixel.row]);
    }
    return runs.map((run) => Object.assign(run, { thread: groups[thread] }));
  });
  return drawRects({
    id: "lanes",
    name: "Each thread's hottest function",
    width: pixels.count,
    rows,
    describe: (run) => [run.text, run.thread.name, describeRun(run, pixels)],
    choose: ({ text, thread }) => go({ fn: text, lane: thread.key }),
  });
}

/**
 * @param {ViewModel} model
 * @param {number[]} threads
 * @param {number} chosen
 */
function drawLaneNames({ job, state }, threads, chosen) {
  const { groups } = groupContexts(job, "threads");
  const links = threads.map((thread) => {
    const { key, name } = groups[thread];
    const href = urlAfter(state, { lane: key });
    const attributes = { href, id: `lane-${key}`, title: name, "aria-current": thread === chosen };
    return html("a", attributes, name);
  });
  return html("div", { class: "lanes" }, links);
}

/**
 * A rectangle extends for as long as the stack from the root to its frame stays the same.
 * @param {ViewModel} model
 * @param {Measure} clock
 * @param {Slices} pixels
 * @param {number} thread
 */
function drawFlameChart(model, clock, pixels, thread) {
  const { tree, rows: stacks } = model.job;
  /** @type {Run[][]} */
  const rows = [];
  for (const pixel of coverSlices(clock, thread, pixels, chooseMedian)) {
    const stack = [];
    for (let node = stacks.node[pixel.row]; node !== ROOT; node = tree.parent[node]) {
      stack.push(tree.fn[node]);
    }
    let isSame = true;
    for (const [depth, fn] of stack.slice(-CHART_ROWS).reverse().entries()) {
      isSame = addPixel(model, (rows[depth] ??= []), pixels, pixel, fn, isSame);
    }
  }
  const chart = drawRects({
    id: "flamechart",
    name: "Flame chart",
    width: pixels.count,
    rows,
    describe: (run) => [run.text, describeRun(run, pixels)],
    choose: ({ text }) => go({ fn: text }),
  });
  const cut = rows.length === CHART_ROWS && remark("Deeper frames are not drawn.");
  return besideNames(null, timeAxis(pixels), chart, cut);
}

/**
 * The measure that says when threads ran. In a trace that is its time, whichever event is chosen.
 * The values of `elapsed` are not lengths, so `wall` stands in for it.
 * @param {ViewModel} model
 */
function clockOf(model) {
  const { job, event, main } = model;
  const wall = event.isDerived && event.name === "elapsed" && timedWallEvent(job);
  if (wall) return model.measure(wall);
  const time = event.isExact && job.events.find((other) => other.isExact && other.hasIntervals);
  return time && !event.hasIntervals ? model.measure(time) : main;
}

/**
 * The threads that have any time to show, the busiest first. Waiting time only breaks ties.
 * @param {Measure} clock
 * @param {Slices} pixels
 */
function rankThreads(clock, pixels) {
  const whole = { ...pixels, count: 1 };
  const threads = groupContexts(clock.job, "threads").groups.map((_, thread) => {
    const time = coveredTime(clock, thread, whole);
    const ran = clock.event.isDerived ? sliceStates(clock, thread, whole).times[RUNNING][0] : time;
    return { thread, time, ran };
  });
  threads.sort((a, b) => b.ran - a.ran || b.time - a.time);
  return threads.filter(({ time }) => time).map(({ thread }) => thread);
}

/**
 * @param {ViewModel} model
 * @param {number} width
 */
function drawThreadsInTime(model, width) {
  const { job, state } = model;
  const wall = timedWallEvent(job);
  const coloring = oneOf(state.lanes, wall ? ["state", "function"] : ["function"]);
  const showsStates = wall !== null && coloring === "state";
  const clock = showsStates ? model.measure(wall) : clockOf(model);
  const [start, end] = shownTime(clock);
  const pixels = { start, end, count: width };
  const { groups } = groupContexts(job, "threads");
  const bar =
    wall &&
    toolbar(
      choice(model, "Colour", "lanes", coloring, [
        ["state", "State"],
        ["function", "Function"],
      ]),
      showsStates && stateLegend(),
    );
  const busy = rankThreads(clock, pixels);
  if (!busy.length) return bar ? [section("Threads", "", bar)] : [];
  const shown = busy.slice(0, LANES_SHOWN).sort((a, b) => a - b);
  const chosen = shown.find((thread) => groups[thread].key === state.lane) ?? busy[0];
  const lanes = (showsStates ? drawStateLanes : drawFunctionLanes)(model, clock, pixels, shown);
  const measured = clock.event.isDerived ? `in ${clock.event.name}` : "that a thread ran";
  const explanation = showsStates
    ? "Height is each state's share of the time. Click a wait for its stack, or"
    : `Height is the share of time ${measured}; colour shows the hottest function. Click`;
  const early = -job.timeline.start;
  return [
    section(
      "Threads",
      `${explanation} a thread for its flame chart.`,
      bar,
      besideNames(drawLaneNames(model, shown, chosen), lanes, timeAxis(pixels)),
      busy.length > shown.length &&
        remark(`Showing the ${shown.length} busiest of ${busy.length} threads.`),
      !measuresTime(clock.event) &&
        remark(`The time that each ${clock.event.name} sample covers is an estimate.`),
      clock.event.isDerived &&
        !start &&
        early > end / width &&
        remark(`The ${duration(early)} before the first sample are not drawn.`),
    ),
    section(
      `Flame chart of ${groups[chosen].name}`,
      `Each pixel shows one stack${wall ? ` of ${clock.event.name}` : ""}. ` +
        "Select a shorter time range for more detail.",
      drawFlameChart(model, clock, pixels, chosen),
    ),
  ];
}

/** @param {ViewModel} model */
function drawTime(model) {
  const width = Math.max(Math.floor(model.width - NAME_WIDTH), 1);
  return [
    section(
      `Rate of ${model.event.name}`,
      "Drag to select a time range for every view; click to clear it.",
      drawRate(model, width),
    ),
    section(
      "Heat map",
      "Time runs down each column, and then across. Drag between two cells to select a range.",
      drawSubsecondMap(model, width),
    ),
    ...drawThreadsInTime(model, width),
  ];
}

/** @type {import("../main.js").View} */
export const timeView = {
  key: "time",
  title: "Time",
  hasData: ({ job }) => job.timeline.time.length > 0,
  draw: drawTime,
  drawAside: drawInterval,
};
