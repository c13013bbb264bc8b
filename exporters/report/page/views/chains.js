// The charts and tables of `chains` and `branches`.
import { emptyNotice } from "../controls.js";
import { CONSTANTS } from "../constants.js";
import { branchesOf, findEdges } from "../branches.js";
import { findChains } from "../chains.js";
import { html, svg } from "../dom.js";
import { address, counted, grouped, percent } from "../format.js";
import { memoizeLast } from "../memoize.js";
import { oneOf } from "../state.js";
import { shareColumn, table } from "../table.js";
import { warning, choice, functionLink, remark, section, sideBySide, toolbar } from "../widgets.js";

/** @import { ChainShapes, ChainSums, Chains } from "../types.js" */
/** @import { Branches } from "../data.js" */
/** @import { ViewModel } from "../view_model.js" */
/** @import { TableColumn } from "../table.js" */

const CURVE = { width: 400, height: 250, left: 44, top: 10 };
const STEPS_SHOWN = 500;
const PAUSE_AFTER_PAINTING = 20; // milliseconds

const chainsOf = memoizeLast(findChains);
const edgesOf = memoizeLast(findEdges);

/** @type {WeakMap<ChainSums, ChainShapes>} */
const knownShapes = new WeakMap();

/** @param {ViewModel} model */
function costName({ event }) {
  return event.hasBranchStacks ? "Cycles" : "Weight";
}

/**
 * @param {ViewModel} model
 * @param {ChainSums} chains
 */
function drawSides(model, { application, total }) {
  /** @type {(name: string, own: number, whole: number) => HTMLElement[]} */
  const bar = (name, own, whole) => {
    const texts = [
      html("span", {}, `application ${percent(own, whole)}`),
      html("span", {}, `everything else ${percent(whole - own, whole)}`),
    ];
    const style = `--share: ${(100 * own) / whole}%`;
    const sides = html("dd", { class: "sides", style, "data-value": own }, texts);
    return whole ? [html("dt", {}, name), sides] : [];
  };
  return html(
    "dl",
    { id: "sides", class: "facts" },
    bar(costName(model), application.cycles, total.cycles),
    bar("Entries", application.entries, total.entries),
  );
}

/**
 * A column of percentages that sorts by count. Returns false if `whole` is 0.
 * @template Row
 * @param {string} name
 * @param {number} whole
 * @param {(row: Row) => number} value
 * @returns {TableColumn<Row> | false}
 */
function countColumn(name, whole, value) {
  return whole > 0 && { name, value, show: (row) => percent(value(row), whole), hasBars: true };
}

/**
 * @template {{judged: number, mispredicted: number}} Row
 * @param {string} name
 * @returns {TableColumn<Row>}
 */
function missRateColumn(name) {
  return {
    name,
    value: ({ judged, mispredicted }) => (judged ? (100 * mispredicted) / judged : null),
    show: ({ judged, mispredicted }) => percent(mispredicted, judged),
    hasBars: true,
  };
}

/**
 * @param {ViewModel} model
 * @param {ChainSums} chains
 * @param {boolean} isByFunction
 */
function drawShares(model, { groups, total, chains }, isByFunction) {
  return table(model, "shares", groups, 12, [
    isByFunction && {
      name: "Function",
      kind: "name",
      value: ({ name }) => name,
      show: ({ name }) => functionLink(model, name),
    },
    { name: "Category", kind: isByFunction ? "text" : "name", value: ({ category }) => category },
    countColumn(costName(model), total.cycles, ({ cycles }) => cycles),
    countColumn("Entries", total.entries, ({ entries }) => entries),
    countColumn("In chains", chains, ({ containing }) => containing),
    countColumn("Last in chain", chains, ({ ending }) => ending),
    countColumn("Of mispredicts", total.mispredicted, ({ mispredicted }) => mispredicted),
    total.judged > 0 && missRateColumn("Mispredicted"),
  ]);
}

/**
 * @param {ViewModel} model
 * @param {ChainSums} chains
 * @param {boolean} isByFunction
 */
