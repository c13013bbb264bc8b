// Memoization. Every click redraws the whole page, but most clicks change little.

/**
 * Caches the last result of `compute`. Arguments are compared by identity, which suits measures,
 * since view_model.js returns the same measure for the same selection.
 * @template {unknown[]} Arguments
 * @template Result
 * @param {(...given: Arguments) => Result} compute
 * @returns {(...given: Arguments) => Result}
 */
export function memoizeLast(compute) {
  /** @type {{given: Arguments, result: Result} | undefined} */
  let last;
  return (...given) => {
    const isSame = last?.given.every((argument, index) => argument === given[index]);
    if (!last || !isSame) last = { given, result: compute(...given) };
    return last.result;
  };
}
