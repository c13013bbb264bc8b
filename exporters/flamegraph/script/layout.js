// Lays out the visible part of a flamegraph. The SVG and the report both use it.

/**
 * @template Box
 * @typedef {{box: Box, x: number, width: number}} Placed in pixels
 */

/**
 * A box's start and value are in units of weight. The start counts from that of its parent.
 * @template Box
 * @typedef {{box: Box, start: number, value: number}} Extent
 */

/**
 * Returns the rows from the root outwards, each from the left. It visits only the boxes that are
 * wide enough, and their children.
 * @template Box
 * @param {object} graph
 * @param {Box[]} graph.ancestors of the zoomed box, from the root; each fills its row
 * @param {Extent<Box>[]} graph.zoomed the boxes of the row after those
 * @param {(box: Box, least: number) => Extent<Box>[]} graph.childrenOf from the left; it may leave
 *     out those under the least value
 * @param {number} graph.extent the value that the whole width stands for
 * @param {number} graph.least the value of the narrowest box to draw
 * @param {number} graph.width in pixels
 * @param {number} [graph.rowLimit]
 */
export function layOutRows({ ancestors, zoomed, childrenOf, extent, least, width, rowLimit }) {
  const scale = width / extent;
  /** @type {(extents: Extent<Box>[], left: number) => Placed<Box>[]} */
  const place = (extents, left) =>
    extents.map(({ box, start, value }) => ({
      box,
      x: left + start * scale,
      width: value * scale,
    }));

  const rows = ancestors.map((box) => [{ box, x: 0, width }]);
  let row = place(zoomed, 0);
  while (row.length && rows.length < (rowLimit ?? Infinity)) {
    rows.push(row);
    row = row.flatMap(({ box, x }) =>
      place(
        childrenOf(box, least).filter(({ value }) => value >= least),
        x,
      ),
    );
  }
  return rows;
}

/**
 * The boxes from the root out to this one's parent.
 * @template {{parent: Box | null}} Box
 * @param {Box} box
 */
export function ancestorsOf(box) {
  const ancestors = [];
  for (let above = box.parent; above; above = above.parent) ancestors.push(above);
  return ancestors.reverse();
}
