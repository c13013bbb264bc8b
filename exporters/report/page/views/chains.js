// The charts and tables of `chains` and `branches`.
import { branchesOf, findEdges } from "../branches.js";
import { findChains } from "../chains.js";
import { html, svg } from "../dom.js";
import { counted, grouped, percent } from "../format.js";
import { rememberingLast } from "../memory.js";
import { oneOf } from "../state.js";
import { shareColumn, table } from "../table.js";
import { caveat, choice, functionLink, remark, section, sideBySide, toolbar } from "../widgets.js";

/** @import { ChainShapes, ChainSums, Chains } from "../facts.js" */
/** @import { Branches } from "../model.js" */
/** @import { Scene } from "../scene.js" */
/** @import { TableColumn } from "../table.js" */

const CURVE = { width: 400, height: 250, left: 44, top: 10 };
const STEPS_SHOWN = 500;
const PAUSE_AFTER_PAINTING = 20; // milliseconds

const chainsOf = rememberingLast(findChains);
const edgesOf = rememberingLast(findEdges);

/** @type {WeakMap<ChainSums, ChainShapes>} */
const knownShapes = new WeakMap();

/** @param {Scene} scene */
function costName({ event }) {
  return event.hasBranchStacks ? "Cycles" : "Weight";
}

/**
 * @param {Scene} scene
 * @param {ChainSums} chains
 */
function drawSides(scene, { application, total }) {
  /** @type {(name: string, own: number, whole: number) => HTMLElement[]} */
  const bar = (name, own, whole) => {
    const labels = [
      html("span", {}, `application ${percent(own, whole)}`),
      html("span", {}, `everything else ${percent(whole - own, whole)}`),
    ];
    const style = `--share: ${(100 * own) / whole}%`;
    const sides = html("dd", { class: "sides", style, "data-value": own }, labels);
    return whole ? [html("dt", {}, name), sides] : [];
  };
  return html(
    "dl",
    { id: "sides", class: "facts" },
    bar(costName(scene), application.cycles, total.cycles),
    bar("Entries", application.entries, total.entries),
  );
}

/**
 * A share, with its count to sort by. There is no column for a share of nothing.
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
 * @param {Scene} scene
 * @param {ChainSums} chains
 * @param {boolean} isByFunction
 */
function drawShares(scene, { groups, total, chains }, isByFunction) {
  return table(scene, "shares", groups, 12, [
    isByFunction && {
      name: "Function",
      kind: "name",
      value: ({ name }) => name,
      show: ({ name }) => functionLink(scene, name),
    },
    { name: "Category", kind: isByFunction ? "text" : "name", value: ({ category }) => category },
    countColumn(costName(scene), total.cycles, ({ cycles }) => cycles),
    countColumn("Entries", total.entries, ({ entries }) => entries),
    countColumn("In chains", chains, ({ containing }) => containing),
    countColumn("Ends chains", chains, ({ ending }) => ending),
    countColumn("Of mispredicts", total.mispredicted, ({ mispredicted }) => mispredicted),
    total.judged > 0 && missRateColumn("Mispredicted"),
  ]);
}

/**
 * @param {Scene} scene
 * @param {ChainSums} chains
 * @param {boolean} isByFunction
 */
