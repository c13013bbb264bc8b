// What the file holds. Nothing here changes once it is read.
//
//     moment ──▶ row ──▶ node ──▶ frame ──▶ function
//                 ├────▶ context, event
//                 └────▶ spot, the instruction that its stack ends at
//
// Large tables are objects of columns. A function is a name, and has one number in all jobs.
import { Pack } from "./unpack.js";

/** @import { Input, EventFacts, Source } from "./facts.js" */
/** @import { Column } from "./unpack.js" */
/** @typedef {Record<string, Column>} Columns */
/** @typedef {Pack["json"]} Part the JSON of one of a job's profiles */

/**
 * An id that was not recorded is -1.
 * @typedef {object} Context
 * @property {string | null} comm
 * @property {number} pid
 * @property {number} tid
 * @property {number} cpu
 * @property {string} process its name
 * @property {string} thread likewise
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

  /** @param {string} name */
  add(name) {
    const id = this.ids.get(name) ?? this.names.push(name) - 1;
    this.ids.set(name, id);
    return id;
  }
}

/**
 * As stacks.c packs them, and with the decimal point put into the values that have one.
 * @param {Pack} pack
 * @param {Columns} columns
 * @param {(at: number) => number} eventOf
 */
function readWeights(pack, columns, eventOf) {
  const [samples, value] = [pack.amounts(columns.samples), pack.amounts(columns.value)];
  for (let at = 0; at < value.length; at++) samples[at] = samples[at] ? samples[at] - 1 : value[at];
  for (const { ids, decimals } of /** @type {EventFacts[]} */ (pack.json.events)) {
    for (let at = 0; decimals && ids.length === 1 && at < value.length; at++) {
      if (eventOf(at) === ids[0]) value[at] /= 10 ** decimals;
    }
  }
  return { samples, value };
}

/**
 * The weight of each stack in each context and event, sorted by node. `spot` counts from 1.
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
    spot: pack.ids(rows.spot),
    ...readWeights(pack, rows, (row) => event[row]),
  };
}

/**
 * Nodes are numbered depth first. So the subtree of N is the nodes from N up to end[N], and has the
 * rows from firstRow[N] up to firstRow[end[N]].
 * @param {Pack} pack
 * @param {Part} part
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
  return { count, parent, end, frame, fn, firstRow, isPruned: tree.pruned !== null };
}

/**
 * `object`, `category` and `file` are places in the job's texts, and `own` tells apart the
 * functions that share a name. The last frame is the mark of pruning, which like that of a cut
 * stack is no code.
 * @param {Pack} pack
 * @param {Part} part
 * @param {Uint32Array} ownFunctions by the job's own number for each
 * @param {number} mark
 */
function readFrames(pack, { frames, functions }, ownFunctions, mark) {
  const own = pack.ids(frames.function);
  const objects = pack.ids(functions.object);
  const categories = pack.ids(functions.category);
  /** @type {(column: Uint32Array, last?: number) => Uint32Array} */
  const marked = (column, last = 0) => {
    const longer = new Uint32Array(column.length + 1).fill(last);
    longer.set(column);
    return longer;
  };
  return {
    fn: marked(
      own.map((id) => ownFunctions[id]),
      mark,
    ),
    object: marked(own.map((id) => objects[id])),
    own: marked(own, ownFunctions.length),
    category: marked(own.map((id) => categories[id])),
    isMark: marked(pack.ids(frames.isCut), 1),
    file: marked(pack.ids(frames.file)),
    line: marked(pack.ids(frames.line)),
    isInlined: marked(pack.ids(frames.isInlined)),
  };
}

/**
 * The samples in order. `time` counts ticks, of `tick` nanoseconds.
 * @param {Pack} pack
 * @param {Part} part
 * @param {Rows} rows
 */
function readMoments(pack, { moments }, rows) {
  const row = pack.ids(moments.row);
  return {
    tick: Number(moments.tick),
    isSampled: Boolean(moments.isSampled),
    time: pack.steps(moments.timeStep),
    row,
    ...readWeights(pack, moments, (at) => rows.event[row[at]]),
  };
}