function drawPairs(model, { groups, pairs, chains: all }, isByFunction) {
  const names = pairs.map((_, index) => groups[index].name);
  const rows = names.map((first, index) => {
    const cells = pairs[index].map(({ chains, distances }, then) => {
      if (!chains) return html("td");
      const often = `${counted(chains, "chain")}, ${percent(chains, all)}`;
      const attributes = {
        style: `--share: ${10 + 60 * Math.sqrt(chains / all)}%`,
        title: `${first}, then ${names[then]}: ${often}`,
        "data-value": chains,
      };
      const mean = distances / chains;
      return html("td", attributes, mean.toFixed(mean < 9.95 ? 1 : 0));
    });
    const name = isByFunction ? functionLink(model, first) : first;
    return html(
      "tr",
      {},
      html("th", {}, html("span", { class: "quiet" }, `${index + 1} `), name),
      cells,
    );
  });
  const numbers = names.map((name, index) =>
    html("th", { title: name, class: "quiet" }, `${index + 1}`),
  );
  return html(
    "table",
    { id: "pairs" },
    html("thead", {}, html("tr", {}, html("th"), numbers)),
    html("tbody", {}, rows),
  );
}

/** @param {ChainShapes} shapes */
function drawCurve({ curve }) {
  const { width, height, left, top } = CURVE;
  const x = (/** @type {number} */ share) => left + (width * share) / 100;
  const y = (/** @type {number} */ share) => top + height - (height * share) / 100;
  const grid = [0, 25, 50, 75, 100].flatMap((share) => [
    svg("path", { class: "rule", d: `M${left} ${y(share)}h${width}M${x(share)} ${top}v${height}` }),
    svg("text", { x: left - 6, y: y(share) + 4, "text-anchor": "end" }, `${share}%`),
    svg("text", { x: x(share), y: y(0) + 16, "text-anchor": "middle" }, `${share}%`),
  ]);
  const points = curve.map((share, point) => `${x(point)},${y(100 * share)}`).join(" ");
  const size = { width: x(100) + 24, height: y(0) + 22 };
  return svg(
    "svg",
    { id: "curve", role: "img", "aria-label": "Concentration curve", ...size },
    grid,
    svg("polyline", { points }),
  );
}

/**
 * A run of one name is one step.
 * @param {ViewModel} model
 * @param {string[]} names
 * @param {boolean} isByFunction
 */
function drawSteps(model, names, isByFunction) {
  const steps = [];
  let at = 0;
  for (let run; at < names.length && steps.length < STEPS_SHOWN; at += run) {
    for (run = 1; names[at + run] === names[at]; ) run++;
    const name = isByFunction ? functionLink(model, names[at]) : names[at];
    steps.push(html("span", {}, name, run > 1 && ` ×${run}`));
  }
  const rest = at < names.length && html("span", {}, `${grouped(names.length - at)} more`);
  return html("div", { class: "chain" }, steps, rest);
}

/**
 * @param {ViewModel} model
 * @param {Chains} chains
 * @param {boolean} isByFunction
 */
function drawFrequent(model, { frequent, chains, total }, isByFunction) {
  return table(model, "frequent", frequent, isByFunction ? 4 : 10, [
    countColumn("Chains", chains, ({ count }) => count),
    countColumn(costName(model), total.cycles, ({ cycles }) => cycles),
    {
      name: "Chain, oldest entry first",
      kind: "prose",
      value: ({ names }) => names.join(),
      show: ({ names }) => drawSteps(model, names, isByFunction),
    },
  ]);
}

/**
 * @param {ViewModel} model
 * @param {Branches} branches
 */
function drawBranches(model, branches) {
  const by = oneOf(model.state.edges, /** @type {const} */ (["function", "address"]));
  const isByAddress = by === "address";
  const { main, names } = model;
  const { edges, total, isEstimate } = edgesOf(main, branches, names, isByAddress);
  /** @type {(name: string, end: "from" | "to") => TableColumn<(typeof edges)[0]>} */
  const endColumn = (name, end) => {
    const { [end]: endpoint, fromHigh, fromLow, toHigh, toLow } = branches.edges;
    const [high, low] = end === "from" ? [fromHigh, fromLow] : [toHigh, toLow];
    const functionOf = (/** @type {number} */ edge) => branches.endpoints[endpoint[edge]].fn;
    const addressOf = (/** @type {number} */ edge) => address(high[edge], low[edge]);
    return {
      name,
      kind: "name",
      value: ({ edge }) => (isByAddress ? addressOf(edge) : names[functionOf(edge)]),
      show: ({ edge }) => [
        isByAddress && html("code", {}, `${addressOf(edge)} `),
        functionLink(model, functionOf(edge)),
      ],
    };
  };
  const hasPredictions = edges.some(({ judged }) => judged);
  const isTimed = edges.some(({ cycles }) => cycles);
  return section(
    "Branches",
    `${counted(edges.length, "edge")}, taken ${grouped(Math.round(total))} times in all`,
    isEstimate &&
      warning("This file has no branch times, so within a time range these are estimates."),
    isByAddress &&
      branches.edges.hasAddresses.includes(0) &&
      warning("To keep this file small, the rarest branches are listed only by function."),
    toolbar(
      choice(model, "By", "edges", by, [
        ["function", "Function"],
        ["address", "Address"],
      ]),
    ),
    table(model, "branches", edges, 15, [
      endColumn("From", "from"),
      endColumn("To", "to"),
      { name: "Kind", kind: "text", value: ({ kind }) => kind || null },
      { name: "Count", value: ({ entries }) => Math.round(entries) },
      shareColumn(total, "Share", ({ entries }) => entries),
      hasPredictions && {
        name: "Mispredicted",
        value: (row) => (row.judged ? row.mispredicted : null),
      },
      hasPredictions && missRateColumn("Rate"),
      isTimed && { name: "Cycles", value: ({ cycles }) => cycles || null },
    ]),
  );
}

