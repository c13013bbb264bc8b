// Each function in each thread as a point: its self cost in two events, and its band of ratio.
import { divide } from "./parts.js";
import { itemsOf } from "./state.js";

/** @import { Measure } from "./measure.js" */
/** @import { Scene } from "./scene.js" */
/** @import { State } from "./state.js" */

/** Band 0 is about the ratio of the whole, and each has twice that of the one before. */
export const LAST_BAND = 3;

/** @typedef {{fn: number, thread: string, a: number, b: number, band: number}} ScatterPoint */

/**
 * @param {Measure} first
 * @param {Measure} second
 */
export function findPoints(first, second) {
  const { job, functionCount } = first;
  const { parts, partOf } = divide(job, "threads");
  const [a, b] = [first.value.ofRow, second.value.ofRow];
  const usual = first.value.whole / second.value.whole;
  /** @type {Map<number, ScatterPoint>} */
  const points = new Map();
  /** @type {(ScatterPoint | undefined)[]} */
  const pointOfRow = new Array(a.length);
  for (let row = 0; row < a.length; row++) {
    if (!a[row] && !b[row]) continue;
    const [fn, part] = [job.rows.fn[row], partOf[job.rows.context[row]]];
    const key = part * functionCount + fn;
    let point = points.get(key);
    if (!point) points.set(key, (point = { fn, thread: parts[part].name, a: 0, b: 0, band: 0 }));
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
 * Null if none are chosen.
 * @param {State} state
 * @returns {((point: ScatterPoint) => boolean) | null}
 */
export function pointTest(state) {
  if (state.band) return ({ band }) => band === Number(state.band);
  const [leastA, mostA, leastB, mostB] = itemsOf(state.points).map(Number);
  if (!state.points) return null;
  return ({ a, b }) => a >= leastA && a <= mostA && b >= leastB && b <= mostB;
}

/**
 * What the event is plotted against: its divisor, or else the job's first other event.
 * @param {Scene} scene
 */
export function secondEvent({ job, event, per }) {
  return per ?? job.events.find((other) => other !== event) ?? event;
}

/**
 * By row: 1 if its stack ends in a chosen point. Null if none are chosen.
 * @param {Scene} scene
 */
export function pickedRows(scene) {
  const isChosen = pointTest(scene.state);
  if (!isChosen || scene.job.events.length < 2) return null;
  const { pointOfRow } = findPoints(scene.main, scene.measure(secondEvent(scene)));
  const picked = new Uint8Array(pointOfRow.length);
  pointOfRow.forEach((point, row) => (picked[row] = Number(point && isChosen(point))));
  return picked;
}
