// The page is drawn afresh at every click, and most clicks change little.

/**
 * Gives `compute` a memory of its last call. Arguments are compared by identity, which suits
 * measures, since scene.js hands out the same one for the same selection.
 * @template {unknown[]} Arguments
 * @template Result
 * @param {(...given: Arguments) => Result} compute
 * @returns {(...given: Arguments) => Result}
 */
export function rememberingLast(compute) {
  /** @type {{given: Arguments, result: Result} | undefined} */
  let last;
  return (...given) => {
    const isSame = last?.given.every((argument, place) => argument === given[place]);
    if (!last || !isSame) last = { given, result: compute(...given) };
    return last.result;
  };
}
