// Processes, threads and CPUs: the ways in which a job's contexts are divided and chosen.
import { rememberingLast } from "./memory.js";
import { itemsOf } from "./state.js";

/** @import { Context, Job } from "./model.js" */
/** @import { Change, State } from "./state.js" */

/** @typedef {"processes" | "threads" | "cpus"} PartKind */
/** @typedef {{key: string, name: string, ids: number[]}} Part */

/** @type {PartKind[]} */
const PART_KINDS = ["threads", "processes", "cpus"];

/** @type {Record<PartKind, string>} */
export const PART_TITLES = { processes: "Processes", threads: "Threads", cpus: "CPUs" };

/**
 * @param {Context} context
 * @param {PartKind} kind
 * @returns {Part}
 */
function partOfContext({ pid, tid, cpu, process, thread }, kind) {
  if (kind === "processes") return { key: `${pid}`, name: process, ids: [pid] };
  if (kind === "threads") return { key: `${pid}/${tid}`, name: thread, ids: [pid, tid] };
  return { key: `${cpu}`, name: cpu < 0 ? "cpu?" : `cpu${cpu}`, ids: [cpu] };
}

/**
 * @param {Job} job
 * @param {PartKind} kind
 */
function findParts(job, kind) {
  const own = job.rows.contexts.map((context) => partOfContext(context, kind));
  const parts = [...new Map(own.map((part) => [part.key, part])).values()];
  parts.sort((a, b) => a.ids[0] - b.ids[0] || a.ids[1] - b.ids[1]);
  const places = new Map(parts.map((part, place) => [part.key, place]));
  return { parts, partOf: Uint32Array.from(own, (part) => places.get(part.key) ?? 0) };
}

const partsOf = rememberingLast((/** @type {Job} */ job) => ({
  processes: findParts(job, "processes"),
  threads: findParts(job, "threads"),
  cpus: findParts(job, "cpus"),
}));

/**
 * A job's parts in order of their ids, and for each context the place of its part.
 * @param {Job} job
 * @param {PartKind} kind
 */
export function divide(job, kind) {
  return partsOf(job)[kind];
}

/**
 * The kinds of which a job has more than one part.
 * @param {Job} job
 */
export function kindsOfPart(job) {
  return PART_KINDS.filter((kind) => divide(job, kind).parts.length > 1);
}

/**
 * @param {State} state
 * @param {PartKind[]} kinds
 * @returns {(context: Context) => boolean}
 */
export function contextTest(state, kinds = PART_KINDS) {
  const lists = kinds.map((kind) => ({ kind, keys: new Set(itemsOf(state[kind])) }));
  const given = lists.filter(({ keys }) => keys.size);
  return (context) => given.every(({ kind, keys }) => keys.has(partOfContext(context, kind).key));
}

/**
 * Another job has other pids, so there the chosen threads stand for all that have their names.
 * @param {State} state
 * @param {Job} chosenJob
 * @returns {(context: Context) => boolean}
 */
export function counterpartTest(state, chosenJob) {
  const onCpu = contextTest(state, ["cpus"]);
  if (!state.processes && !state.threads) return onCpu;
  const chosen = chosenJob.rows.contexts.filter(contextTest(state, ["processes", "threads"]));
  const comms = new Set(chosen.map((context) => context.comm));
  return (context) => onCpu(context) && comms.has(context.comm);
}

/**
 * What goes with choosing a job: the ids of the last one mean nothing in it.
 * @param {Job} job
 * @returns {Change}
 */
export function toJob(job) {
  const own = { processes: "", threads: "", lane: "", points: "", top: "", cell: "", between: "" };
  return { ...own, job: `${job.index}` };
}
