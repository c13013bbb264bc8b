// How the cost falls on threads, processes, CPUs or jobs, and how it differs from the reference's.
import { changeOf } from "../comparison.js";
import { html } from "../dom.js";
import { amount, percent, signed } from "../format.js";
import { COST_KINDS, COST_TITLES } from "../measure.js";
import { GROUP_TITLES, groupContexts, varyingKinds, toJob } from "../context_groups.js";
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
/** @import { GroupKind } from "../context_groups.js" */
/** @import { ViewModel } from "../view_model.js" */
/** @import { Change } from "../state.js" */

const FUNCTIONS_IN_A_BAR = 10;
const FUNCTIONS_IN_IMBALANCE = 30;

/**
 * The groups or jobs that have any weight, and the costs of functions in each.
 * @typedef {object} Breakdown
 * @property {{name: string, whole: number, per: number, choose: Change}[]} groups
 * @property {(kind: CostKind) => number[]} ranked
 * @property {(functions: number[], kind: CostKind) => number[][]} costs by function, then by group
 */

/**
 * @param {ViewModel} model
 * @param {GroupKind} kind
 * @returns {Breakdown}
 */
function breakDownByGroup({ job, main, divisor }, kind) {
  const grouping = groupContexts(job, kind);
  const [wholes, pers] = [main.byGroup(grouping), divisor?.byGroup(grouping)];
  const busy = [...wholes.keys()].filter((group) => wholes[group]);
  return {
    groups: busy.map((group) => {
      const { name, key } = grouping.groups[group];
      return { name, whole: wholes[group], per: pers?.[group] ?? 0, choose: { [kind]: key } };
    }),
    ranked: (kind) => main.ranked(kind),
    costs: (functions, kind) =>
      main
        .costsByGroup(grouping, functions, kind)
        .map((costs) => busy.map((group) => costs[group])),
  };
}

/**
 * @param {ViewModel} model
 * @returns {Breakdown}
 */
function breakDownByJob(model) {
  const all = model.report.jobs.map((job) => model.counterpart(job));
  const measures = all.filter((measure) => !!measure).filter(({ value }) => value.whole);
  return {
    groups: measures.map(({ job, value }) => ({
      name: job.name,
      whole: value.whole,
      per: (model.per && model.counterpart(job, model.per)?.value.whole) ?? 0,
      choose: toJob(job),
    })),
    ranked(kind) {
      const sums = new Float64Array(model.names.length);
      for (const measure of measures)
        measure.costs()[kind].forEach((cost, fn) => (sums[fn] += cost));
      return [...sums.keys()].filter((fn) => sums[fn]).sort((a, b) => sums[b] - sums[a]);
    },
    costs: (functions, kind) =>
      functions.map((fn) => measures.map((measure) => measure.costs()[kind][fn])),
  };
}

/**
 * @param {ViewModel} model
 * @param {Breakdown} breakdown
 */
