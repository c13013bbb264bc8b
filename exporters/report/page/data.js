// Reads the data that is packed into the page. Nothing here changes once it is read.
//
//     sample ──▶ row ──▶ node ──▶ frame ──▶ function
//                 ├────▶ context, event
//                 └────▶ address range, the instruction at the stack's leaf
//
// Large tables are objects of columns. A function is identified by its name, and has the same id in
// all jobs. The packed data has its own keys for four tables: "moments" is the timeline, "spots"
// the address ranges, "ways" the edges and "ends" their endpoints.
import { readListing } from "./listing.js";
import { readShortNames } from "./short_names.js";
import { Pack } from "./unpack.js";

/** @import { Input, EventInfo, Source } from "./types.js" */
/** @import { Column } from "./unpack.js" */
/** @typedef {Record<string, Column>} Columns */
/** @typedef {Pack["json"]} ProfileJson the JSON of one of a job's profiles */

/**
 * An id that was not recorded is -1.
 * @typedef {object} Context
 * @property {string | null} comm
 * @property {number} pid
 * @property {number} tid
 * @property {number} cpu
 * @property {string} process the process's name
 * @property {string} thread the thread's name
 * @property {number} [state] an index into CONSTANTS.states
 */

/** @typedef {ReturnType<typeof readRows>} Rows */
/** @typedef {ReturnType<typeof readStacks>} Stacks */
/** @typedef {ReturnType<typeof readBranches>} Branches */
/** @typedef {ReturnType<typeof readJob>} Job */
/** @typedef {Awaited<ReturnType<typeof readReport>>} Report */

export const ROOT = 0;

class FunctionNames {
  /** @type {string[]} */
  names = [];
  /** @type {Map<string, number>} */
  ids = new Map();
  /** @type {(string | 0)[][]} */
  packedShortNames = [];

  /** @param {string} name */
  add(name) {
    const id = this.ids.get(name) ?? this.names.push(name) - 1;
    this.ids.set(name, id);
    return id;
  }
}

/**
 * Reads the weights that stacks.c packs, and scales the values of events that have decimals.
 * @param {Pack} pack
 * @param {Columns} columns
 * @param {(at: number) => number} eventOf
 */
function readWeights(pack, columns, eventOf) {
  const [samples, value] = [pack.amounts(columns.samples), pack.amounts(columns.value)];
  for (let at = 0; at < value.length; at++) samples[at] = samples[at] ? samples[at] - 1 : value[at];
  for (const { ids, decimals } of /** @type {EventInfo[]} */ (pack.json.events)) {
    for (let at = 0; decimals && ids.length === 1 && at < value.length; at++) {
      if (eventOf(at) === ids[0]) value[at] /= 10 ** decimals;
    }
  }
  return { samples, value };
}

/**
 * The weight of each stack in each context and event, sorted by node. `range` counts from 1.
 * @param {Pack} pack
 * @param {Columns & {contexts: Context[]}} rows
 */
function readRows(pack, rows) {
  const event = pack.ids(rows.event);
  return {
    contexts: /** @type {Context[]} */ (rows.contexts),
    node: pack.steps(rows.nodeStep),
    event,
    context: pack.ids(rows.context),
    range: pack.ids(rows.spot),
    listed: pack.ids(rows.listed ?? [0, 0]),
    ...readWeights(pack, rows, (row) => event[row]),
  };
}

/**
 * Nodes are numbered depth first. So the subtree of N is the nodes from N up to end[N], and has the
 * rows from firstRow[N] up to firstRow[end[N]].
 * @param {Pack} pack
 * @param {ProfileJson} profile
 * @param {Uint32Array} functionOfFrame
 * @param {Uint32Array} nodeOfRow
 */
function readTree(pack, { tree }, functionOfFrame, nodeOfRow) {
  const rise = pack.ids(tree.rise);
  const frame = pack.ids(tree.frame);
  const count = frame.length;
  const parent = new Uint32Array(count);
  const end = new Uint32Array(count).fill(count);
  const fn = new Uint32Array(count);
  for (let node = 1; node < count; node++) {
    let above = node - 1;
    for (let left = rise[node]; left; left--, above = parent[above]) end[above] = node;
    parent[node] = above;
    fn[node] = functionOfFrame[frame[node]];
  }
  const firstRow = new Uint32Array(count + 1);
  for (let node = 0, row = 0; node <= count; node++) {
    while (row < nodeOfRow.length && nodeOfRow[row] < node) row++;
    firstRow[node] = row;
  }
  const listed = pack.ids(tree.listed ?? [0, 0]);
  return { count, parent, end, frame, fn, listed, firstRow, isPruned: tree.pruned !== null };
}

/**
 * `object`, `category` and `file` are indexes into the job's texts. `own` is the job's own function
 * id, which distinguishes functions of the same name. An extra last frame stands for [pruned]. It
 * is a marker and not code, as is the frame that marks a truncated stack.
 * @param {Pack} pack
 * @param {ProfileJson} profile
 * @param {Uint32Array} functionIds maps the job's function ids to the report's
 * @param {number} marker
 */
