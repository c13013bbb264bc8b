// Groups a job's contexts by process, thread or CPU, and tests them against the selection.
import { memoizeLast } from "./memoize.js";
import { NO_POINTS, itemsOf } from "./state.js";

/** @import { Context, Job } from "./data.js" */
/** @import { Change, State } from "./state.js" */

/** @typedef {"processes" | "threads" | "cpus"} GroupKind */
/** @typedef {{key: string, name: string, ids: number[]}} ContextGroup */

/** @type {GroupKind[]} */
const GROUP_KINDS = ["threads", "processes", "cpus"];

/** @type {Record<GroupKind, string>} */
export const GROUP_TITLES = { processes: "Processes", threads: "Threads", cpus: "CPUs" };

/**
 * @param {Context} context
 * @param {GroupKind} kind
 * @returns {ContextGroup}
 */
function groupOfContext({ pid, tid, cpu, process, thread }, kind) {
  if (kind === "processes") return { key: `${pid}`, name: process, ids: [pid] };
  if (kind === "threads") return { key: `${pid}/${tid}`, name: thread, ids: [pid, tid] };
  return { key: `${cpu}`, name: cpu < 0 ? "cpu?" : `cpu${cpu}`, ids: [cpu] };
}

/**
 * @param {Job} job
 * @param {GroupKind} kind
 */
function findGroups(job, kind) {
  const own = job.rows.contexts.map((context) => groupOfContext(context, kind));
  const groups = [...new Map(own.map((group) => [group.key, group])).values()];
  groups.sort((a, b) => a.ids[0] - b.ids[0] || a.ids[1] - b.ids[1]);
  const indexes = new Map(groups.map((group, index) => [group.key, index]));
  return { groups, groupOf: Uint32Array.from(own, (group) => indexes.get(group.key) ?? 0) };
}

const groupsOf = memoizeLast((/** @type {Job} */ job) => ({
  processes: findGroups(job, "processes"),
  threads: findGroups(job, "threads"),
  cpus: findGroups(job, "cpus"),
}));

/**
 * Returns a job's groups in order of their ids, and the index of each context's group.
 * @param {Job} job
 * @param {GroupKind} kind
 */
export function groupContexts(job, kind) {
  return groupsOf(job)[kind];
}

/**
 * The kinds for which a job has more than one group.
 * @param {Job} job
 */
export function varyingKinds(job) {
  return GROUP_KINDS.filter((kind) => groupContexts(job, kind).groups.length > 1);
}

/**
 * @param {State} state
 * @param {GroupKind[]} kinds
 * @returns {(context: Context) => boolean}
 */
export function contextTest(state, kinds = GROUP_KINDS) {
  const lists = kinds.map((kind) => ({ kind, keys: new Set(itemsOf(state[kind])) }));
  const given = lists.filter(({ keys }) => keys.size);
  return (context) => given.every(({ kind, keys }) => keys.has(groupOfContext(context, kind).key));
}

/**
 * Tests the contexts of another job. Its pids differ, so threads are matched by name.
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
 * The change of state that selects a job. It clears the previous job's ids, which no longer apply.
 * @param {Job} job
 * @returns {Change}
 */
export function toJob(job) {
  const own = { processes: "", threads: "", lane: "", top: "", cell: "", between: "" };
  return { ...own, ...NO_POINTS, interval: "", job: `${job.index}` };
}
