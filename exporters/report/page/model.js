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
 * Puts the decimal point into the values of the events that have one.
 * @param {Float64Array} values
 * @param {EventFacts[]} events
 * @param {(at: number) => number} eventOf
 */
function inUnits(values, events, eventOf) {
  for (const { ids, decimals } of events.filter((event) => event.decimals)) {
    values.forEach((value, at) => {
      if (ids.length === 1 && eventOf(at) === ids[0]) values[at] = value / 10 ** decimals;
    });
  }
  return values;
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
    samples: pack.amounts(rows.samples),
    value: inUnits(pack.amounts(rows.value), pack.json.events, (row) => event[row]),
  };
}

/**
 * Nodes are numbered depth first. So the subtree of N is the nodes from N up to end[N], and has the
 * rows from firstRow[N] up to firstRow[end[N]].
 * @param {Pack} pack
 * @param {Uint32Array} functionOfFrame
 * @param {Uint32Array} nodeOfRow
 */
function readTree(pack, functionOfFrame, nodeOfRow) {
  const rise = pack.ids(pack.json.tree.rise);
  const frame = pack.ids(pack.json.tree.frame);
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
  return { count, parent, end, frame, fn, firstRow, isPruned: pack.json.tree.pruned !== null };
}

/**
 * `object` and `file` are places in the job's texts. The last frame is the mark of pruning.
 * @param {Pack} pack
 * @param {Uint32Array} ownFunctions by the job's own number for each
 * @param {number} mark
 */
function readFrames(pack, ownFunctions, mark) {
  const { frames, functions } = pack.json;
  const own = pack.ids(frames.function);
  const objects = pack.ids(functions.object);
  /** @type {(column: Uint32Array, last?: number) => Uint32Array} */
  const marked = (column, last = 0) => Uint32Array.from([...column, last]);
  return {
    fn: marked(
      own.map((id) => ownFunctions[id]),
      mark,
    ),
    object: marked(own.map((id) => objects[id])),
    file: marked(pack.ids(frames.file)),
    line: marked(pack.ids(frames.line)),
    isInlined: marked(pack.ids(frames.isInlined)),
  };
}

/**
 * The samples in order. `time` counts ticks, of `tick` nanoseconds.
 * @param {Pack} pack
 * @param {Rows} rows
 */
function readMoments(pack, rows) {
  const { moments, events } = pack.json;
  const row = pack.ids(moments.row);
  return {
    tick: Number(moments.tick),
    isSampled: Boolean(moments.isSampled),
    time: pack.steps(moments.timeStep),
    row,
    samples: pack.amounts(moments.samples),
    value: inUnits(pack.amounts(moments.value), events, (at) => rows.event[row[at]]),
  };
}

/**
 * What pruning took from the functions' totals.
 * @param {Pack} pack
 * @param {Uint32Array} ownFunctions
 */
function readLosses(pack, ownFunctions) {
  const { losses, events } = pack.json;
  const event = pack.ids(losses.event);
  return {
    fn: pack.ids(losses.function).map((id) => ownFunctions[id]),
    event,
    context: pack.ids(losses.context),
    samples: pack.amounts(losses.samples),
    value: inUnits(pack.amounts(losses.value), events, (at) => event[at]),
  };
}

/**
 * Instructions, by object and then by address, which is in two halves.
 * @param {Pack} pack
 * @param {FunctionNames} functions
 */
function readSpots(pack, functions) {
  const { spots, texts } = pack.json;
  return {
    hasLengths: Boolean(spots.hasLengths),
    object: pack.ids(spots.object),
    high: pack.ids(spots.high),
    low: pack.ids(spots.low),
    length: pack.ids(spots.length),
    fn: pack.ids(spots.function).map((text) => functions.add(texts[text])),
    disassembly: pack.ids(spots.disassembly),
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
  /** @type {string[]} */
  const texts = json.texts;
  const ownFunctions = pack.ids(json.functions.name).map((text) => functions.add(texts[text]));
  const frames = readFrames(pack, ownFunctions, functions.add(json.tree.pruned ?? ""));
  const rows = readRows(pack, json.rows);
  const tree = readTree(pack, frames.fn, rows.node);
  return {
    index,
    name: String(json.input.name),
    input: /** @type {Input} */ (json.input),
    events: distinguish(json.events),
    opensOnRatio: Boolean(json.opensOnRatio),
    sources: /** @type {Source[]} */ (json.sources),
    texts,
    frames,
    rows: { ...rows, fn: rows.node.map((node) => tree.fn[node]) },
    tree,
    losses: readLosses(pack, ownFunctions),
    moments: readMoments(pack, rows),
    spots: readSpots(pack, functions),
    /** A trace's instructions are counted apart from its stacks. */
    tracedRows: json.tracedRows ? readRows(pack, json.tracedRows) : null,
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
    sourceTexts: /** @type {string[]} */ (json.sources),
    jobs,
    names: functions.names,
    functionIds: functions.ids,
  };
}