function readFrames(pack, { frames, functions }, functionIds, marker) {
  const own = pack.ids(frames.function);
  const objects = pack.ids(functions.object);
  const categories = pack.ids(functions.category);
  const linkages = pack.ids(functions.linkage);
  /** @type {(column: Uint32Array, last?: number) => Uint32Array} */
  const withMarker = (column, last = 0) => {
    const longer = new Uint32Array(column.length + 1).fill(last);
    longer.set(column);
    return longer;
  };
  return {
    fn: withMarker(
      own.map((id) => functionIds[id]),
      marker,
    ),
    object: withMarker(own.map((id) => objects[id])),
    own: withMarker(own, functionIds.length),
    category: withMarker(own.map((id) => categories[id])),
    isMarker: withMarker(pack.ids(frames.isCut), 1),
    file: withMarker(pack.ids(frames.file)),
    line: withMarker(pack.ids(frames.line)),
    firstLine: withMarker(pack.ids(frames.firstLine)),
    linkage: withMarker(own.map((id) => linkages[id])),
    isUnplaced: withMarker(pack.ids(frames.isUnplaced)),
    isInlined: withMarker(pack.ids(frames.isInlined)),
  };
}

/**
 * The exact times of the derived events, by sample and in nanoseconds. `count` is how many
 * intervals a sample stands for: 0 in any other event, and several only if they were merged.
 * `waker` counts from 1, as do a waker's `pid` and `tid`.
 * @param {Pack} pack
 * @param {Columns & {grain: number, wakers: Columns}} columns
 * @param {{tick: number, time: Int32Array, value: Float64Array}} timeline
 */
function readIntervals(pack, columns, { tick, time, value }) {
  const count = pack.ids(columns.count);
  return {
    grain: Number(columns.grain),
    count,
    waker: pack.ids(columns.waker),
    wakers: pack.idColumns(columns.wakers, ["node", "isInterrupt", "comm", "pid", "tid"]),
    start: pack.amounts(columns.offset).map((offset, at) => time[at] * tick + offset),
    length: pack.amounts(columns.length).map((length, at) => count[at] && (length || value[at])),
  };
}

/**
 * The samples in time order. `time` counts ticks of `tick` nanoseconds from the zero of --time.
 * Only an interval can begin before that. `start` and `end` enclose everything, in nanoseconds.
 * @param {Pack} pack
 * @param {ProfileJson} profile
 * @param {Rows} rows
 */
function readTimeline(pack, { moments: timeline }, rows) {
  const [tick, lead] = [Number(timeline.tick), Number(timeline.lead)];
  const row = pack.ids(timeline.row);
  const time = new Int32Array(pack.steps(timeline.timeStep)).map((ticks) => ticks - lead);
  const { samples, value } = readWeights(pack, timeline, (at) => rows.event[row[at]]);
  const intervals = timeline.intervals
    ? readIntervals(pack, timeline.intervals, { tick, time, value })
    : null;
  let end = Math.max((time.at(-1) ?? 0) + 1, 1) * tick;
  intervals?.length.forEach((length, at) => (end = Math.max(end, intervals.start[at] + length)));
  const isSampled = Boolean(timeline.isSampled);
  return { tick, start: -lead * tick, end, isSampled, time, row, samples, value, intervals };
}

/**
 * The weight that pruning removed from each function's total.
 * @param {Pack} pack
 * @param {ProfileJson} profile
 * @param {Uint32Array} functionIds
 */
function readLosses(pack, { losses }, functionIds) {
  const event = pack.ids(losses.event);
  return {
    fn: pack.ids(losses.function).map((id) => functionIds[id]),
    event,
    context: pack.ids(losses.context),
    ...readWeights(pack, losses, (at) => event[at]),
  };
}

/**
 * @param {Pack} pack
 * @param {ProfileJson} profile
 * @param {FunctionNames} functions
 */
function readStacks(pack, profile, functions) {
  const { texts } = pack.json;
  const functionIds = pack.ids(profile.functions.name).map((text) => functions.add(texts[text]));
  functionIds.forEach((fn, at) => {
    functions.packedShortNames[fn] ??= profile.functions.shortNames[at];
  });
  const frames = readFrames(pack, profile, functionIds, functions.add(profile.tree.pruned ?? ""));
  const rows = readRows(pack, profile.rows);
  const tree = readTree(pack, profile, frames.fn, rows.node);
  return {
    frames,
    rows: { ...rows, fn: rows.node.map((node) => tree.fn[node]) },
    tree,
    losses: readLosses(pack, profile, functionIds),
    timeline: readTimeline(pack, profile, rows),
  };
}

/**
 * An endpoint names the source or target of an edge, or the source of an entry.
 * @param {Pack} pack
 * @param {Columns} endpoints
 * @param {FunctionNames} functions
 */