function stackedBars(model, { groups, ranked, costs }) {
  const { event, names, colors, state, per } = model;
  const functions = ranked("self").slice(0, FUNCTIONS_IN_A_BAR);
  const selves = costs(functions, "self");
  const most = groups.reduce((most, { whole }) => Math.max(most, whole), 0);
  const rows = groups
    .map((group, index) => ({ ...group, index }))
    .sort((a, b) => b.whole - a.whole);
  /** @param {(typeof rows)[number]} group */
  const barOf = ({ whole, index }) => {
    const pieces = functions.map((fn, rank) => {
      const value = selves[rank][index];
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
  const legend = functions.map((fn) => functionLink(model, fn));
  return [
    html("div", { class: "legend" }, legend, html("span", {}, swatch("var(--rule)"), "the rest")),
    table(model, "bars", rows, 16, [
      {
        name: "Name",
        kind: "text",
        value: ({ name }) => name,
        show: ({ name, choose }) => link(model, choose, name),
      },
      amountColumn(model, event.name, ({ whole }) => whole),
      per &&
        ratioColumn(
          "Ratio",
          [event, per],
          (group) => group.whole,
          (group) => group.per,
        ),
      { name: "By function", kind: "name", value: ({ whole }) => whole, show: barOf },
    ]),
  ];
}

/**
 * A group that never ran the function counts as 0. In a tie, the first group is named.
 * @param {ViewModel} model
 * @param {Breakdown} breakdown
 * @param {CostKind} kind
 */
function imbalanceTable(model, { groups, ranked, costs }, kind) {
  const functions = ranked(kind).slice(0, FUNCTIONS_IN_IMBALANCE);
  const rows = costs(functions, kind).map((values, rank) => {
    const least = values.reduce((a, b) => Math.min(a, b));
    const greatest = values.reduce((a, b) => Math.max(a, b));
    const mean = values.reduce((a, b) => a + b) / values.length;
    const [leastIn, greatestIn] = [least, greatest].map(
      (value) => groups[values.indexOf(value)].name,
    );
    return { fn: functions[rank], least, mean, greatest, leastIn, greatestIn };
  });
  const most = Math.max(...rows.map(({ greatest }) => greatest));
  /** @param {(typeof rows)[number]} row */
  const rangeOf = ({ fn, least, mean, greatest }) => {
    const [from, middle, to] = [least, mean, greatest].map((value) => (100 * value) / most);
    const span = html("i", {
      style: `left: ${from}%; width: ${to - from}%; background: ${model.colors[fn]}`,
    });
    return html("div", { class: "range" }, span, html("b", { style: `left: ${middle}%` }));
  };
  return table(model, "spread", rows, 10, [
    functionColumn(model, "Function", ({ fn }) => fn),
    {
      name: "Range",
      lacksRoom: model.width <= 1000,
      kind: "text",
      value: (row) => row.least - row.greatest,
      show: rangeOf,
    },
    amountColumn(model, "Least", ({ least }) => least),
    { name: "Least in", kind: "text", value: ({ leastIn }) => leastIn },
    amountColumn(model, "Mean", ({ mean }) => mean),
    amountColumn(model, "Greatest", ({ greatest }) => greatest),
    { name: "Greatest in", kind: "text", value: ({ greatestIn }) => greatestIn },
  ]);
}

/**
 * @param {ViewModel} model
 * @param {Measure} base
 * @param {CostKind} kind
 */
function risesAndFalls(model, base, kind) {
  const { main, baseScale, names, width } = model;
  const whole = base.value.whole * baseScale;
  const changes = names.map((_, fn) => changeOf(main, base, baseScale, fn, kind));
  changes.sort((a, b) => Math.abs(b.amount) - Math.abs(a.amount));
  /** @type {(id: string, sign: number) => Node} */
  const list = (id, sign) =>
    table(
      model,
      id,
      changes.filter((change) => Math.sign(change.amount) === sign),
      8,
      [
        functionColumn(model, "Function", ({ fn }) => fn),
        {
          ...amountColumn(model, "Before", ({ before }) => before),
          note: model.state.normalize && "scaled",
        },
        amountColumn(model, "After", ({ after }) => after),
        changeColumn(model, "Change", (change) => change),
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

/** @param {ViewModel} model */
function drawThreads(model) {
  const { state, job, report, base } = model;
  /** @type {(GroupKind | "jobs")[]} */
  const kinds = varyingKinds(job);
  if (report.jobs.length > 1) kinds.unshift("jobs");
  const across = oneOf(state.across, kinds);
  const cost = oneOf(state.cost, COST_KINDS);
  const breakdown = across === "jobs" ? breakDownByJob(model) : breakDownByGroup(model, across);
  const titles = { ...GROUP_TITLES, jobs: "Inputs" };
  return [
    toolbar(
      choice(
        model,
        "Across",
        "across",
        across,
        kinds.map((kind) => [kind, titles[kind]]),
      ),
      choice(model, "Cost", "cost", cost, Object.entries(COST_TITLES)),
      base && normalizeChoice(model),
    ),
    section(
      titles[across],
      "with the self cost of the top functions",
      stackedBars(model, breakdown),
    ),
    ...(base ? risesAndFalls(model, base, cost) : []),
    breakdown.groups.length > 1 &&
      section(
        "Balance",
        `how evenly the ${cost} cost of each top function is spread`,
        imbalanceTable(model, breakdown, cost),
      ),
  ];
}

/** @type {import("../main.js").View} */
export const threadsView = {
  key: "threads",
  title: "Threads and inputs",
  hasData: ({ job, report }) => report.jobs.length > 1 || varyingKinds(job).length > 0,
  draw: drawThreads,
};
