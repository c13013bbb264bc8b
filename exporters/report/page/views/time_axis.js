// What the charts of the Time view share: their frame, their axis, and the setting of the window.
import { html } from "../dom.js";
import { go } from "../state.js";
import { wholeTime } from "../timeline.js";

/** @import { Child } from "../dom.js" */
/** @import { ViewModel } from "../view_model.js" */

export const NAME_WIDTH = 170;

/**
 * @param {Node | null} left
 * @param {Child[]} right
 */
export function besideNames(left, ...right) {
  const style = `grid-template-columns: ${NAME_WIDTH}px auto`;
  return html("div", { class: "timed", style }, left ?? html("div"), html("div", {}, right));
}

/**
 * @param {{start: number, end: number}} interval in nanoseconds
 * @param {number} leastStep between two marks
 */
export function timeAxis({ start, end }, leastStep = 1) {
  const rough = Math.max((end - start) / 7, leastStep);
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
 * The ends fall on ticks, so that `--time` with the same numbers keeps the same samples.
 * @param {ViewModel} model
 * @param {number} start
 * @param {number} end
 */
export function setWindow({ job }, start, end) {
  const { tick } = job.timeline;
  const [, last] = wholeTime(job);
  const grain = Math.max(tick, 10 ** Math.floor(Math.log10((end - start) / 1000)));
  const from = Math.floor(Math.max(start, 0) / grain) * grain;
  const to = Math.ceil(Math.min(end, last) / grain) * grain;
  if (from < to) go({ time: from <= 0 && to >= last ? "" : `${from / 1e9},${to / 1e9}` });
}
