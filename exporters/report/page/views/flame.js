// The flamegraph, from its root at the top. Colour is the function's, a change, or a ratio.
import { Box, NO_FUNCTION } from "../boxes.js";
import { NEUTRAL, changeColor, ratioColor } from "../colors.js";
import { html } from "../dom.js";
import { amount, counted, percent, signed, significant } from "../format.js";
import { memoizeLast } from "../memoize.js";
import { pickedRows } from "../points.js";
import { go, oneOf } from "../state.js";
import { drawRects } from "../rect_canvas.js";
import { warning, chip, choice, colorScale, normalizeChoice, remark, toolbar } from "../widgets.js";

/** @import { Layer } from "../measure.js" */
/** @import { ViewModel } from "../view_model.js" */

const NARROWEST_BOX = 1; // pixels
const ANCESTORS_SHOWN = 100;
const ROWS_SHOWN = 400;
const LEVELS = [-1, -0.4, 0, 0.4, 1];
const COLORINGS = {
  function: "Function",
  self: "Change in self",
  total: "Change in total",
  ratio: "Ratio",
};

/** @typedef {keyof typeof COLORINGS} Coloring */
/** @typedef {{box: Box, x: number, width: number}} Placed */

/**
 * How boxes are weighed and coloured. Layer 0 is the selection, and 1 the reference or the divisor.
 * @typedef {object} Scheme
 * @property {Layer[]} layers
 * @property {number} wide the layer that gives the widths
 * @property {(boxes: Placed[]) => {colorOf: (box: Box) => string, legend: Node | null}} paint
 * @property {(box: Box) => string[]} explain
 */

/**
 * @param {ViewModel} model
 * @param {Layer} main
 * @returns {Scheme}
 */
function plainScheme({ colors }, main) {
  return {
    layers: [main],
    wide: 0,
    paint: () => ({ colorOf: (box) => colors[box.fn] ?? NEUTRAL, legend: null }),
    explain: () => [],
  };
}

/**
 * @param {ViewModel} model
 * @param {Layer} base
 * @param {"self" | "total"} kind
 * @returns {Scheme}
 */
function changeScheme({ main, event, baseScale, state }, base, kind) {
  /** @type {(box: Box, layer: number) => number} */
  const costOf = (box, layer) => (kind === "total" ? box.values[layer] : box.own(layer));
  /** @param {Box} box */
  const changeIn = (box) => costOf(box, 0) - costOf(box, 1) * baseScale;
  /** @param {number} change */
  const format = (change) => signed(change, (size) => amount(event, size));
  return {
    layers: [main, base],
    wide: state.widths ? 1 : 0,
    paint(boxes) {
      const most = boxes.reduce((most, { box }) => Math.max(most, Math.abs(changeIn(box))), 0);
      return {
        colorOf: (box) => changeColor(changeIn(box) / most || 0),
        legend: colorScale(format(-most), LEVELS.map(changeColor), format(most)),
      };
    },
    explain: (box) => [
      `${base.job.name}: ${amount(event, box.values[1] * baseScale)}`,
      `change in ${kind}: ${format(changeIn(box))}`,
    ],
  };
}

/**
 * The scale is logarithmic. It reaches the most extreme box that is 1% wide, within limits.
 * @param {ViewModel} model
 * @param {Layer} main
 * @param {Layer} divisor
 * @returns {Scheme}
 */
function ratioScheme(model, main, divisor) {
  const usual = model.main.value.whole / (model.divisor?.value.whole ?? 0);
  /** @param {Box} box */
  const octavesOf = ({ values }) => Math.log2(values[0] / values[1] / usual) || 0;
  return {
    layers: [main, divisor],
    wide: 1,
    paint(boxes) {
      const wide = boxes.filter(({ width }) => width >= model.width / 100);
      const most = wide.reduce((most, { box }) => Math.max(most, Math.abs(octavesOf(box))), 1);
      const reach = Math.min(most, 4);
      const [low, high] = [-reach, reach].map((octaves) => significant(usual * 2 ** octaves));
      return {
        colorOf: (box) => ratioColor(octavesOf(box) / reach),
        legend: colorScale(low, LEVELS.map(ratioColor), high),
      };
    },
    explain: ({ values }) => [
      `${divisor.event.name}: ${amount(divisor.event, values[1])}`,
      `ratio: ${significant(values[0] / values[1])}`,
    ],
  };
}

const rootBox = memoizeLast(
  /** @type {(isInverted: boolean, main: Layer, other?: Layer) => Box} */
  (isInverted, main, other) => Box.root(other ? [main, other] : [main], isInverted),
);

/**
 * Follows the zoom path as far as its boxes exist.
 * @param {Box} root
 * @param {string} zoom
 * @param {number} wide
 */
function findZoomed(root, zoom, wide) {
  let box = root;
  for (const fn of zoom ? zoom.split(".").map(Number) : []) {
    const next = box.children().find((child) => child.fn === fn && child.values[wide]);
    if (!next) break;
    box = next;
  }
  return box;
}

