// The flamegraph, from its root at the top. Colour is by function, state, change or ratio.
import { ancestorsOf, layOutRows } from "../../../flamegraph/script/layout.js";
import { Box, NO_FUNCTION } from "../boxes.js";
import { NEUTRAL, changeColor, ratioColor } from "../colors.js";
import { CONSTANTS } from "../constants.js";
import { html } from "../dom.js";
import { amount, counted, percent, ratioText, ratioUnit, signed, significant } from "../format.js";
import { Weights } from "../measure.js";
import { memoizeLast } from "../memoize.js";
import { pickedRows, secondEvent } from "../points.js";
import { NO_POINTS, go, oneOf } from "../state.js";
import { drawRects } from "../rect_canvas.js";
import { describeStates, hasWaits, stateLegend, stateOfRow } from "../thread_states.js";
import { chip, choice, colorScale, link, normalizeChoice, remark, toolbar } from "../widgets.js";

/** @import { Layer } from "../measure.js" */
/** @import { ViewModel } from "../view_model.js" */

const NARROWEST_BOX = 1; // pixels
const ANCESTORS_SHOWN = 100;
const ROWS_SHOWN = 400;
const LEVELS = [-1, -0.4, 0, 0.4, 1];
const COLORINGS = {
  state: "State",
  function: "Function",
  self: "Change in self",
  total: "Change in total",
  ratio: "Ratio",
};

/** @typedef {keyof typeof COLORINGS} Coloring */
/** @typedef {import("../../../flamegraph/script/layout.js").Placed<Box>} Placed */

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

const weightsByState = memoizeLast((/** @type {Layer} */ { job, value }) =>
  CONSTANTS.states.map((_, state) => {
    const own = value.ofRow.map((amount, row) => (stateOfRow(job, row) === state ? amount : 0));
    return new Weights(job, own);
  }),
);

/**
 * A box has the colour of the state that took most of its time.
 * @param {Layer} main
 * @returns {Scheme}
 */
function stateScheme(main) {
  /** @param {Box} box */
  const timesOf = (box) => weightsByState(main).map((weights) => box.weigh(0, weights));
  /** @param {Box} box */
  const colorOf = (box) => {
    const times = timesOf(box);
    return CONSTANTS.states[times.indexOf(Math.max(...times))].color;
  };
  return {
    layers: [main],
    wide: 0,
    paint: () => ({ colorOf, legend: stateLegend() }),
    explain: (box) => [describeStates(timesOf(box), box.values[0])],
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
      `${base.job.name}${state.normalize && ", scaled"}: ` +
        amount(event, box.values[1] * baseScale),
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
  const unit = ratioUnit(main.event, divisor.event);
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
        legend: colorScale(low, LEVELS.map(ratioColor), `${high} ${unit}`),
      };
    },
    explain: ({ values }) => [
      `${divisor.event.name}: ${amount(divisor.event, values[1])}`,
      `ratio: ${ratioText(values[0] / values[1], main.event, divisor.event)}`,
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
  const extent = zoomed.values[wide];
  return layOutRows({
    ancestors: ancestorsOf(zoomed).slice(-ANCESTORS_SHOWN),
    zoomed: [{ box: zoomed, start: 0, value: extent }],
    childrenOf(parent, least) {
      const children = parent.children().filter(({ values }) => values[wide] >= least);
      children.sort((a, b) => (names[a.fn] < names[b.fn] ? -1 : 1));
      let end = 0;
      return children.map((box) => {
        const [start, value] = [end, box.values[wide]];
        end += value;
        return { box, start, value };
      });
    },
    extent,
    least: (NARROWEST_BOX * extent) / width,
    width,
    rowLimit: ROWS_SHOWN,
  });
}

/**
 * Says why there is no graph, and offers widths that would give one.
 * @param {ViewModel} model
 * @param {Layer} wide the layer that gives the widths
 */
