// Time: the rate over the whole recording, where the window is set, and within that window a lane
// for each thread and the stacks of one of them.
import { themeColor } from "../colors.js";
import { html, makeCanvas, onDrag, onHover, onKeys, showBetween } from "../dom.js";
import { amount, briefAmount, duration, percent, significant } from "../format.js";
import { ROOT } from "../model.js";
import { divide } from "../parts.js";
import { go, urlAfter } from "../state.js";
import {
  findDominant,
  findStacksInTime,
  lanesOfRows,
  weighSlices,
  wholeTime,
} from "../timeline.js";
import { drawWall } from "../wall.js";
import { remark, section } from "../widgets.js";

/** @import { Scene } from "../scene.js" */
/** @import { Slices } from "../timeline.js" */

const LABEL_WIDTH = 170;
const RATE_HEIGHT = 110;
const SLICE_WIDTH = 4;
const SAMPLES_IN_A_SLICE = 12;
const LANES_SHOWN = 48;
const CHART_ROWS = 200;

/**
 * @param {Node | null} left
 * @param {Node[]} right
 */
function besideLabels(left, ...right) {
  const style = `grid-template-columns: ${LABEL_WIDTH}px auto`;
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
 * As many as fit, but not so many that they are mostly empty.
 * @param {[number, number]} stretch
 * @param {number} width
 * @param {number} moments
 */
function sliceUp([start, end], width, moments) {
  const count = Math.min(width / SLICE_WIDTH, Math.max(moments / SAMPLES_IN_A_SLICE, 20));
  return { start, end, count: Math.floor(count) };
}

/**
 * The ends fall on ticks, so that `--time` with the same numbers keeps the same samples.
 * @param {Scene} scene
 * @param {number} start
 * @param {number} end
 */
function setWindow({ job }, start, end) {
  const { tick } = job.moments;
  const [, last] = wholeTime(job);
  const grain = Math.max(tick, 10 ** Math.floor(Math.log10((end - start) / 1000)));
  const from = Math.floor(Math.max(start, 0) / grain) * grain;
  const to = Math.ceil(Math.min(end, last) / grain) * grain;
  if (from < to) go({ time: from <= 0 && to >= last ? "" : `${from / 1e9},${to / 1e9}` });
}

/**
 * @param {Scene} scene
 * @param {HTMLCanvasElement} canvas
 * @param {number} width
 */
function addBrush(scene, canvas, width) {
  const [, last] = wholeTime(scene.job);
  const brush = html("div", { class: "cursor brush", hidden: true });
  /** @param {number[]} ends */
  const cover = (...ends) => {
    const [one, other] = ends.map((x) => Math.max(Math.min(x, width), 0));
    showBetween(brush, { x: one, y: 0 }, { x: other, y: RATE_HEIGHT });
  };
  const [start, end] = scene.window ?? [0, last];
  if (scene.window) cover((start / last) * width, (end / last) * width);
  onDrag(canvas, {
    drag: (from, to) => cover(from.x, to.x),
    drop: (from, to) =>
      setWindow(
        scene,
        (Math.min(from.x, to.x) / width) * last,
        (Math.max(from.x, to.x) / width) * last,
      ),
    click: () => go({ time: "" }),
  });
  const quarter = (end - start) / 4;
  /** @param {number} by */
  const shift = (by) => by && setWindow(scene, start + by, end + by);
  onKeys(canvas, {
    ArrowLeft: () => shift(-Math.min(quarter, start)),
    ArrowRight: () => shift(Math.min(quarter, Math.max(last - end, 0))),
    ArrowUp: () => setWindow(scene, start + quarter, end - quarter),
    ArrowDown: () => setWindow(scene, start - 2 * quarter, end + 2 * quarter),
  });
  return brush;
}

/**
 * With a divisor, the ratio is a line over it.
 * @param {Scene} scene
 * @param {number} width
 */
function drawRate(scene, width) {
  const { job, main, event, divisor } = scene;
  const slices = sliceUp(wholeTime(job), width, event.samples || job.moments.time.length);
  const [sums, below] = [weighSlices(main, slices), divisor && weighSlices(divisor, slices)];
  const ratios = below && sums.map((sum, slice) => (below[slice] ? sum / below[slice] : NaN));
  const [step, length, most] = [width / slices.count, slices.end / slices.count, Math.max(...sums)];
  const highest = Math.max(...(ratios?.filter(Number.isFinite) ?? []), 0);

  const label = "Rate over time. Up and down narrow and widen the window; left and right move it.";
  const { canvas, pen } = makeCanvas("rate", label, width, RATE_HEIGHT);
  pen.fillStyle = themeColor("accent");
  pen.globalAlpha = 0.55;
  pen.moveTo(0, RATE_HEIGHT);
  sums.forEach((sum, slice) => {
    for (const edge of [slice, slice + 1])
      pen.lineTo(edge * step, RATE_HEIGHT - (RATE_HEIGHT - 4) * (sum / most));
  });
  pen.lineTo(width, RATE_HEIGHT);
  pen.fill();
  pen.globalAlpha = 1;
  pen.fillStyle = themeColor("text");
  ratios?.forEach((ratio, slice) =>
    pen.fillRect(slice * step, (RATE_HEIGHT - 2) * (1 - ratio / highest), step, 2),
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
  return besideLabels(
    html(
      "div",
      {},
      peaks.map((text) => text && remark(text)),
    ),
    html("div", { class: "picture well" }, canvas, addBrush(scene, canvas, width)),
    timeAxis(slices),
  );
}

/**
 * @param {Scene} scene
 * @param {number} width
 * @param {{key: string, name: string}[]} threads
 * @param {Int8Array} laneOfRow
 * @param {number} chosen
 */
function drawLanes(scene, width, threads, laneOfRow, chosen) {
  const { main, job, event, names, colors, state } = scene;
  const moments = (main.samples.whole || job.moments.time.length) / threads.length;
  const slices = sliceUp(scene.window ?? wholeTime(job), width, moments);
  const step = width / slices.count;
  const dominant = findDominant(main, slices, laneOfRow, threads.length);
  const rows = threads.map((_, place) => {
    const lane = dominant.map((lanes) => lanes[place]);
    /** @type {(import("../wall.js").Brick & (typeof lane)[number] & {place: number})[]} */
    const runs = [];
    lane.forEach(({ fn, value, whole }, slice) => {
      if (!value) return;
      if (!lane[slice - 1]?.value || lane[slice - 1].fn !== fn) {
        runs.push({
          x: slice * step,
          width: 0,
          color: colors[fn],
          label: names[fn],
          fn,
          value: 0,
          whole: 0,
          place,
        });
      }
      const run = runs[runs.length - 1];
      run.width += step;
      run.value += value;
      run.whole += whole;
    });
    return runs;
  });
  const labels = threads.map(({ key, name }, place) => {
    const href = urlAfter(state, { lane: key });
    return html(
      "a",
      { href, id: `lane-${key}`, title: name, "aria-current": place === chosen },
      name,
    );
  });
  const wall = drawWall({
    id: "lanes",
    label: "Each thread's dominant function",
    width,
    rows,
    describe: ({ label, place, value, whole }) => [
      label,
      threads[place].name,
      `${amount(event, value)}, ${percent(value, whole)} of the thread in this stretch`,
    ],
    choose: ({ label, place }) => go({ fn: label, lane: threads[place].key }),
  });
  return besideLabels(html("div", { class: "lanes" }, labels), wall, timeAxis(slices));
}

/**
 * A brick lasts while the stack up to it stays the same.
 * @param {Scene} scene
 * @param {number} width
 * @param {Int8Array} laneOfRow
 * @param {number} lane
 */
function drawFlameChart({ main, job, window, names, colors }, width, laneOfRow, lane) {
  const [start, end] = window ?? wholeTime(job);
  const slices = { start, end, count: Math.floor(width) };
  /** @type {(import("../wall.js").Brick & {fn: number})[][]} */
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
        else rows[depth].push({ x, width: 1, fn, color: colors[fn], label: names[fn] });
      });
  });
  const pixel = (end - start) / slices.count;
  const wall = drawWall({
    id: "flamechart",
    label: "Flame chart",
    width,
    rows,
    describe: ({ label, x, width }) => [
      label,
      `from ${duration(start + x * pixel)}, for about ${duration(width * pixel)}`,
    ],
    choose: ({ label }) => go({ fn: label }),
  });
  const cut = rows.length === CHART_ROWS ? [remark("Deeper frames are not drawn.")] : [];
  return besideLabels(null, timeAxis(slices), wall, ...cut);
}

