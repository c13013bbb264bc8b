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
    {
      ...amountColumn(main, title, (fn) => costs[fn]),
      lacksRoom: Boolean(base || divisor) && model.width <= (base && divisor ? 900 : 700),
    },
    main.showsSamples && {
      name: `${title} samples`,
      value: (fn) => main.costs("samples")[kind][fn],
      lacksRoom: !isWide,
    },
    divisor &&
      ratioColumn(
        `${title} ratio`,
        [main.event, divisor.event],
        (fn) => costs[fn],
        (fn) => divisor.costs()[kind][fn],
      ),
    base &&
      changeColumn(model, `${title} change`, (fn) => changeOf(main, base, baseScale, fn, kind)),
  ];
}

/**
 * The functions that have a cost in any column of the table, the heaviest first.
 * @param {ViewModel} model
 */
export function listFunctions({ main, calls, divisor, base }) {
  const { self, total } = main.costs();
  const others = [divisor, base, calls].flatMap((other) => (other ? [other.costs().total] : []));
  const rows = [...total.keys()].filter((fn) => total[fn] || others.some((costs) => costs[fn]));
  return rows.sort((a, b) => self[b] - self[a] || total[b] - total[a]);
}

/**
 * @param {ViewModel} model
 * @param {string} id
 * @param {number[]} rows
 * @param {number} length
 * @param {boolean} isFull whether to add the less important columns
 */
export function functionTable(model, id, rows, length, isFull) {
  const { calls, divisor, base } = model;
  const objects = objectsOfFunctions(model.job);
  const hasRoom = model.width > 1000;
  const isWide = isFull && hasRoom && !(divisor && base);
  /** @type {(TableColumn<number> | false | null)[]} */
  const columns = [
    functionColumn(model, "Function", (fn) => fn),
    {
      name: "Binary",
      lacksRoom: !hasRoom,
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

/**
 * A search keeps whole stacks, so the functions that it names are listed apart from the rest.
 * @param {ViewModel} model
 */
function drawFunctions(model) {
  const { matches, base, main } = model;
  const rows = listFunctions(model);
  const { total } = main.costs();
  const matching = rows.filter((fn) => matches?.[fn]).sort((a, b) => total[b] - total[a]);
  return [
    base && toolbar(normalizeChoice(model)),
    matching.length > 0 &&
      section("Functions that match", "", functionTable(model, "matches", matching, 10, true)),
    section(
      matches ? "All functions in their stacks" : "Functions",
      "Self is the cost of the function's own code. Total also includes the functions it calls.",
      functionTable(model, "functions", rows, 40, true),
    ),
  ];
}

/** @type {import("../main.js").View} */
export const functionsView = { key: "functions", title: "Functions", draw: drawFunctions };
