// A function's cost on each line of one file, with the text if the report has it.
import { html } from "../dom.js";
import { amount, baseName } from "../format.js";
import { barAttributes } from "../table.js";
import { warning, remark, section } from "../widgets.js";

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
 * @param {ViewModel} model
 * @param {string} file
 * @param {Map<number, {self: number, total: number}>} costs by line
 * @param {number} whole the function's total
 */
export function drawSource({ job, report, event }, file, costs, whole) {
  const source = job.sources.find((other) => other.file === file);
  const ended = source?.text === undefined ? "" : report.sourceTexts[source.text];
  const text = ended.split(/\r?\n/).slice(0, -1);
  /** @param {number | undefined} value */
  const cost = (value) => {
    const attributes = { ...barAttributes((value ?? 0) / whole), "data-value": value };
    return html("td", attributes, value ? amount(event, value) : "");
  };
  const rows = linesToShow([...costs.keys()], text.length).map((line, index, shown) => {
    const code = text[line - 1] ?? "";
    return html(
      "tr",
      { class: index > 0 && text.length > 0 && shown[index - 1] < line - 1 && "after-gap" },
      cost(costs.get(line)?.self),
      cost(costs.get(line)?.total),
      html("td", { class: "number quiet" }, `${line}`),
      html(
        "td",
        { class: "code" },
        code.length > LONGEST_LINE ? `${code.slice(0, LONGEST_LINE)}…` : code,
      ),
    );
  });
  const headings = ["Self", "Total", "Line", ""].map((name) =>
    html("th", { class: "number" }, name),
  );
  const lines = html(
    "table",
    { class: "source" },
    html("thead", {}, html("tr", {}, headings)),
    html("tbody", {}, rows),
  );
  return section(
    baseName(file),
    file === baseName(file) ? "" : file,
    source?.isNewer &&
      warning("This file is newer than the recording, so its lines may have moved."),
    html("div", { class: "table" }, lines),
    !source && remark("For the text, make the report with --source."),
    source?.fault &&
      remark(`There is no text: ${source.fault}. --source-map says where else to look.`),
  );
}