/** @param {Scene} scene */
function drawTime(scene) {
  const { job, main, event, state } = scene;
  const width = scene.width - LABEL_WIDTH;
  const division = divide(job, "threads");
  const wholes = main.byPart(division);
  const busy = [...wholes.keys()]
    .filter((part) => wholes[part])
    .sort((a, b) => wholes[b] - wholes[a]);
  const shown = busy.slice(0, LANES_SHOWN).sort((a, b) => a - b);
  const threads = shown.map((part) => division.parts[part]);
  const laneOf = Int32Array.from(division.partOf, (part) => shown.indexOf(part));
  const laneOfRow = lanesOfRows(main, laneOf);
  const asked = threads.findIndex(({ key }) => key === state.lane);
  const chosen = asked < 0 ? shown.indexOf(busy[0]) : asked;
  return [
    section(
      `Rate of ${event.name}`,
      "Drag to set the window for every view; click to clear it.",
      drawRate(scene, width),
    ),
    section(
      "Threads",
      "The function with the most self cost at each time. Click a thread for its flame chart.",
      drawLanes(scene, width, threads, laneOfRow, chosen),
      busy.length > shown.length &&
        remark(`These are the ${shown.length} busiest of ${busy.length}.`),
    ),
    section(
      `Flame chart of ${threads[chosen].name}`,
      "One sample stands for each pixel, and short pauses are closed. Narrow the window for more.",
      drawFlameChart(scene, width, laneOfRow, chosen),
    ),
  ];
}

/** @type {import("../main.js").View} */
export const timeView = {
  key: "time",
  title: "Time",
  hasData: ({ job }) => job.moments.time.length > 0,
  draw: drawTime,
};
