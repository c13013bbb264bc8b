// Every function's cost, with whatever the selection sets beside it.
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
/** @import { Job } from "../model.js" */
/** @import { Scene } from "../scene.js" */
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
 * @param {Scene} scene
 * @param {CostKind} kind
 * @param {boolean} isWide
 * @returns {(TableColumn<number> | false | null)[]}
 */
function costColumns(scene, kind, isWide) {
  const { main, divisor, base, baseScale } = scene;
  const title = COST_TITLES[kind];
  const costs = main.costs()[kind];
  return [
    shareColumn(main.value.whole, `${title} %`, (fn) => costs[fn]),
    (scene.width > 700 || !(base || divisor)) && amountColumn(main, title, (fn) => costs[fn]),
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
      changeColumn(scene, `${title} change`, (fn) => changeOf(main, base, baseScale, fn, kind)),
  ];
}

/**
 * @param {Scene} scene
 * @param {string} id
 * @param {number} length
 * @param {boolean} isFull with the columns that matter less
 */
export function functionTable(scene, id, length, isFull) {
  const { main, calls, divisor, base } = scene;
  const { self, total } = main.costs();
  const others = [divisor, base, calls].flatMap((other) => (other ? [other.costs().total] : []));
  const rows = [...total.keys()].filter((fn) => total[fn] || others.some((costs) => costs[fn]));
  rows.sort((a, b) => self[b] - self[a] || total[b] - total[a]);
  const objects = objectsOfFunctions(scene.job);
  const hasRoom = scene.width > 1000;
  const isWide = isFull && hasRoom && !(divisor && base);
  /** @type {(TableColumn<number> | false | null)[]} */
  const columns = [
    functionColumn(scene, "Function", (fn) => fn),
    hasRoom && {
      name: "Object",
      kind: "text",
      value: (fn) => objects.get(fn) || null,
      show: (fn) => html("span", { class: "quiet" }, baseName(objects.get(fn) ?? "")),
    },
    ...costColumns(scene, "self", isWide),
    ...costColumns(scene, "total", isWide),
    calls && { name: "Calls", value: (fn) => calls.costs().self[fn] },
  ];
  return table(scene, id, rows, length, columns);
}

/** @type {import("../main.js").View} */
export const functionsView = {
  key: "functions",
  title: "Functions",
  draw: (scene) => [
    scene.base && toolbar(normalizeChoice(scene)),
    section(
      "Functions",
      "Self is the weight of the stacks that end in one; total, of those that pass through it.",
      functionTable(scene, "functions", 40, true),
    ),
  ],
};
