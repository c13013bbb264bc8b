// How the cost falls on threads, processes, CPUs or jobs, and how it differs from the reference's.
import { changeOf } from "../comparison.js";
import { html } from "../dom.js";
import { amount, percent, signed } from "../format.js";
import { COST_KINDS, COST_TITLES } from "../measure.js";
import { PART_TITLES, divide, kindsOfPart, toJob } from "../parts.js";
import { oneOf, urlAfter } from "../state.js";
import { amountColumn, changeColumn, functionColumn, ratioColumn, table } from "../table.js";
import {
  choice,
  functionLink,
  link,
  normalizeChoice,
  section,
  sideBySide,
  swatch,
  toolbar,
} from "../widgets.js";

/** @import { CostKind, Measure } from "../measure.js" */
/** @import { PartKind } from "../parts.js" */
/** @import { Scene } from "../scene.js" */
/** @import { Change } from "../state.js" */

const FUNCTIONS_IN_A_BAR = 10;
const FUNCTIONS_SPREAD = 30;

/**
 * The parts that have any weight, and a way to find functions' costs in them.
 * @typedef {object} Lineup
 * @property {{name: string, whole: number, per: number, choose: Change}[]} parts
 * @property {(kind: CostKind) => number[]} ranked
 * @property {(functions: number[], kind: CostKind) => number[][]} costs by function, then by part
 */

/**
 * @param {Scene} scene
 * @param {PartKind} kind
 * @returns {Lineup}
 */
function lineUpParts({ job, main, divisor }, kind) {
  const division = divide(job, kind);
  const [wholes, pers] = [main.byPart(division), divisor?.byPart(division)];
  const busy = [...wholes.keys()].filter((part) => wholes[part]);
  return {
    parts: busy.map((part) => {
      const { name, key } = division.parts[part];
      return { name, whole: wholes[part], per: pers?.[part] ?? 0, choose: { [kind]: key } };
    }),
    ranked: (kind) => main.ranked(kind),
    costs: (functions, kind) =>
      main.costsByPart(division, functions, kind).map((costs) => busy.map((part) => costs[part])),
  };
}

/**
 * @param {Scene} scene
 * @returns {Lineup}
 */
function lineUpJobs(scene) {
  const all = scene.report.jobs.map((job) => scene.counterpart(job));
  const measures = all.filter((measure) => !!measure).filter(({ value }) => value.whole);
  return {
    parts: measures.map(({ job, value }) => ({
      name: job.name,
      whole: value.whole,
      per: (scene.per && scene.counterpart(job, scene.per)?.value.whole) ?? 0,
      choose: toJob(job),
    })),
    ranked(kind) {
      const sums = new Float64Array(scene.names.length);
      for (const measure of measures)
        measure.costs()[kind].forEach((cost, fn) => (sums[fn] += cost));
      return [...sums.keys()].filter((fn) => sums[fn]).sort((a, b) => sums[b] - sums[a]);
    },
    costs: (functions, kind) =>
      functions.map((fn) => measures.map((measure) => measure.costs()[kind][fn])),
  };
}

/**
 * @param {Scene} scene
 * @param {Lineup} lineup
 */
function stackedBars(scene, { parts, ranked, costs }) {
  const { event, names, colors, state, per } = scene;
  const functions = ranked("self").slice(0, FUNCTIONS_IN_A_BAR);
  const selves = costs(functions, "self");
  const most = parts.reduce((most, { whole }) => Math.max(most, whole), 0);
  const rows = parts.map((part, place) => ({ ...part, place })).sort((a, b) => b.whole - a.whole);
  /** @param {(typeof rows)[number]} part */
  const barOf = ({ whole, place }) => {
    const pieces = functions.map((fn, rank) => {
      const value = selves[rank][place];
      const attributes = {
        href: urlAfter(state, { fn: names[fn] }),
        tabindex: -1, // the legend has the same links
        title: `${names[fn]}: ${amount(event, value)}, ${percent(value, whole)}`,
        style: `width: ${(100 * value) / whole}%; background: ${colors[fn]}`,
        "data-value": value,
      };
      return value > 0 && html("a", attributes);
    });
    return html("div", { class: "stack", style: `width: ${(100 * whole) / most}%` }, pieces);
  };
  const legend = functions.map((fn) => functionLink(scene, fn));
  return [
    html("div", { class: "legend" }, legend, html("span", {}, swatch("var(--rule)"), "the rest")),
    table(scene, "bars", rows, 16, [
      {
        name: "Name",
        kind: "text",
        value: ({ name }) => name,
        show: ({ name, choose }) => link(scene, choose, name),
      },
      amountColumn(scene, event.name, ({ whole }) => whole),
      per &&
        ratioColumn(
          "Ratio",
          (part) => part.whole,
          (part) => part.per,
        ),
      { name: "By function", kind: "name", value: ({ whole }) => whole, show: barOf },
    ]),
  ];
}