function readEndpoints(pack, endpoints, functions) {
  const text = pack.ids(endpoints.text);
  let at = 0;
  return Array.from(pack.ids(endpoints.length), (length) => {
    const [category, ...names] = text.subarray(at, (at += length));
    const fns = names.map((name) => functions.add(pack.json.texts[name]));
    return { category, fn: fns[0], inlined: fns.slice(1) };
  });
}

/**
 * See the diagram in branches.c. A stack's `time` and an entry's `source` and `edge` count from 1.
 * @param {Pack} pack
 * @param {ProfileJson} profile
 * @param {FunctionNames} functions
 */
function readBranches(pack, { branches, rows: { contexts } }, functions) {
  const { stride, ends: endpoints, ways: edges, rows, stacks, entries } = branches;
  const addresses = /** @type {const} */ (["fromHigh", "fromLow", "toHigh", "toLow"]);
  return {
    contexts: /** @type {Context[]} */ (contexts),
    stride: Number(stride),
    endpoints: readEndpoints(pack, endpoints, functions),
    edges: {
      ...pack.idColumns(edges, ["from", "to", "kind", "hasAddresses", ...addresses]),
      ...pack.idColumns(edges, ["frame", "listed"]),
    },
    rows: {
      edge: pack.steps(rows.wayStep),
      ...pack.idColumns(rows, ["event", "context"]),
      entries: pack.amounts(rows.entries),
      judged: pack.amounts(rows.judged),
      mispredicted: pack.amounts(rows.mispredicted),
      cycles: pack.amounts(rows.cycles),
    },
    stacks: {
      time: pack.steps(stacks.timeStep),
      ...pack.idColumns(stacks, ["event", "context", "samples", "length"]),
    },
    entries: {
      edge: pack.ids(entries.way),
      ...pack.idColumns(entries, ["source", "judged", "mispredicted", "cycles"]),
    },
  };
}

/**
 * Address ranges, sorted by object and then by address, which is split into `high` and `low`. If
 * `granularity` is 0, each range is one instruction. Otherwise it may join a function's
 * instructions within that many bytes, and the idle columns count the unused bytes, cache lines and
 * pages between them.
 * @param {Pack} pack
 * @param {FunctionNames} functions
 */
function readRanges(pack, functions) {
  const { spots: ranges, texts } = pack.json;
  return {
    hasLengths: Boolean(ranges.hasLengths),
    granularity: Number(ranges.range),
    low: pack.steps(ranges.lowStep),
    fn: pack.ids(ranges.function).map((text) => functions.add(texts[text])),
    ...pack.idColumns(ranges, ["object", "high", "length", "disassembly", "instructions"]),
    ...pack.idColumns(ranges, ["idleBytes", "idleLines", "idlePages"]),
  };
}

/**
 * A recording can have two events of one name.
 * @param {EventInfo[]} events
 */
function renameDuplicates(events) {
  return events.map((event) => {
    const isDuplicate = events.some(
      (other) => other.name === event.name && other.ids[0] < event.ids[0],
    );
    return isDuplicate ? { ...event, name: `${event.name} #${event.ids[0]}` } : event;
  });
}

/**
 * @param {Pack} pack
 * @param {number} index
 * @param {FunctionNames} functions
 */
function readJob(pack, index, functions) {
  const { json } = pack;
  const { traced } = json;
  const stacks = readStacks(pack, json, functions);
  const tracedStacks = traced?.tree ? readStacks(pack, traced, functions) : null;
  return {
    index,
    name: String(json.input.name),
    input: /** @type {Input} */ (json.input),
    events: renameDuplicates(json.events),
    opensOnRatio: Boolean(json.opensOnRatio),
    /** The report was made with --time. */
    isPart: Boolean(json.isPart),
    guessesCategories: Boolean(json.guessesCategories),
    sources: /** @type {Source[]} */ (json.sources),
    texts: /** @type {string[]} */ (json.texts),
    ...stacks,
    ranges: readRanges(pack, functions),
    listing: readListing(pack),
    branches: json.branches ? readBranches(pack, json, functions) : null,
    /**
     * A trace's instructions are counted separately, with stacks and times only if they are few.
     */
    traced: traced
      ? {
          stacks: tracedStacks,
          rows: tracedStacks?.rows ?? readRows(pack, traced.rows),
          branches: traced.branches ? readBranches(pack, traced, functions) : null,
        }
      : null,
  };
}

export async function readReport() {
  const elements = document.querySelectorAll("script.index, script.job");
  const [{ json }, ...packs] = await Promise.all(Array.from(elements, Pack.open));
  const functions = new FunctionNames();
  const jobs = packs.map((pack, index) => readJob(pack, index, functions));
  return {
    title: /** @type {string | null} */ (json.title),
    reference: Number(json.reference),
    hidesFrames: Boolean(json.hidesFrames),
    sourceTexts: /** @type {string[]} */ (json.sources),
    jobs,
    names: functions.names,
    shortNames: readShortNames(functions.names, functions.packedShortNames),
    functionIds: functions.ids,
  };
}