function drawPairs(scene, { groups, pairs, chains: all }, isByFunction) {
  const names = pairs.map((_, place) => groups[place].name);
  const rows = names.map((first, place) => {
    const cells = pairs[place].map(({ chains, distances }, then) => {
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
    const name = isByFunction ? functionLink(scene, first) : first;
    return html(
      "tr",
      {},
      html("th", {}, html("span", { class: "quiet" }, `${place + 1} `), name),
      cells,
    );
  });
  const numbers = names.map((name, place) =>
    html("th", { title: name, class: "quiet" }, `${place + 1}`),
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
 * @param {Scene} scene
 * @param {string[]} names
 * @param {boolean} isByFunction
 */
function drawSteps(scene, names, isByFunction) {
  const steps = [];
  let at = 0;
  for (let run; at < names.length && steps.length < STEPS_SHOWN; at += run) {
    for (run = 1; names[at + run] === names[at];) run++;
    const name = isByFunction ? functionLink(scene, names[at]) : names[at];
    steps.push(html("span", {}, name, run > 1 && ` ×${run}`));
  }
  const rest = at < names.length && html("span", {}, `${grouped(names.length - at)} more`);
  return html("div", { class: "chain" }, steps, rest);
}

/**
 * @param {Scene} scene
 * @param {Chains} chains
 * @param {boolean} isByFunction
 */
function drawFrequent(scene, { frequent, chains, total }, isByFunction) {
  return table(scene, "frequent", frequent, isByFunction ? 4 : 10, [
    countColumn("Chains", chains, ({ count }) => count),
    countColumn(costName(scene), total.cycles, ({ cycles }) => cycles),
    {
      name: "Chain, oldest entry first",
      kind: "prose",
      value: ({ names }) => names.join(),
      show: ({ names }) => drawSteps(scene, names, isByFunction),
    },
  ]);
}

/**
 * @param {Scene} scene
 * @param {Branches} branches
 */
function drawBranches(scene, branches) {
  const by = oneOf(scene.state.edges, /** @type {const} */ (["function", "address"]));
  const isByAddress = by === "address";
  const { main, names } = scene;
  const { edges, count, total, isEstimate } = edgesOf(main, branches, names, isByAddress);
  /** @type {(name: string, end: "from" | "to") => TableColumn<(typeof edges)[0]>} */
  const endColumn = (name, end) => ({
    name,
    kind: "name",
    value: (edge) => (isByAddress ? edge[end].at : names[edge[end].fn]),
    show: (edge) => [
      isByAddress && html("code", {}, `${edge[end].at} `),
      functionLink(scene, edge[end].fn),
    ],
  });
  const isJudged = edges.some(({ judged }) => judged);
  const isTimed = edges.some(({ cycles }) => cycles);
  const listed = edges.length < count ? `the ${edges.length} most taken edges` : "the edges";
  return section(
    "Branches",
    `${listed} of ${grouped(Math.round(total))} branches in all`,
    isEstimate &&
      caveat("This file lacks the time of each branch, so within a window these are estimates."),
    isByAddress &&
      branches.ways.hasAddresses.includes(0) &&
      caveat("To keep this file small, the job's rarest edges are listed only by function."),
    toolbar(
      choice(scene, "By", "edges", by, [
        ["function", "Function"],
        ["address", "Address"],
      ]),
    ),
    table(scene, "branches", edges, 15, [
      endColumn("From", "from"),
      endColumn("To", "to"),
      { name: "Kind", kind: "text", value: ({ kind }) => kind || null },
      { name: "Count", value: ({ entries }) => Math.round(entries) },
      shareColumn(total, "Share", ({ entries }) => entries),
      isJudged && { name: "Mispredicted", value: (row) => (row.judged ? row.mispredicted : null) },
      isJudged && missRateColumn("Rate"),
      isTimed && { name: "Cycles", value: ({ cycles }) => cycles || null },
    ]),
  );
}

/**
 * In a large job the shapes of a new selection are found once the rest is on the screen.
 * @param {Scene} scene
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
  const standIn = remark("Counting…");
  const replace = () => standIn.isConnected && standIn.replaceWith(drawNow());
  requestAnimationFrame(() => setTimeout(replace, PAUSE_AFTER_PAINTING));
  return standIn;
}

/** @param {Scene} scene */
function drawChains(scene) {
  const { job, main, event, state, isNarrowed, width } = scene;
  const by = oneOf(state.by, /** @type {const} */ (["category", "function"]));
  const isByFunction = by === "function";
  const chains =
    (!isNarrowed && event.chains?.[by]) || chainsOf(main, isByFunction ? scene.names : null);
  if (!chains.chains) return [caveat("No chain matches this selection.")];

  const stride = event.hasBranchStacks && isNarrowed ? (job.branches?.stride ?? 1) : 1;
  const source = event.hasBranchStacks ? "branch stacks" : "call stacks";
  const charts = [
    section(
      "What follows what",
      "Stronger: more chains have the row before the column. Number: the mean least distance.",
      drawPairs(scene, chains, isByFunction),
    ),
    chains.total.cycles > 0 &&
      section(
        "How much the heaviest chains take",
        `Share of ${costName(scene).toLowerCase()}, against that of chains`,
        withShapes(scene, chains, drawCurve),
      ),
  ];
  return [
    isNarrowed &&
      job.tree.isPruned &&
      !event.hasBranchStacks &&
      caveat("The chains of a selection lack the pruned callers. The whole job's have them."),
    stride > 1 &&
      caveat(
        `To keep this file small it has one branch stack in ${grouped(stride)}, so the chains of ` +
          "a selection are estimates. Those of the whole job are exact.",
      ),
    toolbar(
      choice(scene, "By", "by", by, [
        ["category", "Category"],
        ["function", "Function"],
      ]),
      remark(
        `${counted(chains.chains, "chain")} from ${source} of ${event.name}` +
          (chains.emptyStacks ? `; ${counted(chains.emptyStacks, "sample")} had none` : ""),
      ),
    ),
    section("The application against everything else", "", drawSides(scene, chains)),
    section(
      "Shares",
      isByFunction ? "of the heaviest functions" : "",
      drawShares(scene, chains, isByFunction),
    ),
    ...(width > 1000 ? [sideBySide(...charts)] : charts),
    section(
      "The most frequent chains",
      "",
      withShapes(scene, chains, (shapes) =>
        drawFrequent(scene, { ...chains, ...shapes }, isByFunction),
      ),
    ),
  ];
}

/** @type {import("../main.js").View} */
export const chainsView = {
  key: "chains",
  title: "Chains and branches",
  needsNoStacks: ({ main }) => branchesOf(main) !== null,
  draw: (scene) => {
    const branches = branchesOf(scene.main);
    return [...drawChains(scene), branches && drawBranches(scene, branches)];
  },
};