/**
 * Each part counts, as 0 if it never ran the function. Of those that tie, the first is named.
 * @param {Scene} scene
 * @param {Lineup} lineup
 * @param {CostKind} kind
 */
function spreadTable(scene, { parts, ranked, costs }, kind) {
  const functions = ranked(kind).slice(0, FUNCTIONS_SPREAD);
  const rows = costs(functions, kind).map((values, rank) => {
    const least = values.reduce((a, b) => Math.min(a, b));
    const greatest = values.reduce((a, b) => Math.max(a, b));
    const mean = values.reduce((a, b) => a + b) / values.length;
    const [leastIn, greatestIn] = [least, greatest].map(
      (value) => parts[values.indexOf(value)].name,
    );
    return { fn: functions[rank], least, mean, greatest, leastIn, greatestIn };
  });
  const most = Math.max(...rows.map(({ greatest }) => greatest));
  /** @param {(typeof rows)[number]} row */
  const rangeOf = ({ fn, least, mean, greatest }) => {
    const [from, middle, to] = [least, mean, greatest].map((value) => (100 * value) / most);
    const span = html("i", {
      style: `left: ${from}%; width: ${to - from}%; background: ${scene.colors[fn]}`,
    });
    return html("div", { class: "range" }, span, html("b", { style: `left: ${middle}%` }));
  };
  return table(scene, "spread", rows, 10, [
    functionColumn(scene, "Function", ({ fn }) => fn),
    scene.width > 1000 && {
      name: "Range",
      kind: "text",
      value: (row) => row.least - row.greatest,
      show: rangeOf,
    },
    amountColumn(scene, "Least", ({ least }) => least),
    { name: "Least in", kind: "text", value: ({ leastIn }) => leastIn },
    amountColumn(scene, "Mean", ({ mean }) => mean),
    amountColumn(scene, "Greatest", ({ greatest }) => greatest),
    { name: "Greatest in", kind: "text", value: ({ greatestIn }) => greatestIn },
  ]);
}

/**
 * @param {Scene} scene
 * @param {Measure} base
 * @param {CostKind} kind
 */
function risesAndFalls(scene, base, kind) {
  const { main, baseScale, names, width } = scene;
  const whole = base.value.whole * baseScale;
  const changes = names.map((_, fn) => changeOf(main, base, baseScale, fn, kind));
  changes.sort((a, b) => Math.abs(b.amount) - Math.abs(a.amount));
  /** @type {(id: string, sign: number) => Node} */
  const list = (id, sign) =>
    table(
      scene,
      id,
      changes.filter((change) => Math.sign(change.amount) === sign),
      8,
      [
        functionColumn(scene, "Function", ({ fn }) => fn),
        amountColumn(scene, "Before", ({ before }) => before),
        amountColumn(scene, "After", ({ after }) => after),
        changeColumn(scene, "Change", (change) => change),
        {
          name: "Of the whole",
          value: (change) => (whole ? (100 * change.amount) / whole : null),
          show: (change) => signed(change.amount, (size) => percent(size, whole)),
        },
      ],
    );
  const lists = [
    section("Largest rises", `in ${kind} cost against ${base.job.name}`, list("rises", 1)),
    section("Largest falls", "~ marks a change that is within noise", list("falls", -1)),
  ];
  return width > 1000 ? [sideBySide(...lists)] : lists;
}

/** @param {Scene} scene */
function drawThreads(scene) {
  const { state, job, report, base } = scene;
  /** @type {(PartKind | "jobs")[]} */
  const kinds = kindsOfPart(job);
  if (report.jobs.length > 1) kinds.unshift("jobs");
  const across = oneOf(state.across, kinds);
  const cost = oneOf(state.cost, COST_KINDS);
  const lineup = across === "jobs" ? lineUpJobs(scene) : lineUpParts(scene, across);
  const titles = { ...PART_TITLES, jobs: "Jobs" };
  return [
    toolbar(
      choice(
        scene,
        "Across",
        "across",
        across,
        kinds.map((kind) => [kind, titles[kind]]),
      ),
      choice(scene, "Cost", "cost", cost, Object.entries(COST_TITLES)),
      base && normalizeChoice(scene),
    ),
    section(titles[across], "with the self cost of the top functions", stackedBars(scene, lineup)),
    ...(base ? risesAndFalls(scene, base, cost) : []),
    lineup.parts.length > 1 &&
      section(
        "Balance",
        `the ${cost} cost of the top functions in each`,
        spreadTable(scene, lineup, cost),
      ),
  ];
}

/** @type {import("../main.js").View} */
export const threadsView = {
  key: "threads",
  title: "Threads and jobs",
  hasData: ({ job, report }) => report.jobs.length > 1 || kindsOfPart(job).length > 0,
  draw: drawThreads,
};