/**
 * Lays out the boxes row by row, with children sorted by name. Boxes that are too narrow to see are
 * dropped, and their width is left empty after their siblings.
 * @param {ViewModel} model
 * @param {Box} zoomed
 * @param {number} wide
 */
function placeBoxes({ width, names }, zoomed, wide) {
  const scale = width / zoomed.values[wide];
  /** @type {Placed[][]} */
  const rows = zoomed
    .ancestry()
    .slice(-ANCESTORS_SHOWN)
    .map((box) => [{ box, x: 0, width }]);
  while (rows.length < ROWS_SHOWN) {
    const row = rows[rows.length - 1].flatMap(({ box, x }) => {
      const children = box.children().filter(({ values }) => values[wide] * scale >= NARROWEST_BOX);
      children.sort((a, b) => (names[a.fn] < names[b.fn] ? -1 : 1));
      return children.map((child) => {
        const placed = { box: child, x, width: child.values[wide] * scale };
        x += placed.width;
        return placed;
      });
    });
    if (!row.length) break;
    rows.push(row);
  }
  return rows;
}

/**
 * @param {ViewModel} model
 * @param {Scheme} scheme
 */
function drawBoxes(model, { layers, wide, paint, explain }) {
  const { state, names, event, matches } = model;
  if (!layers[wide].value.whole) {
    return {
      graph: warning(`The selection has no ${layers[wide].event.name} to give the widths.`),
    };
  }
  const zoomed = findZoomed(
    rootBox(Boolean(state.inverted), layers[0], layers[1]),
    state.zoom,
    wide,
  );
  const rows = placeBoxes(model, zoomed, wide);
  const { colorOf, legend } = paint(rows.flat());
  /** @param {Box} box */
  const nameOf = (box) => (box.fn === NO_FUNCTION ? "all" : names[box.fn]);
  const [main] = layers;
  const graph = drawRects({
    id: "flamegraph",
    name: "Flamegraph",
    width: model.width,
    rows: rows.map((row) =>
      row.map((placed) => ({
        ...placed,
        color: colorOf(placed.box),
        text: `${matches?.[placed.box.fn] ? "● " : ""}${nameOf(placed.box)}`,
        isFaint: placed.box.depth < zoomed.depth,
      })),
    ),
    firstRow: Math.min(zoomed.depth, ANCESTORS_SHOWN - 1),
    describe: ({ box }) => [
      nameOf(box),
      `${event.name}: ${amount(event, box.values[0])}, ` +
        percent(box.values[0], main.value.whole) +
        (main.showsSamples ? `, ${counted(box.weigh(0, main.samples), "sample")}` : ""),
      ...explain(box),
    ],
    choose: ({ box }) => go({ zoom: box.path().join("."), fn: names[box.fn] ?? "" }),
  });
  const isCut = rows.length === ROWS_SHOWN;
  return {
    graph,
    legend,
    zoomed,
    more: isCut && remark("There are deeper frames; zoom in for them."),
  };
}

/**
 * Draws the flamegraph and its toolbar. The scatter view uses it too.
 * @param {ViewModel} model
 */
export function drawFlamegraph(model) {
  const { state, base } = model;
  const picked = pickedRows(model);
  const [main, divisor] = [model.main, model.divisor].map((all) =>
    picked && all ? all.narrowed(picked) : all,
  );
  /** @type {Coloring[]} */
  const offered = ["function"];
  if (base && !picked) offered.push("self", "total");
  if (divisor) offered.splice(picked ? 1 : 0, 0, "ratio"); // chosen points have similar ratios
  const coloring = oneOf(state.color, offered);
  const isChange = coloring === "self" || coloring === "total";

  let scheme = plainScheme(model, main ?? model.main);
  if (isChange && base) scheme = changeScheme(model, base, coloring);
  if (coloring === "ratio" && main && divisor) scheme = ratioScheme(model, main, divisor);
  const { graph, legend, zoomed, more } = drawBoxes(model, scheme);
  const bar = toolbar(
    choice(
      model,
      "Merge from",
      "inverted",
      state.inverted && "1",
      [
        ["", "Roots"],
        ["1", "Leaves (inverted)"],
      ],
      { zoom: "" },
    ),
    choice(
      model,
      "Colour",
      "color",
      coloring,
      offered.map((key) => [key, COLORINGS[key]]),
    ),
    isChange &&
      choice(model, "Widths", "widths", state.widths && "base", [
        ["", "Job"],
        ["base", "Reference"],
      ]),
    isChange && normalizeChoice(model),
    coloring === "ratio" && html("span", { class: "quiet" }, `Width is ${divisor?.event.name}`),
    legend,
    picked && chip(model, "Only the chosen points", { points: "", band: "" }),
    zoomed?.parent && chip(model, "Zoomed", { zoom: "" }),
  );
  return [bar, graph, more];
}

/** @type {import("../main.js").View} */
export const flameView = { key: "flame", title: "Flamegraph", draw: drawFlamegraph };
