// The charts and tables of `chains` and `branches`, from the numbers that those commands give.
import { html, svg } from "../dom.js";
import { counted, grouped, percent } from "../format.js";
import { oneOf } from "../state.js";
import { shareColumn, table } from "../table.js";
import { caveat, choice, functionLink, remark, section, sideBySide, toolbar } from "../widgets.js";

/** @import { Branches, Chains, Edge, Figures } from "../facts.js" */
/** @import { Scene } from "../scene.js" */
/** @import { TableColumn } from "../table.js" */

const GROUPS_PAIRED = 12; // as in events.c
const CURVE = { width: 400, height: 250, left: 44, top: 10 };

/** @param {Chains} chains */
function costName({ source }) {
  return source === "branch_stacks" ? "Cycles" : "Weight";
}

/** @param {Chains} chains */
function drawSides(chains) {
  const [application, rest] = chains.sides;
  const bars = Object.entries({ cycles: costName(chains), entries: "Entries" }).flatMap(
    ([key, name]) => {
      const [own, others] = [application[`${key}_percent`], rest[`${key}_percent`]];
      if (own === null || others === null) return [];
      const labels = [
        `application ${percent(own, 100)}`,
        `everything else ${percent(others, 100)}`,
      ];
      const bar = html(
        "dd",
        { class: "sides", style: `--share: ${own}%` },
        labels.map((text) => html("span", {}, text)),
      );
      return [html("dt", {}, name), bar];
    },
  );
  return html("dl", { class: "facts" }, bars);
}

/**
 * A share, with its count to sort by. There is no column if no row has one.
 * @template {Figures} Row
 * @param {Row[]} rows
 * @param {string} name
 * @param {string} count its key
 * @param {string} share likewise
 * @returns {TableColumn<Row> | false}
 */
function figureColumn(rows, name, count, share = `${count}_percent`) {
  return (
    rows.some((row) => row[share] !== null) && {
      name,
      value: (row) => row[count],
      show: (row) => percent(row[share] ?? 0, 100),
      hasBars: true,
    }
  );
}

/**
 * @param {Scene} scene
 * @param {Chains} chains
 */
function drawShares(scene, chains) {
  const { shares } = chains;
  const isByFunction = shares.some((share) => share.function !== undefined);
  return table(scene, "shares", shares, 12, [
    isByFunction && {
      name: "Function",
      kind: "name",
      value: (share) => share.function ?? "",
      show: (share) => functionLink(scene, share.function ?? ""),
    },
    { name: "Category", kind: isByFunction ? "text" : "name", value: ({ category }) => category },
    figureColumn(shares, costName(chains), "cycles"),
    figureColumn(shares, "Entries", "entries"),
    figureColumn(shares, "In chains", "containing"),
    figureColumn(shares, "Ends chains", "newest"),
    figureColumn(shares, "Of mispredicts", "mispredicted"),
    figureColumn(shares, "Mispredicted", "mispredict_percent", "mispredict_percent"),
  ]);
}

/**
 * @param {Scene} scene
 * @param {Chains} chains
 */
