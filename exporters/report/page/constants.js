// The values that the page has in common with the C code. report.c writes them.

/**
 * @typedef {object} Constants
 * @property {number} chainsKept
 * @property {number} pairedGroups
 * @property {number} curvePoints
 * @property {number} cacheLineSize
 * @property {number} pageSize
 * @property {number} cellsInARow
 * @property {number} bandBreakRows
 * @property {number} usualCellSize
 * @property {number} noiseDeviations
 * @property {string} guessesNote
 * @property {{name: string, color: string}[]} states of a thread, as in enum thread_state
 */

/** @type {Constants} */
export const CONSTANTS = JSON.parse(document.getElementById("constants")?.textContent ?? "");
