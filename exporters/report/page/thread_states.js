// The states of threads: running, runnable, sleeping and uninterruptible. A row of the events wall
// and off-cpu has its state in its context.
import { CONSTANTS } from "./constants.js";
import { html } from "./dom.js";
import { swatch } from "./widgets.js";

/** @import { Job } from "./data.js" */
/** @import { EventInfo } from "./types.js" */

export const RUNNING = 0;

/**
 * An index into CONSTANTS.states, or undefined if the row has no state.
 * @param {Job} job
 * @param {number} row
 */
export function stateOfRow({ rows }, row) {
  return rows.contexts[rows.context[row]].state;
}

/**
 * Whether an event is of more than running time, and says in which states that was spent.
 * @param {Job} job
 * @param {EventInfo} event
 */
export function hasWaits(job, { ids }) {
  if (!job.rows.contexts.some(({ state }) => state)) return false;
  return job.rows.event.some((id, row) => stateOfRow(job, row) && ids.includes(id));
}

/**
 * The event `wall`, if the job knows when each of its intervals was.
 * @param {Job} job
 */
export function timedWallEvent({ events, timeline }) {
  const wall = events.find((event) => event.name === "wall" && event.isDerived);
  return timeline.intervals && wall?.hasIntervals ? wall : null;
}

/**
 * Such as "25% runnable, 75% sleeping".
 * @param {number[]} amounts by state
 * @param {number} whole
 */
export function describeStates(amounts, whole) {
  const shares = CONSTANTS.states.map(
    ({ name }, state) =>
      amounts[state] > 0 && `${Math.round((100 * amounts[state]) / whole) || "<1"}% ${name}`,
  );
  return shares.filter(Boolean).join(", ");
}

export function stateLegend() {
  const items = CONSTANTS.states.map(({ name, color }) => html("span", {}, swatch(color), name));
  return html("span", { class: "legend states" }, items);
}
