// The chart of an event's rate over the whole recording, where a drag sets the time window.
import { themeColor } from "../colors.js";
import { html, makeCanvas, onDrag, onHover, onKeys, showBetween } from "../dom.js";
import { briefAmount, duration, ratioText } from "../format.js";
import { go } from "../state.js";
import { shownTime, weighSlices, wholeTime } from "../timeline.js";
import { remark } from "../widgets.js";
import { besideNames, setWindow, timeAxis } from "./time_axis.js";

/** @import { ViewModel } from "../view_model.js" */

const RATE_HEIGHT = 110;
const SLICE_WIDTH = 4;
const SAMPLES_IN_A_SLICE = 12;

/**
 * Makes as many slices as fit, but not so many that most are empty.
 * @param {[number, number]} interval
 * @param {number} width
 * @param {number} sampleCount
 */
function sliceUp([start, end], width, sampleCount) {
  const count = Math.min(width / SLICE_WIDTH, Math.max(sampleCount / SAMPLES_IN_A_SLICE, 20));
  return { start, end, count: Math.max(Math.floor(count), 1) };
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
  const [start, end] = shownTime(model.main);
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
export function drawRate(model, width) {
  const { job, main, event, divisor } = model;
  const slices = sliceUp(wholeTime(job), width, event.samples || job.timeline.time.length);
  const [sums, below] = [weighSlices(main, slices), divisor && weighSlices(divisor, slices)];
  const ratios = below && sums.map((sum, slice) => (below[slice] ? sum / below[slice] : NaN));
  const [step, length, most] = [width / slices.count, slices.end / slices.count, Math.max(...sums)];
  const highest = Math.max(...(ratios?.filter(Number.isFinite) ?? []), 0);

  const ariaLabel =
    "Rate over time. Up and down narrow and widen the time range; left and right move it.";
  const { canvas, ctx } = makeCanvas("rate", ariaLabel, width, RATE_HEIGHT);
  ctx.fillStyle = themeColor("accent");
  ctx.globalAlpha = 0.55;
  ctx.moveTo(0, RATE_HEIGHT);
  sums.forEach((sum, slice) => {
    for (const edge of [slice, slice + 1])
      ctx.lineTo(edge * step, RATE_HEIGHT - (RATE_HEIGHT - 4) * (sum / most || 0));
  });
  ctx.lineTo(width, RATE_HEIGHT);
  ctx.fill();
  ctx.globalAlpha = 1;
  ctx.fillStyle = themeColor("text");
  ratios?.forEach((ratio, slice) =>
    ctx.fillRect(slice * step, (RATE_HEIGHT - 2) * (1 - ratio / highest), step, 2),
  );

  /** @param {number} ratio */
  const ratioOf = (ratio) => ratioText(ratio, event, divisor?.event ?? event);
  /** @param {number} sum */
  const rateOf = (sum) => `${briefAmount(event, (sum / length) * 1e9)} per second`;
  onHover(canvas, ({ x }) => {
    const slice = Math.max(Math.min(Math.floor(x / step), slices.count - 1), 0);
    const ratio = ratios ? [`ratio: ${ratioOf(ratios[slice])}`] : [];
    return [`At ${duration(slice * length)}`, `${event.name}: ${rateOf(sums[slice])}`, ...ratio];
  });
  const peaks = [
    `Peak: ${rateOf(most)}`,
    ratios && `Line: the ratio, up to ${ratioOf(highest)}`,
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
