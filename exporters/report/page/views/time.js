// The time view. A chart of the rate over the whole recording sets the time window. Within that
// window it shows a lane for each thread, and a flame chart of one thread.
import { themeColor } from "../colors.js";
import { html, makeCanvas, onDrag, onHover, onKeys, showBetween } from "../dom.js";
import { amount, briefAmount, duration, percent, significant } from "../format.js";
import { ROOT } from "../data.js";
import { groupContexts } from "../context_groups.js";
import { go, urlAfter } from "../state.js";
import {
  findDominant,
  findStacksInTime,
  lanesOfRows,
  weighSlices,
  wholeTime,
} from "../timeline.js";
import { drawRects } from "../rect_canvas.js";
import { remark, section } from "../widgets.js";

/** @import { ViewModel } from "../view_model.js" */
/** @import { Slices } from "../timeline.js" */

const NAME_WIDTH = 170;
const RATE_HEIGHT = 110;
const SLICE_WIDTH = 4;
const SAMPLES_IN_A_SLICE = 12;
const LANES_SHOWN = 48;
const CHART_ROWS = 200;

/**
 * @param {Node | null} left
 * @param {Node[]} right
 */
function besideNames(left, ...right) {
  const style = `grid-template-columns: ${NAME_WIDTH}px auto`;
  return html("div", { class: "timed", style }, left ?? html("div"), html("div", {}, right));
}

/** @param {Slices} slices */
function timeAxis({ start, end }) {
  const rough = (end - start) / 7;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const [unit, size] = end >= 1e9 ? ["s", 1e9] : end >= 1e6 ? ["ms", 1e6] : ["µs", 1e3];
  const marks = [];
  for (let time = Math.ceil(start / step) * step; time < end - step / 2; time += step) {
    const style = `left: ${(100 * (time - start)) / (end - start)}%`;
    marks.push(html("span", { style }, `${Number((time / size).toPrecision(12))} ${unit}`));
  }
  return html("div", { class: "axis" }, marks);
}

/**
 * Makes as many slices as fit, but not so many that most are empty.
 * @param {[number, number]} interval
 * @param {number} width
 * @param {number} sampleCount
 */
function sliceUp([start, end], width, sampleCount) {
  const count = Math.min(width / SLICE_WIDTH, Math.max(sampleCount / SAMPLES_IN_A_SLICE, 20));
  return { start, end, count: Math.floor(count) };
}

/**
 * The ends fall on ticks, so that `--time` with the same numbers keeps the same samples.
 * @param {ViewModel} model
 * @param {number} start
 * @param {number} end
 */
function setWindow({ job }, start, end) {
  const { tick } = job.timeline;
  const [, last] = wholeTime(job);
  const grain = Math.max(tick, 10 ** Math.floor(Math.log10((end - start) / 1000)));
  const from = Math.floor(Math.max(start, 0) / grain) * grain;
  const to = Math.ceil(Math.min(end, last) / grain) * grain;
  if (from < to) go({ time: from <= 0 && to >= last ? "" : `${from / 1e9},${to / 1e9}` });
}

/**
 * @param {ViewModel} model
 * @param {HTMLCanvasElement} canvas
 * @param {number} width
 */
function addBrush(model, canvas, width) {
  const [, last] = wholeTime(model.job);
  const brush = html("div", { class: "cursor brush", hidden: true });
  /** @param {number[]} ends */
  const cover = (...ends) => {
    const [one, other] = ends.map((x) => Math.max(Math.min(x, width), 0));
    showBetween(brush, { x: one, y: 0 }, { x: other, y: RATE_HEIGHT });
  };
  const [start, end] = model.window ?? [0, last];
  if (model.window) cover((start / last) * width, (end / last) * width);
  onDrag(canvas, {
    drag: (from, to) => cover(from.x, to.x),
    drop: (from, to) =>
      setWindow(
        model,
        (Math.min(from.x, to.x) / width) * last,
        (Math.max(from.x, to.x) / width) * last,
      ),
    click: () => go({ time: "" }),
  });
  const quarter = (end - start) / 4;
  /** @param {number} by */
  const shift = (by) => by && setWindow(model, start + by, end + by);
  onKeys(canvas, {
    ArrowLeft: () => shift(-Math.min(quarter, start)),
    ArrowRight: () => shift(Math.min(quarter, Math.max(last - end, 0))),
    ArrowUp: () => setWindow(model, start + quarter, end - quarter),
    ArrowDown: () => setWindow(model, start - 2 * quarter, end + 2 * quarter),
  });
  return brush;
}

