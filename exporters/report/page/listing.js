// Reads the instructions that listing.c packs. An `instruction` is an index into its columns.

/** @import { Pack } from "./unpack.js" */
/** @import { Job } from "./data.js" */

/** @typedef {NonNullable<ReturnType<typeof readListing>>} Listing */

/**
 * The instructions of one symbol that came from a function.
 * @typedef {object} ListedPart
 * @property {string} object
 * @property {number[]} instructions in order of address
 */

/**
 * Returns null if the report was made without --source. Names, files and faults are indexes into
 * the job's texts, and a frame's `parent` counts from 1.
 * @param {Pack} pack
 */
export function readListing(pack) {
  if (!pack.json.listing) return null;
  const { symbols, faults, frames, instructions } = pack.json.listing;
  return {
    symbols: pack.idColumns(symbols, ["first", "count", "object"]),
    faults: pack.idColumns(faults, ["function", "fault"]),
    frames: pack.idColumns(frames, ["parent", "name", "file", "line"]),
    low: pack.steps(instructions.lowStep),
    ...pack.idColumns(instructions, ["high", "text", "frame", "direction"]),
    ...pack.idColumns(instructions, ["hasTarget", "target", "targetOffset"]),
  };
}

/**
 * The instruction that a row, a node or an edge refers to, or -1.
 * @param {number} listed its `listed` column, which may be empty
 */
export function instructionOf(listed) {
  return listed ? (listed - 1) >>> 1 : -1;
}

/**
 * Whether a node called its children from its instruction, and was not interrupted there.
 * @param {number} listed
 */
export function isCallSite(listed) {
  return listed > 0 && listed % 2 === 0;
}

/**
 * An instruction's real function, and then each that is inlined there.
 * @param {Listing} listing
 * @param {number} instruction
 */
export function framesAt({ frame, frames }, instruction) {
  const path = [];
  for (let at = frame[instruction]; at >= 0; at = frames.parent[at] - 1) path.push(at);
  return path.reverse();
}

/**
 * A real function has all the instructions of its symbols, and an inlined one only its own.
 * @param {Job} job
 * @param {string} name
 * @returns {ListedPart[]} by object and address
 */
export function findListedParts({ listing, texts }, name) {
  if (!listing) return [];
  const { symbols, frames, frame, high, low } = listing;
  const text = texts.indexOf(name);
  const isWithin = new Uint8Array(frames.name.length);
  frames.parent.forEach((parent, at) => {
    isWithin[at] = Number(frames.name[at] === text) || (parent && isWithin[parent - 1]);
  });
  const parts = Array.from(symbols.first, (first, symbol) => {
    const all = Array.from({ length: symbols.count[symbol] }, (_, offset) => first + offset);
    const isInlined = frames.name[framesAt(listing, first)[0]] !== text;
    const instructions = isInlined ? all.filter((at) => isWithin[frame[at]]) : all;
    return { object: texts[symbols.object[symbol]], instructions };
  });
  return parts
    .filter(({ instructions }) => instructions.length)
    .sort(
      ({ object, instructions: [a] }, { object: other, instructions: [b] }) =>
        Number(object > other) - Number(object < other) || high[a] - high[b] || low[a] - low[b],
    );
}

/**
 * Why some of a function's instructions are missing.
 * @param {Job} job
 * @param {string} name
 */
export function findListingFaults({ listing, texts }, name) {
  if (!listing) return [];
  const { function: functions, fault } = listing.faults;
  return Array.from(fault, (text) => texts[text]).filter((_, at) => texts[functions[at]] === name);
}
