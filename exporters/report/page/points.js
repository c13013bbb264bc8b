// The points of the scatter plot. Each is one function in one thread, with its self cost in two
// events and the band that their ratio falls in.
import { groupContexts } from "./context_groups.js";
import { itemsOf, stateOf, urlAfter } from "./state.js";

/** @import { Measure } from "./measure.js" */
/** @import { ViewModel } from "./view_model.js" */
/** @import { Change } from "./state.js" */

/** Band 0 is centred on the overall ratio, and each band has twice the ratio of the one before. */
export const LAST_BAND = 3;

/**
 * @typedef {object} ScatterPoint
 * @property {string} key its thread and function, which no selection changes
 * @property {number} fn
 * @property {string} thread the thread's name
 * @property {number} a
 * @property {number} b
 * @property {number} band
 */

/**
 * @param {Measure} first
 * @param {Measure} second
 */
export function findPoints(first, second) {
  const { job, functionCount } = first;
  const { groups, groupOf } = groupContexts(job, "threads");
  const [a, b] = [first.value.ofRow, second.value.ofRow];
  const usual = first.value.whole / second.value.whole;
  /** @type {Map<number, ScatterPoint>} */
  const points = new Map();
  /** @type {(ScatterPoint | undefined)[]} */
  const pointOfRow = new Array(a.length);
  for (let row = 0; row < a.length; row++) {
    if (!a[row] && !b[row]) continue;
    const [fn, group] = [job.rows.fn[row], groupOf[job.rows.context[row]]];
    const key = group * functionCount + fn;
    let point = points.get(key);
    if (!point) {
      const thread = groups[group];
      point = { key: `${thread.key},${fn}`, fn, thread: thread.name, a: 0, b: 0, band: 0 };
      points.set(key, point);
    }
    point.a += a[row];
    point.b += b[row];
    pointOfRow[row] = point;
  }
  for (const point of points.values()) {
    const band = Math.round(Math.log2(point.a / point.b / usual)) || 0;
    point.band = Math.max(-LAST_BAND, Math.min(band, LAST_BAND));
  }
  return { points: [...points.values()], pointOfRow, usual };
}

/**
 * The change of state that chooses the points in a box. Their values depend on the selection, so
 * that is recorded too, and the same points stay chosen when it changes.
 * @param {ViewModel} model
 * @param {number[]} bounds the least and greatest of each event
 * @returns {Change}
 */
export function toBox({ state: { processes, threads, cpus, time, search } }, bounds) {
  const boxed = urlAfter(stateOf(""), { processes, threads, cpus, time, search }).slice(1);
  return { band: "", points: bounds.join(), boxed };
}

/**
 * Returns a test for the chosen points, or null if none are chosen.
 * @param {ViewModel} model
 * @returns {((point: ScatterPoint) => boolean) | null}
 */
export function pointTest(model) {
  const { state } = model;
  if (state.band) return ({ band }) => band === Number(state.band);
  if (!state.points) return null;
  const [leastA, mostA, leastB, mostB] = itemsOf(state.points).map(Number);
  if (mostB === undefined) return ({ key }) => key === state.points;

  const { processes, threads, cpus, time, search } = stateOf(`#${state.boxed}`);
  const then = model.after({ processes, threads, cpus, time, search });
  const { points } = findPoints(then.main, then.measure(secondEvent(then)));
  const inBox = points.filter(({ a, b }) => a >= leastA && a <= mostA && b >= leastB && b <= mostB);
  const keys = new Set(inBox.map(({ key }) => key));
  return ({ key }) => keys.has(key);
}

/**
 * What the event is plotted against: its divisor, or else the job's first other event.
 * @param {ViewModel} model
 */
export function secondEvent({ job, event, per }) {
  return per ?? job.events.find((other) => other !== event) ?? event;
}

/**
 * By row: 1 if its stack ends in a chosen point. Null if none are chosen.
 * @param {ViewModel} model
 */
export function pickedRows(model) {
  const isChosen = model.job.events.length > 1 && pointTest(model);
  if (!isChosen) return null;
  const { pointOfRow } = findPoints(model.main, model.measure(secondEvent(model)));
  const picked = new Uint8Array(pointOfRow.length);
  pointOfRow.forEach((point, row) => (picked[row] = Number(point && isChosen(point))));
  return picked;
}