function drawPairs(scene, { shares, pairs }) {
  const groups = shares.slice(0, GROUPS_PAIRED);
  const names = groups.map((share) => share.function ?? share.category);
  const rows = names.map((first, place) => {
    const cells = names.map((then) => {
      const pair = pairs.find((other) => other.first === first && other.then === then);
      if (!pair) return html("td");
      const attributes = {
        style: `--share: ${10 + 60 * Math.sqrt(pair.chains_percent / 100)}%`,
        title: `${first}, then ${then}: ${counted(pair.chains, "chain")}, ${pair.chains_percent}%`,
        "data-value": pair.chains,
      };
      return html("td", attributes, pair.mean_distance.toFixed(pair.mean_distance < 9.95 ? 1 : 0));
    });
    const name = groups[place].function === undefined ? first : functionLink(scene, first);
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

/** @param {Chains} chains */
function drawCurve({ curve }) {
  const { width, height, left, top } = CURVE;
  const x = (/** @type {number} */ share) => left + (width * share) / 100;
  const y = (/** @type {number} */ share) => top + height - (height * share) / 100;
  const grid = [0, 25, 50, 75, 100].flatMap((share) => [
    svg("path", { class: "rule", d: `M${left} ${y(share)}h${width}M${x(share)} ${top}v${height}` }),
    svg("text", { x: left - 6, y: y(share) + 4, "text-anchor": "end" }, `${share}%`),
    svg("text", { x: x(share), y: y(0) + 16, "text-anchor": "middle" }, `${share}%`),
  ]);
  const points = curve
    .map((point) => `${x(point.chains_percent)},${y(point.cycles_percent)}`)
    .join(" ");
  const size = { width: x(100) + 24, height: y(0) + 22 };
  return svg(
    "svg",
    { id: "curve", role: "img", "aria-label": "Concentration curve", ...size },
    grid,
    svg("polyline", { points }),
  );
}

/**
 * @param {Scene} scene
 * @param {Chains} chains
 * @param {boolean} isByFunction
 */
function drawFrequent(scene, chains, isByFunction) {
  const { frequent } = chains;
  /** @param {string} step a name, and perhaps how often it repeats */
  const stepOf = (step) => {
    const [, name, times] = /^(.*?)( ×\d+)?$/s.exec(step) ?? [];
    return html("span", {}, isByFunction ? functionLink(scene, name) : name, times);
  };
  return table(scene, "frequent", frequent, isByFunction ? 4 : 10, [
    figureColumn(frequent, "Chains", "count", "chains_percent"),
    figureColumn(frequent, costName(chains), "cycles"),
    {
      name: "Chain, oldest entry first",
      kind: "prose",
      value: ({ chain }) => chain,
      show: ({ chain }) => html("div", { class: "chain" }, chain.split(" > ", 500).map(stepOf)),
    },
  ]);
}

/**
 * @param {Scene} scene
 * @param {{function: Branches, address: Branches}} lists
 */
function drawBranches(scene, lists) {
  const by = oneOf(scene.state.edges, /** @type {const} */ (["function", "address"]));
  const { rows, total } = lists[by];
  /** @type {(name: string, end: "from" | "to") => TableColumn<Edge>} */
  const endColumn = (name, end) => ({
    name,
    kind: "name",
    value: (edge) => edge[end],
    show: (edge) => [
      by === "address" && html("code", {}, `${edge[end]} `),
      functionLink(scene, edge[`${end}_function`] ?? edge[end]),
    ],
  });
  const isJudged = rows.some(({ mispredicted }) => mispredicted !== null);
  return section(
    "Branches",
    `the ${grouped(rows.length)} most taken edges, of ${grouped(total)} branches in all`,
    toolbar(
      choice(scene, "By", "edges", by, [
        ["function", "Function"],
        ["address", "Address"],
      ]),
    ),
    table(scene, "branches", rows, 15, [
      endColumn("From", "from"),
      endColumn("To", "to"),
      { name: "Kind", kind: "text", value: ({ kind }) => kind },
      { name: "Count", value: ({ count }) => count },
      shareColumn(total, "Share", ({ count }) => count),
      isJudged && { name: "Mispredicted", value: ({ mispredicted }) => mispredicted },
      isJudged && {
        name: "Rate",
        value: (edge) => edge.mispredict_percent,
        show: (edge) => percent(edge.mispredict_percent ?? 0, 100),
      },
      rows.some(({ cycles }) => cycles) && { name: "Cycles", value: ({ cycles }) => cycles },
    ]),
  );
}

/** @param {Scene} scene */
function drawChains(scene) {
  const { event, state, window, matches, width } = scene;
  const by = oneOf(state.by, /** @type {const} */ (["category", "function"]));
  const chains = event.chains[by];
  const source = chains.source.replace("_", " ");
  const isNarrowed = window || matches || state.processes || state.threads || state.cpus;
  const charts = [
    section(
      "What follows what",
      "Stronger: more chains have the row before the column. Number: the mean least distance.",
      drawPairs(scene, chains),
    ),
    chains.curve.length > 0 &&
      section(
        "How much the heaviest chains take",
        `Share of ${costName(chains).toLowerCase()}, against that of chains`,
        drawCurve(chains),
      ),
  ];
  return [
    isNarrowed &&
      caveat(
        "Chains and branches are of the whole job and event. To narrow them, " +
          "make the report with --tids, --time, --focus or the like.",
      ),
    toolbar(
      choice(scene, "By", "by", by, [
        ["category", "Category"],
        ["function", "Function"],
      ]),
      remark(
        `${counted(chains.chains, "chain")} from ${source} of ${event.name}` +
          (chains.samples_without_chain
            ? `; ${counted(chains.samples_without_chain, "sample")} had none`
            : ""),
      ),
    ),
    section("The application against everything else", "", drawSides(chains)),
    section(
      "Shares",
      by === "function" ? "of the heaviest functions" : "",
      drawShares(scene, chains),
    ),
    ...(width > 1000 ? [sideBySide(...charts)] : charts),
    section("The most frequent chains", "", drawFrequent(scene, chains, by === "function")),
    event.branches && drawBranches(scene, event.branches),
  ];
}

/** @type {import("../main.js").View} */
export const chainsView = {
  key: "chains",
  title: "Chains and branches",
  hasData: ({ event }) => event.chains.category.chains > 0,
  draw: drawChains,
};