/**
 * In a large job, a new selection's curve and frequent chains are computed after the rest is shown.
 * @param {ViewModel} model
 * @param {Chains | ReturnType<typeof findChains>} chains
 * @param {(shapes: ChainShapes) => Node} draw
 */
function withShapes({ event }, chains, draw) {
  if ("curve" in chains) return draw(chains);
  const drawNow = () => {
    const shapes = knownShapes.get(chains) ?? chains.findShapes();
    knownShapes.set(chains, shapes);
    return draw(shapes);
  };
  if (!event.chains || knownShapes.has(chains)) return drawNow();
  const placeholder = remark("Counting…");
  const replace = () => placeholder.isConnected && placeholder.replaceWith(drawNow());
  requestAnimationFrame(() => setTimeout(replace, PAUSE_AFTER_PAINTING));
  return placeholder;
}

/** @param {ViewModel} model */
function drawChains(model) {
  const { job, main, event, state, isNarrowed, width } = model;
  const by = oneOf(state.by, /** @type {const} */ (["category", "function"]));
  const isByFunction = by === "function";
  const chains =
    (!isNarrowed && event.chains?.[by]) || chainsOf(main, isByFunction ? model.names : null);
  if (!chains.chains) return emptyNotice(model, "No chain matches this selection.");

  const stride = event.hasBranchStacks && isNarrowed ? (job.branches?.stride ?? 1) : 1;
  const source = event.hasBranchStacks ? "branch stacks" : "call stacks";
  const charts = [
    section(
      "What follows what",
      "Stronger: more chains have the row before the column. Number: mean distance, in entries.",
      drawPairs(model, chains, isByFunction),
    ),
    chains.total.cycles > 0 &&
      section(
        "Share of the hottest chains",
        event.hasBranchStacks
          ? "Cumulative share of cycles (up) by share of chains (across)"
          : `Cumulative share of cost (up) by share of distinct ${by} chains (across)`,
        withShapes(model, chains, drawCurve),
      ),
  ];
  return [
    isNarrowed &&
      job.tree.isPruned &&
      !event.hasBranchStacks &&
      warning("These chains lack the pruned callers. Clear the selection to include them."),
    stride > 1 &&
      warning(
        `To stay small, this file has one branch stack in ${grouped(stride)}, so the chains of ` +
          "a selection are estimates. With nothing selected, they are exact.",
      ),
    toolbar(
      choice(model, "By", "by", by, [
        ["category", "Category"],
        ["function", "Function"],
      ]),
      remark(
        `${counted(chains.chains, "chain")} from ${source} of ${event.name}` +
          (chains.emptyStacks ? `; ${counted(chains.emptyStacks, "sample")} had none` : ""),
      ),
    ),
    job.guessesCategories && remark(CONSTANTS.guessesNote),
    section("Application code and all other code", "", drawSides(model, chains)),
    section("Shares", "", drawShares(model, chains, isByFunction)),
    ...(width > 1000 ? [sideBySide(...charts)] : charts),
    section(
      "The most frequent chains",
      `up to ${CONSTANTS.chainsKept} of them`,
      withShapes(model, chains, (shapes) =>
        drawFrequent(model, { ...chains, ...shapes }, isByFunction),
      ),
    ),
  ];
}

/** @type {import("../main.js").View} */
export const chainsView = {
  key: "chains",
  title: "Chains and branches",
  whenEmpty: ({ main }) => (branchesOf(main) ? "drawn alone" : "left out"),
  draw: (model) => {
    const branches = branchesOf(model.main);
    return [...drawChains(model), branches && drawBranches(model, branches)];
  },
};
