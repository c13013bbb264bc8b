// The types of the JSON that events.c, chains.c and report.c write.

/**
 * @typedef {object} Input
 * @property {string} name
 * @property {string} format
 * @property {string | null} commandLine
 * @property {string | null} host
 * @property {string | null} kernel
 * @property {string | null} architecture
 * @property {string | null} cpu
 * @property {number} cpus
 * @property {number} duration in nanoseconds
 * @property {number} samples
 * @property {number} lost
 * @property {number} throttled
 * @property {number} segments of a trace
 * @property {number} brokenSegments
 * @property {number} faults
 * @property {string | null} undecoded the kind of a trace that was left out
 * @property {{file: string, offset: number, line: number | null, cause: string}[]} damage
 * @property {(Cause & {count: number})[]} traceGaps
 */

/** @typedef {{object: string | null, cause: string, remedy: string}} Cause */

/**
 * @typedef {object} EventInfo
 * @property {string} name
 * @property {string} unit
 * @property {string} counted its name without modifiers that do not change what is counted
 * @property {number} decimals
 * @property {number} total not yet divided by 10 ** decimals
 * @property {number} samples
 * @property {string | null} stacks how they were recorded
 * @property {boolean} isExact
 * @property {boolean} isDerived it is off-cpu, wall or elapsed, whose times are in `intervals`
 * @property {boolean} hasIntervals each timed sample begins at its time and lasts for its value
 * @property {number} frequency of sampling, in hertz; 0 if the period was fixed
 * @property {boolean} countsSamples
 * @property {boolean} countsCalls
 * @property {number[]} ids the event ids of its rows; several if core types are summed
 * @property {number} unnamedPercent
 * @property {number} truncatedPercent
 * @property {(Cause & {percent: number, effect: string})[]} gaps why names or callers are missing
 * @property {boolean} hasBranchStacks
 * @property {{category: Chains, function: Chains}} [chains] of the whole job, if it is large
 */

/**
 * `judged` counts the entries that say whether the branch was predicted.
 * @typedef {{entries: number, judged: number, mispredicted: number, cycles: number}} Counts
 */
/** @typedef {{name: string, category: string | null, containing: number, ending: number}} Named */
/** @typedef {Counts & Named} ChainGroup */

/**
 * The sums that profile/analysis/chains/report.h describes.
 * @typedef {object} ChainSums
 * @property {number} chains
 * @property {number} emptyStacks
 * @property {Counts} total
 * @property {Counts} application
 * @property {ChainGroup[]} groups the heaviest first
 * @property {{chains: number, distances: number}[][]} pairs of the first few
 */

/**
 * @typedef {object} ChainShapes
 * @property {number[]} curve
 * @property {{count: number, cycles: number, names: string[]}[]} frequent
 */

/** @typedef {ChainSums & ChainShapes} Chains */

/**
 * @typedef {object} Source
 * @property {string} file
 * @property {string | null} fault why there is no text
 * @property {boolean} isNewer
 * @property {number} [text] an index into the report's source texts
 */

export {};