function explainEmptyGraph(model, wide) {
  const { main, base, state } = model;
  const isPicked = Boolean(state.points || state.band);
  const what = isPicked ? "The selected points have" : "The selection has";
  const onward = [
    main.value.whole > 0 &&
      !isPicked &&
      link(model, { color: "function", widths: "" }, `Show ${main.event.name} in ${main.job.name}`),
    Boolean(base?.value.whole) &&
      wide !== base &&
      link(model, { ...NO_POINTS, color: "total", widths: "base" }, "Show it in the baseline"),
  ];
  return toolbar(remark(`${what} no ${wide.event.name} in ${wide.job.name}.`), onward);
}

/**
 * @param {ViewModel} model
 * @param {Scheme} scheme
 */
function drawBoxes(model, { layers, wide, paint, explain }) {
  const { state, names, matches } = model;
  const { event } = layers[0];
  if (!layers[wide].value.whole) return { graph: explainEmptyGraph(model, layers[wide]) };
  const zoomed = findZoomed(
    rootBox(Boolean(state.inverted), layers[0], layers[1]),
    state.zoom,
    wide,
  );
  const rows = placeBoxes(model, zoomed, wide);
  const { colorOf, legend } = paint(rows.flat());
  /** @param {Box} box */
  const nameOf = (box) => (box.fn === NO_FUNCTION ? "all" : names[box.fn]);
  /** @param {Box} box */
  const formsOf = (box) => model.report.shortNames[box.fn]?.inBoxes ?? [nameOf(box)];
  const [main] = layers;
  const graph = drawRects({
    id: "flamegraph",
    name: "Flamegraph",
    width: model.width,
    rows: rows.map((row) =>
      row.map((placed) => ({
        ...placed,
        color: colorOf(placed.box),
        text: nameOf(placed.box),
        forms: formsOf(placed.box).map((form) => (matches?.[placed.box.fn] ? `● ${form}` : form)),
        isFaint: placed.box.depth < zoomed.depth,
      })),
    ),
    anchorRow: Math.min(zoomed.depth, ANCESTORS_SHOWN),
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
    more: isCut && remark("There are deeper frames; zoom in to see them."),
  };
}

/**
 * Draws the flamegraph and its toolbar. The scatter view uses it too.
 * @param {ViewModel} model
 */
export function drawFlamegraph(model) {
  const { state, base } = model;
  const picked = pickedRows(model);
  /** @param {import("../measure.js").Measure} all */
  const narrow = (all) => (picked ? all.narrowed(picked) : all);
  const main = narrow(model.main);
  const divisor = model.divisor && narrow(model.divisor);
  /** @type {Coloring[]} */
  const offered = hasWaits(model.job, model.event) ? ["state", "function"] : ["function"];
  if (base && !picked) offered.push("self", "total");
  if (divisor) offered.splice(picked ? 1 : 0, 0, "ratio"); // chosen points have similar ratios
  const coloring = oneOf(state.color, offered);
  const isChange = coloring === "self" || coloring === "total";

  // In the Two events view, a point may have only the second event.
  const showsSecond = !main.value.whole && (picked || state.view === "scatter");
  let scheme = plainScheme(model, showsSecond ? narrow(model.measure(secondEvent(model))) : main);
  if (coloring === "state" && !showsSecond) scheme = stateScheme(main);
  if (isChange && base) scheme = changeScheme(model, base, coloring);
  if (coloring === "ratio" && divisor) scheme = ratioScheme(model, main, divisor);
  const { graph, legend, zoomed, more } = drawBoxes(model, scheme);
  const widthEvent = scheme.layers[scheme.wide].event;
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
        ["", "Input"],
        ["base", "Baseline"],
      ]),
    isChange && normalizeChoice(model),
    widthEvent !== model.event &&
      !isChange &&
      html("span", { class: "quiet" }, `Width is ${widthEvent.name}`),
    legend,
    picked && chip(model, "Only the selected points", NO_POINTS),
    zoomed?.parent && chip(model, "Zoomed", { zoom: "" }),
  );
  return [bar, graph, more];
}

/** @type {import("../main.js").View} */
export const flameView = { key: "flame", title: "Flamegraph", draw: drawFlamegraph };
