// Weighs a search by the index that search_index.h describes, where the boxes cannot tell.

/**
 * @typedef {object} SearchIndex
 * @property {(string | number)[]} names a number is that of a label
 * @property {number[]} sets
 * @property {number} rest the weight of the stacks that are in no set
 * @property {number[]} restCosts each name's total and self weight in those stacks
 * @property {number} unlisted
 */

/**
 * The weight of the sets that have a matching name.
 * @param {number[]} sets
 * @param {boolean[]} isMatch by name
 */
function weighSets(sets, isMatch) {
  /** @type {number[]} */
  const set = [];
  let [sum, firstMatch] = [0, Infinity];
  for (let at = 0; at < sets.length; ) {
    const [value, shared, more] = [sets[at++], sets[at++], sets[at++]];
    if (firstMatch >= shared) firstMatch = Infinity;
    for (let place = shared; place < shared + more; place++) {
      set[place] = (place ? set[place - 1] : 0) + sets[at++];
      if (isMatch[set[place]]) firstMatch = Math.min(firstMatch, place);
    }
    if (firstMatch < Infinity) sum += value;
  }
  return sum;
}

/**
 * Whether the pattern spells out one whole name, and so can match no other.
 * @param {RegExp} pattern
 */
function isOneName({ source, ignoreCase }) {
  return !ignoreCase && /^\^([^\\^$.*+?()[\]{}|]|\\\W)*\$$/.test(source);
}

/**
 * The least and the most that the stacks with a matching name can weigh.
 * @param {SearchIndex} index
 * @param {(label: number) => string} nameOfLabel
 * @param {RegExp} pattern
 */
export function boundSearch({ names, sets, rest, restCosts, unlisted }, nameOfLabel, pattern) {
  const isMatch = names.map((name) =>
    pattern.test(typeof name === "number" ? nameOfLabel(name) : name),
  );
  let [greatestTotal, totals, selves] = [0, 0, 0];
  for (let name = 0; 2 * name < restCosts.length; name++) {
    if (!isMatch[name]) continue;
    greatestTotal = Math.max(greatestTotal, restCosts[2 * name]);
    totals += restCosts[2 * name];
    selves += restCosts[2 * name + 1];
  }
  const known = weighSets(sets, isMatch);
  const unknown = isOneName(pattern) && isMatch.includes(true) ? 0 : unlisted;
  return {
    least: known + Math.max(greatestTotal, selves),
    most: known + Math.min(totals, rest) + unknown,
  };
}
