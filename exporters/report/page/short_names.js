// The short forms of functions' names, which short_names.c packs.

/**
 * @typedef {object} ShortName
 * @property {string} inTables no two functions have the same
 * @property {string[]} inBoxes from the widest
 * @property {boolean} isScoped more of `inTables` comes before the function's own name than after
 */

/**
 * @param {string[]} names
 * @param {(string | 0)[][]} packed by function; 0 stands for the whole name
 * @returns {ShortName[]}
 */
export function readShortNames(names, packed) {
  /** @type {Map<string, number>} */
  const uses = new Map();
  return names.map((name, fn) => {
    const [form = name, ...inBoxes] = (packed[fn] ?? []).map((one) => one || name);
    // Each job's names were told apart from each other, but not from those of the other jobs.
    let inTables = form;
    while (uses.has(inTables)) {
      const number = (uses.get(form) ?? 0) + 1;
      uses.set(form, number);
      inTables = `${form} #${number}`;
    }
    uses.set(inTables, 1);
    const own = inBoxes.at(-1) ?? name;
    const isScoped = 2 * inTables.lastIndexOf(own) + own.length > inTables.length;
    return { inTables, inBoxes: inBoxes.length ? inBoxes : [name], isScoped };
  });
}