/**
 * Draws the rate. If there is a divisor, the ratio is a line over it.
 * @param {ViewModel} model
 * @param {number} width
 */
function drawRate(model, width) {
  const { job, main, event, divisor } = model;
  const slices = sliceUp(wholeTime(job), width, event.samples || job.timeline.time.length);
  const [sums, below] = [weighSlices(main, slices), divisor && weighSlices(divisor, slices)];
  const ratios = below && sums.map((sum, slice) => (below[slice] ? sum / below[slice] : NaN));
  const [step, length, most] = [width / slices.count, slices.end / slices.count, Math.max(...sums)];
  const highest = Math.max(...(ratios?.filter(Number.isFinite) ?? []), 0);

  const ariaLabel =
    "Rate over time. Up and down narrow and widen the window; left and right move it.";
  const { canvas, ctx } = makeCanvas("rate", ariaLabel, width, RATE_HEIGHT);
  ctx.fillStyle = themeColor("accent");
  ctx.globalAlpha = 0.55;
  ctx.moveTo(0, RATE_HEIGHT);
  sums.forEach((sum, slice) => {
    for (const edge of [slice, slice + 1])
      ctx.lineTo(edge * step, RATE_HEIGHT - (RATE_HEIGHT - 4) * (sum / most));
  });
  ctx.lineTo(width, RATE_HEIGHT);
  ctx.fill();
  ctx.globalAlpha = 1;
  ctx.fillStyle = themeColor("text");
  ratios?.forEach((ratio, slice) =>
    ctx.fillRect(slice * step, (RATE_HEIGHT - 2) * (1 - ratio / highest), step, 2),
  );

  /** @param {number} sum */
  const rateOf = (sum) => `${briefAmount(event, (sum / length) * 1e9)} a second`;
  onHover(canvas, ({ x }) => {
    const slice = Math.max(Math.min(Math.floor(x / step), slices.count - 1), 0);
    const ratio = ratios ? [`ratio: ${significant(ratios[slice])}`] : [];
    return [`At ${duration(slice * length)}`, `${event.name}: ${rateOf(sums[slice])}`, ...ratio];
  });
  const peaks = [
    `Peak: ${rateOf(most)}`,
    ratios && `Line: the ratio, up to ${significant(highest)}`,
  ];
  return besideNames(
    html(
      "div",
      {},
      peaks.map((text) => text && remark(text)),
    ),
    html("div", { class: "picture well" }, canvas, addBrush(model, canvas, width)),
    timeAxis(slices),
  );
}

/**
 * @param {ViewModel} model
 * @param {number} width
 * @param {{key: string, name: string}[]} threads
 * @param {Int8Array} laneOfRow
 * @param {number} chosen
 */
function drawLanes(model, width, threads, laneOfRow, chosen) {
  const { main, job, event, names, colors, state } = model;
  const sampleCount = (main.samples.whole || job.timeline.time.length) / threads.length;
  const slices = sliceUp(model.window ?? wholeTime(job), width, sampleCount);
  const step = width / slices.count;
  const dominant = findDominant(main, slices, laneOfRow, threads.length);
  const rows = threads.map((_, index) => {
    const lane = dominant.map((lanes) => lanes[index]);
    /** @type {(import("../rect_canvas.js").Rect & (typeof lane)[number] & {index: number})[]} */
    const runs = [];
    lane.forEach(({ fn, value, whole }, slice) => {
      if (!value) return;
      if (!lane[slice - 1]?.value || lane[slice - 1].fn !== fn) {
        runs.push({
          x: slice * step,
          width: 0,
          color: colors[fn],
          text: names[fn],
          fn,
          value: 0,
          whole: 0,
          index,
        });
      }
      const run = runs[runs.length - 1];
      run.width += step;
      run.value += value;
      run.whole += whole;
    });
    return runs;
  });
  const links = threads.map(({ key, name }, index) => {
    const href = urlAfter(state, { lane: key });
    return html(
      "a",
      { href, id: `lane-${key}`, title: name, "aria-current": index === chosen },
      name,
    );
  });
  const chart = drawRects({
    id: "lanes",
    name: "Each thread's dominant function",
    width,
    rows,
    describe: ({ text, index, value, whole }) => [
      text,
      threads[index].name,
      `${amount(event, value)}, ${percent(value, whole)} of the thread in this stretch`,
    ],
    choose: ({ text, index }) => go({ fn: text, lane: threads[index].key }),
  });
  return besideNames(html("div", { class: "lanes" }, links), chart, timeAxis(slices));
}