/**
 * What pruning took from the functions' totals.
 * @param {Pack} pack
 * @param {Part} part
 * @param {Uint32Array} ownFunctions
 */
function readLosses(pack, { losses }, ownFunctions) {
  const event = pack.ids(losses.event);
  return {
    fn: pack.ids(losses.function).map((id) => ownFunctions[id]),
    event,
    context: pack.ids(losses.context),
    ...readWeights(pack, losses, (at) => event[at]),
  };
}

/**
 * @param {Pack} pack
 * @param {Part} part
 * @param {FunctionNames} functions
 */
function readStacks(pack, part, functions) {
  const { texts } = pack.json;
  const ownFunctions = pack.ids(part.functions.name).map((text) => functions.add(texts[text]));
  const frames = readFrames(pack, part, ownFunctions, functions.add(part.tree.pruned ?? ""));
  const rows = readRows(pack, part.rows);
  const tree = readTree(pack, part, frames.fn, rows.node);
  return {
    frames,
    rows: { ...rows, fn: rows.node.map((node) => tree.fn[node]) },
    tree,
    losses: readLosses(pack, part, ownFunctions),
    moments: readMoments(pack, part, rows),
  };
}

/**
 * The two ends of a branch, and the source of an entry, are each one of these.
 * @param {Pack} pack
 * @param {Columns} ends
 * @param {FunctionNames} functions
 */
function readEnds(pack, ends, functions) {
  const text = pack.ids(ends.text);
  let at = 0;
  return Array.from(pack.ids(ends.length), (length) => {
    const [category, ...names] = text.subarray(at, (at += length));
    const fns = names.map((name) => functions.add(pack.json.texts[name]));
    return { category, fn: fns[0], inlined: fns.slice(1) };
  });
}

/**
 * As branches.c draws it. A stack's `time` and an entry's `source` and `way` count from 1.
 * @param {Pack} pack
 * @param {Part} part
 * @param {FunctionNames} functions
 */
function readBranches(pack, { branches, rows: { contexts } }, functions) {
  const { stride, ends, ways, rows, stacks, entries } = branches;
  const addresses = /** @type {const} */ (["fromHigh", "fromLow", "toHigh", "toLow"]);
  return {
    contexts: /** @type {Context[]} */ (contexts),
    stride: Number(stride),
    ends: readEnds(pack, ends, functions),
    ways: pack.idColumns(ways, ["from", "to", "kind", "hasAddresses", ...addresses]),
    rows: {
      way: pack.steps(rows.wayStep),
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
    entries: pack.idColumns(entries, ["source", "way", "judged", "mispredicted", "cycles"]),
  };
}

/**
 * Instructions, by object and then by address, which is in two halves. Unless `range` is 0, a spot
 * may be several of one function within so many bytes, and then has idle units between them.
 * @param {Pack} pack
 * @param {FunctionNames} functions
 */
function readSpots(pack, functions) {
  const { spots, texts } = pack.json;
  return {
    hasLengths: Boolean(spots.hasLengths),
    range: Number(spots.range),
    low: pack.steps(spots.lowStep),
    fn: pack.ids(spots.function).map((text) => functions.add(texts[text])),
    ...pack.idColumns(spots, ["object", "high", "length", "disassembly", "instructions"]),
    ...pack.idColumns(spots, ["idleBytes", "idleLines", "idlePages"]),
  };
}

/**
 * A recording can have two events of one name.
 * @param {EventFacts[]} events
 */
function distinguish(events) {
  return events.map((event) => {
    const isTwin = events.some((other) => other.name === event.name && other.ids[0] < event.ids[0]);
    return isTwin ? { ...event, name: `${event.name} #${event.ids[0]}` } : event;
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
    events: distinguish(json.events),
    opensOnRatio: Boolean(json.opensOnRatio),
    sources: /** @type {Source[]} */ (json.sources),
    texts: /** @type {string[]} */ (json.texts),
    ...stacks,
    spots: readSpots(pack, functions),
    branches: json.branches ? readBranches(pack, json, functions) : null,
    /** A trace's instructions are counted apart: in stacks, and in time, only if they are few. */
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
    functionIds: functions.ids,
  };
}
