// The table of every function's cost, with its ratio and change if the selection has them.
import { changeOf } from "../comparison.js";
import { html } from "../dom.js";
import { baseName } from "../format.js";
import { COST_TITLES } from "../measure.js";
import {
  amountColumn,
  changeColumn,
  functionColumn,
  ratioColumn,
  shareColumn,
  table,
} from "../table.js";
import { normalizeChoice, section, toolbar } from "../widgets.js";

/** @import { CostKind } from "../measure.js" */
/** @import { Job } from "../data.js" */
/** @import { ViewModel } from "../view_model.js" */
/** @import { TableColumn } from "../table.js" */

/**
 * By function: the path of its object, unless it is in several.
 * @param {Job} job
 */
export function objectsOfFunctions({ frames, texts }) {
  /** @type {Map<number, string>} */
  const paths = new Map();
  frames.fn.forEach((fn, frame) => {
    const path = texts[frames.object[frame]];
    paths.set(fn, (paths.get(fn) ?? path) === path ? path : "");
  });
  return paths;
}

/**
 * @param {ViewModel} model
 * @param {CostKind} kind
 * @param {boolean} isWide
 * @returns {(TableColumn<number> | false | null)[]}
 */
function costColumns(model, kind, isWide) {
  const { main, divisor, base, baseScale } = model;
  const title = COST_TITLES[kind];
  const costs = main.costs()[kind];
  return [
    shareColumn(main.value.whole, `${title} %`, (fn) => costs[fn]),
    (model.width > 700 || !(base || divisor)) && amountColumn(main, title, (fn) => costs[fn]),
    isWide &&
      main.showsSamples && {
        name: `${title} samples`,
        value: (fn) => main.costs("samples")[kind][fn],
      },
    divisor &&
      ratioColumn(
        `${title} ratio`,
        (fn) => costs[fn],
        (fn) => divisor.costs()[kind][fn],
      ),
    base &&
      changeColumn(model, `${title} change`, (fn) => changeOf(main, base, baseScale, fn, kind)),
  ];
}

/**
 * @param {ViewModel} model
 * @param {string} id
 * @param {number} length
 * @param {boolean} isFull whether to add the less important columns
 */
export function functionTable(model, id, length, isFull) {
  const { main, calls, divisor, base } = model;
  const { self, total } = main.costs();
  const others = [divisor, base, calls].flatMap((other) => (other ? [other.costs().total] : []));
  const rows = [...total.keys()].filter((fn) => total[fn] || others.some((costs) => costs[fn]));
  rows.sort((a, b) => self[b] - self[a] || total[b] - total[a]);
  const objects = objectsOfFunctions(model.job);
  const hasRoom = model.width > 1000;
  const isWide = isFull && hasRoom && !(divisor && base);
  /** @type {(TableColumn<number> | false | null)[]} */
  const columns = [
    functionColumn(model, "Function", (fn) => fn),
    hasRoom && {
      name: "Object",
      kind: "text",
      value: (fn) => objects.get(fn) || null,
      show: (fn) => html("span", { class: "quiet" }, baseName(objects.get(fn) ?? "")),
    },
    ...costColumns(model, "self", isWide),
    ...costColumns(model, "total", isWide),
    calls && { name: "Calls", value: (fn) => calls.costs().self[fn] },
  ];
  return table(model, id, rows, length, columns);
}

/** @type {import("../main.js").View} */
export const functionsView = {
  key: "functions",
  title: "Functions",
  draw: (model) => [
    model.base && toolbar(normalizeChoice(model)),
    section(
      "Functions",
      "Self is the weight of the stacks that end in one; total, of those that pass through it.",
      functionTable(model, "functions", 40, true),
    ),
  ],
};