/**
 * A rectangle extends for as long as the stack from the root to its frame stays the same.
 * @param {ViewModel} model
 * @param {number} width
 * @param {Int8Array} laneOfRow
 * @param {number} lane
 */
function drawFlameChart({ main, job, window, names, colors }, width, laneOfRow, lane) {
  const [start, end] = window ?? wholeTime(job);
  const slices = { start, end, count: Math.floor(width) };
  /** @type {(import("../rect_canvas.js").Rect & {fn: number})[][]} */
  const rows = [];
  findStacksInTime(main, slices, laneOfRow, lane).forEach((leaf, x) => {
    const stack = [];
    for (let node = leaf; node !== ROOT; node = job.tree.parent[node])
      stack.push(job.tree.fn[node]);
    let isSame = true;
    stack
      .reverse()
      .slice(0, CHART_ROWS)
      .forEach((fn, depth) => {
        const last = (rows[depth] ??= []).at(-1);
        isSame &&= last?.fn === fn && last.x + last.width === x;
        if (last && isSame) last.width++;
        else rows[depth].push({ x, width: 1, fn, color: colors[fn], text: names[fn] });
      });
  });
  const pixel = (end - start) / slices.count;
  const chart = drawRects({
    id: "flamechart",
    name: "Flame chart",
    width,
    rows,
    describe: ({ text, x, width }) => [
      text,
      `from ${duration(start + x * pixel)}, for about ${duration(width * pixel)}`,
    ],
    choose: ({ text }) => go({ fn: text }),
  });
  const cut = rows.length === CHART_ROWS ? [remark("Deeper frames are not drawn.")] : [];
  return besideNames(null, timeAxis(slices), chart, ...cut);
}

/** @param {ViewModel} model */
function drawTime(model) {
  const { job, main, event, state } = model;
  const width = model.width - NAME_WIDTH;
  const grouping = groupContexts(job, "threads");
  const wholes = main.byGroup(grouping);
  const busy = [...wholes.keys()]
    .filter((group) => wholes[group])
    .sort((a, b) => wholes[b] - wholes[a]);
  const shown = busy.slice(0, LANES_SHOWN).sort((a, b) => a - b);
  const threads = shown.map((group) => grouping.groups[group]);
  const laneOf = Int32Array.from(grouping.groupOf, (group) => shown.indexOf(group));
  const laneOfRow = lanesOfRows(main, laneOf);
  const asked = threads.findIndex(({ key }) => key === state.lane);
  const chosen = asked < 0 ? shown.indexOf(busy[0]) : asked;
  return [
    section(
      `Rate of ${event.name}`,
      "Drag to set the window for every view; click to clear it.",
      drawRate(model, width),
    ),
    section(
      "Threads",
      "The function with the most self cost at each time. Click a thread for its flame chart.",
      drawLanes(model, width, threads, laneOfRow, chosen),
      busy.length > shown.length &&
        remark(`These are the ${shown.length} busiest of ${busy.length}.`),
    ),
    section(
      `Flame chart of ${threads[chosen].name}`,
      "One sample stands for each pixel, and short pauses are closed. Narrow the window for more.",
      drawFlameChart(model, width, laneOfRow, chosen),
    ),
  ];
}

/** @type {import("../main.js").View} */
export const timeView = {
  key: "time",
  title: "Time",
  hasData: ({ job }) => job.timeline.time.length > 0,
  draw: drawTime,
};
