// The flamegraph, from its root at the top. Colour is the function's, a change, or a ratio.
import { Box, NO_FUNCTION } from "../boxes.js";
import { NEUTRAL, changeColor, ratioColor } from "../colors.js";
import { html } from "../dom.js";
import { amount, counted, percent, signed, significant } from "../format.js";
import { rememberingLast } from "../memory.js";
import { pickedRows } from "../points.js";
import { go, oneOf } from "../state.js";
import { drawWall } from "../wall.js";
import { caveat, chip, choice, colorScale, normalizeChoice, remark, toolbar } from "../widgets.js";

/** @import { Layer } from "../measure.js" */
/** @import { Scene } from "../scene.js" */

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
 * How boxes are weighed and coloured. Layer 0 is the selection, and 1 what it is set against.
 * @typedef {object} Scheme
 * @property {Layer[]} layers
 * @property {number} wide the layer that gives the widths
 * @property {(boxes: Placed[]) => {colorOf: (box: Box) => string, legend: Node | null}} paint
 * @property {(box: Box) => string[]} explain
 */

/**
 * @param {Scene} scene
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
 * @param {Scene} scene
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
  const spell = (change) => signed(change, (size) => amount(event, size));
  return {
    layers: [main, base],
    wide: state.widths ? 1 : 0,
    paint(boxes) {
      const most = boxes.reduce((most, { box }) => Math.max(most, Math.abs(changeIn(box))), 0);
      return {
        colorOf: (box) => changeColor(changeIn(box) / most || 0),
        legend: colorScale(spell(-most), LEVELS.map(changeColor), spell(most)),
      };
    },
    explain: (box) => [
      `${base.job.name}: ${amount(event, box.values[1] * baseScale)}`,
      `change in ${kind}: ${spell(changeIn(box))}`,
    ],
  };
}

/**
 * The scale is logarithmic. It reaches the most extreme box that is 1% wide, within limits.
 * @param {Scene} scene
 * @param {Layer} main
 * @param {Layer} divisor
 * @returns {Scheme}
 */
function ratioScheme(scene, main, divisor) {
  const usual = scene.main.value.whole / (scene.divisor?.value.whole ?? 0);
  /** @param {Box} box */
  const octavesOf = ({ values }) => Math.log2(values[0] / values[1] / usual) || 0;
  return {
    layers: [main, divisor],
    wide: 1,
    paint(boxes) {
      const wide = boxes.filter(({ width }) => width >= scene.width / 100);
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

const rootBox = rememberingLast(
  /** @type {(isInverted: boolean, main: Layer, other?: Layer) => Box} */
  (isInverted, main, other) => Box.root(other ? [main, other] : [main], isInverted),
);

/**
 * As far along the path as there are boxes.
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
 * Row after row, with each box's children in order of their names. Those that are too narrow to
 * see add to the space after them.
 * @param {Scene} scene
 * @param {Box} zoomed
 * @param {number} wide
 */
function placeBoxes({ width, names }, zoomed, wide) {
  const scale = width / zoomed.values[wide];
  /** @type {Placed[][]} */
  const rows = zoomed
    .lineage()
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
 * @param {Scene} scene
 * @param {Scheme} scheme
 */
function drawBoxes(scene, { layers, wide, paint, explain }) {
  const { state, names, event, matches } = scene;
  if (!layers[wide].value.whole) {
    return { wall: caveat(`The selection has no ${layers[wide].event.name} to give the widths.`) };
  }
  const zoomed = findZoomed(
    rootBox(Boolean(state.inverted), layers[0], layers[1]),
    state.zoom,
    wide,
  );
  const rows = placeBoxes(scene, zoomed, wide);
  const { colorOf, legend } = paint(rows.flat());
  /** @param {Box} box */
  const nameOf = (box) => (box.fn === NO_FUNCTION ? "all" : names[box.fn]);
  const [main] = layers;
  const wall = drawWall({
    id: "flamegraph",
    label: "Flamegraph",
    width: scene.width,
    rows: rows.map((row) =>
      row.map((placed) => ({
        ...placed,
        color: colorOf(placed.box),
        label: `${matches?.[placed.box.fn] ? "● " : ""}${nameOf(placed.box)}`,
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
    wall,
    legend,
    zoomed,
    more: isCut && remark("There are deeper frames; zoom in for them."),
  };
}

/**
 * With its toolbar. The view of two events has one too.
 * @param {Scene} scene
 */
export function drawFlamegraph(scene) {
  const { state, base } = scene;
  const picked = pickedRows(scene);
  const [main, divisor] = [scene.main, scene.divisor].map((all) =>
    picked && all ? all.narrowed(picked) : all,
  );
  /** @type {Coloring[]} */
  const offered = ["function"];
  if (base && !picked) offered.push("self", "total");
  if (divisor) offered.splice(picked ? 1 : 0, 0, "ratio"); // chosen points have much the same one
  const coloring = oneOf(state.color, offered);
  const isChange = coloring === "self" || coloring === "total";

  let scheme = plainScheme(scene, main ?? scene.main);
  if (isChange && base) scheme = changeScheme(scene, base, coloring);
  if (coloring === "ratio" && main && divisor) scheme = ratioScheme(scene, main, divisor);
  const { wall, legend, zoomed, more } = drawBoxes(scene, scheme);
  const bar = toolbar(
    choice(
      scene,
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
      scene,
      "Colour",
      "color",
      coloring,
      offered.map((key) => [key, COLORINGS[key]]),
    ),
    isChange &&
      choice(scene, "Widths", "widths", state.widths && "base", [
        ["", "Job"],
        ["base", "Reference"],
      ]),
    isChange && normalizeChoice(scene),
    coloring === "ratio" && html("span", { class: "quiet" }, `Width is ${divisor?.event.name}`),
    legend,
    picked && chip(scene, "Only the chosen points", { points: "", band: "" }),
    zoomed?.parent && chip(scene, "Zoomed", { zoom: "" }),
  );
  return [bar, wall, more];
}

/** @type {import("../main.js").View} */
export const flameView = { key: "flame", title: "Flamegraph", draw: drawFlamegraph };
