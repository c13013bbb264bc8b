// The types of the JSON that events.c and report.c write. Those with keys in snake case are what
// `info`, `chains` and `branches` give, and docs/ describes them.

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
 * @property {(Gap & {count: number})[]} traceGaps
 */

/** @typedef {{object: string | null, cause: string, remedy: string}} Gap */

/**
 * @typedef {object} EventFacts
 * @property {string} name
 * @property {string} unit
 * @property {number} decimals
 * @property {number} total before its decimal point is put in
 * @property {number} samples
 * @property {string | null} stacks how they were recorded
 * @property {boolean} isExact
 * @property {boolean} countsSamples
 * @property {boolean} countsCalls
 * @property {number[]} ids that its rows have: several where kinds of core are summed
 * @property {number} unnamedPercent
 * @property {number} truncatedPercent
 * @property {(Gap & {percent: number, effect: string})[]} gaps
 * @property {{category: Chains, function: Chains}} chains
 * @property {{function: Branches, address: Branches}} [branches]
 */

/** @typedef {Record<string, number | null>} Figures */

/**
 * @typedef {object} Chains
 * @property {"call_stacks" | "branch_stacks"} source
 * @property {number} chains
 * @property {number} samples_without_chain
 * @property {Figures[]} sides the application, and everything else
 * @property {(Figures & {category: string, function?: string})[]} shares
 * @property {Pair[]} pairs
 * @property {{chains_percent: number, cycles_percent: number}[]} curve
 * @property {(Figures & {chain: string})[]} frequent
 */

/**
 * @typedef {object} Pair
 * @property {string} first
 * @property {string} then
 * @property {number} chains
 * @property {number} chains_percent
 * @property {number} mean_distance
 */

/** @typedef {{total: number, rows: Edge[]}} Branches */

/**
 * @typedef {object} Edge
 * @property {string} from
 * @property {string} to
 * @property {string} [from_function]
 * @property {string} [to_function]
 * @property {string | null} from_line
 * @property {string | null} kind
 * @property {number} count
 * @property {number | null} mispredicted
 * @property {number | null} mispredict_percent
 * @property {number | null} cycles
 */

/**
 * @typedef {object} Source
 * @property {string} file
 * @property {string | null} fault why there is no text
 * @property {boolean} isNewer
 * @property {number} [text] its place among the report's
 */

export {};
