// A function's cost on each of its lines, with the text if the report has it.
import { NO_LINE, UNPLACED, annotateLines } from "../annotation.js";
import { html } from "../dom.js";
import { baseName } from "../format.js";
import { warning, remark, section } from "../widgets.js";
import { CostCells } from "./cost_cells.js";

/** @import { ViewModel } from "../view_model.js" */

const LINES_AROUND = 3;
const LONGEST_LINE = 400;

/**
 * The lines that have a cost and those around them, in order.
 * @param {number[]} costly
 * @param {number} count how many the text has
 */
function linesToShow(costly, count) {
  const shown = new Set(costly);
  for (const line of costly) {
    const last = Math.min(line + LINES_AROUND, count);
    for (let near = Math.max(line - LINES_AROUND, 1); near <= last; near++) shown.add(near);
  }
  return [...shown].sort((a, b) => a - b);
}

/**
 * The lines of a file, of which those far from any cost are empty.
 * @param {ViewModel} model
 * @param {string} file
 */
export function textOfFile({ job, report }, file) {
  const text = job.sources.find((other) => other.file === file)?.text;
  return text === undefined ? [] : report.sourceTexts[text].split(/\r?\n/).slice(0, -1);
}

/** @param {string} code */
export function clipLine(code) {
  return code.length > LONGEST_LINE ? `${code.slice(0, LONGEST_LINE)}…` : code;
}

/**
 * @param {ViewModel} model
 * @param {CostCells} costs
 * @param {string} file
 * @param {Map<number, number>} items by line
 * @param {HTMLElement[]} lastRows
 */
function drawFile(model, costs, file, items, lastRows) {
  const source = model.job.sources.find((other) => other.file === file);
  const text = textOfFile(model, file);
  const rows = linesToShow([...items.keys()], text.length).map((line, index, shown) =>
    html(
      "tr",
      { class: index > 0 && text.length > 0 && shown[index - 1] < line - 1 && "after-gap" },
      costs.cells(items.get(line)),
      html("td", { class: "number quiet" }, `${line}`),
      html("td", { class: "code" }, clipLine(text[line - 1] ?? "")),
    ),
  );
  return section(
    baseName(file),
    file === baseName(file) ? "" : file,
    source?.isNewer &&
      warning("This file is newer than the recording, so its lines may have moved."),
    html("div", { class: "table" }, costs.table("Line", [...rows, ...lastRows])),
    !model.job.sources.length && remark("To see the source, make the report with --source."),
    source?.fault &&
      remark(`The source is not shown: ${source.fault}. If it has moved, use --source-map.`),
  );
}

/**
 * Draws each file, the heaviest first. The cost that has no line goes beneath the last.
 * @param {ViewModel} model
 * @param {number} fn
 * @param {number} whole the function's total
 */
export function drawSource(model, fn, whole) {
  const annotation = annotateLines(model.main, model.divisor, model.base, fn);
  const { lines } = annotation;
  const { total } = annotation.main.costs();
  const costs = new CostCells(model, annotation, whole);
  const hot = [...lines.keys()].filter((item) => lines[item].line && costs.isHot(item));
  /** @type {Map<string, Map<number, number>>} */
  const files = new Map();
  for (const item of hot.sort((a, b) => total[b] - total[a])) {
    const { file, line } = lines[item];
    files.set(file, (files.get(file) ?? new Map()).set(line, item));
  }
  /** @type {(item: number, text: string) => HTMLElement[]} */
  const rowOf = (item, text) => {
    const cells = [...costs.cells(item), html("td"), html("td", { class: "code quiet" }, text)];
    return costs.isHot(item) ? [html("tr", { class: "after-gap" }, cells)] : [];
  };
  const lastRows = [
    ...rowOf(NO_LINE, "(code without a source line)"),
    ...rowOf(UNPLACED, "(calls from an unknown place in the function)"),
  ];
  const drawn = Array.from(files, ([file, items], index) =>
    drawFile(model, costs, file, items, index === files.size - 1 ? lastRows : []),
  );
  return drawn.length ? [...costs.warnings(), ...drawn] : [];
}
