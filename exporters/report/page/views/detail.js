// One function, beside whatever view is open: its callers, callees, code and heaviest chains.
import { changeOf } from "../comparison.js";
import { html } from "../dom.js";
import { amount, counted, grouped, percent } from "../format.js";
import { COST_KINDS, COST_TITLES } from "../measure.js";
import { describeFunction } from "../callers_callees.js";
import {
  amountColumn,
  changeColumn,
  functionColumn,
  ratioColumn,
  shareColumn,
  table,
} from "../table.js";
import { choice, functionLink, link, remark, section, swatch, toolbar } from "../widgets.js";
import { objectsOfFunctions } from "./functions.js";
import { drawInstructions } from "./instructions.js";
import { drawSource } from "./source.js";

/** @import { CostKind } from "../measure.js" */
/** @import { ViewModel } from "../view_model.js" */

const CHAIN_LINKS_SHOWN = 12;
const CHAIN_LINKS_KEPT = 500;

/**
 * @param {ViewModel} model
 * @param {number} fn
 * @param {Record<CostKind, number> | null} samples
 */
function costTables(model, fn, samples) {
  const { main, event, divisor, base, baseScale } = model;
  /** @param {CostKind} kind */
  const costOf = (kind) => main.costs()[kind][fn];
  /** @type {import("../table.js").TableColumn<CostKind>} */
  const kinds = { name: "Cost", kind: "name", value: (kind) => COST_TITLES[kind] };
  const own = table(model, "costs", COST_KINDS, 2, [
    kinds,
    shareColumn(main.value.whole, "Share", costOf),
    amountColumn(model, "Weight", costOf),
    samples && { name: "Samples", value: (kind) => samples[kind] },
  ]);
  if (!base && !divisor) return [own];
  // The pane is too narrow to have all of these side by side.
  const compared = table(model, "compared", COST_KINDS, 2, [
    kinds,
    divisor &&
      ratioColumn("Ratio", [event, divisor.event], costOf, (kind) => divisor.costs()[kind][fn]),
    base && changeColumn(model, "Change", (kind) => changeOf(main, base, baseScale, fn, kind)),
  ]);
  return [own, compared];
}

/**
 * @param {ViewModel} model
 * @param {string} id
 * @param {{key: number, total: number, calls: number}[]} links
 * @param {number} whole the function's total
 */
function callsTable(model, id, links, whole) {
  return table(model, id, links, 6, [
    functionColumn(model, "Function", ({ key }) => key),
    shareColumn(whole, "Of its total", ({ total }) => total),
    amountColumn(model, "Weight", ({ total }) => total),
    model.calls && { name: "Calls", value: ({ calls }) => calls },
  ]);
}

/**
 * A long chain shows the frames around the function, and the rest on request.
 * @param {ViewModel} model
 * @param {number} fn
 * @param {{path: number[], value: number}} chain
 */
function drawChain(model, fn, { path, value }) {
  const index = path.lastIndexOf(fn);
  /** @param {number} count */
  const links = (count) => {
    const first = Math.max(Math.min(index - count / 2, path.length - count), 0);
    const shown = path.slice(first, first + count).map((frame) => functionLink(model, frame));
    return [...(first ? ["…"] : []), ...shown, ...(first + count < path.length ? ["…"] : [])];
  };
  const frames = html("div", { class: "chain" }, links(CHAIN_LINKS_SHOWN));
  const part = path.length > CHAIN_LINKS_KEPT ? `${CHAIN_LINKS_KEPT} of` : "all";
  const all = html("button", {}, `Show ${part} ${grouped(path.length)} frames`);
  all.addEventListener("click", () => {
    frames.replaceChildren(...links(CHAIN_LINKS_KEPT));
    frames.querySelector("a")?.focus();
    all.remove();
  });
  const weight = `${amount(model.event, value)}, ${percent(value, model.main.value.whole)}`;
  const heading = html("b", { "data-value": value }, weight);
  return html("li", {}, heading, path.length > CHAIN_LINKS_SHOWN && all, frames);
}

/**
 * @param {ViewModel} model
 * @param {number} fn
 * @param {number} whole the function's total
 */
function drawFunctionCode(model, fn, whole) {
  if (!model.job.ranges.low.length) return drawSource(model, fn, whole);
  const chosen = model.state.code === "instructions" ? "instructions" : "lines";
  const buttons = choice(model, "Cost by", "code", chosen, [
    ["lines", "Line"],
    ["instructions", "Instruction"],
  ]);
  const code =
    chosen === "lines" ? drawSource(model, fn, whole) : [drawInstructions(model, fn, whole)];
  const none = "This function has no source lines in this selection.";
  return [html("section", {}, toolbar(buttons)), ...(code.length ? code : [remark(none)])];
}

/**
 * @param {ViewModel} model
 * @param {number} fn
 */
export function drawDetail(model, fn) {
  const { job, main, calls, names } = model;
  const total = main.costs().total[fn];
  const entered = calls?.costs().self[fn];
  const { callers, callees, samples, chains } = describeFunction(main, calls, fn);
  const exactly = `^${names[fn].replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")}$`;
  return [
    html("h2", { class: "subject" }, swatch(model.colors[fn]), names[fn]),
    remark(objectsOfFunctions(job).get(fn) ?? ""),
    ...costTables(model, fn, samples),
    toolbar(
      entered !== undefined &&
        html("span", { id: "calls", "data-value": entered }, `Called ${counted(entered, "time")}`),
      link(model, { search: exactly }, "Keep only its stacks"),
    ),
    section("Callers", "", callsTable(model, "callers", callers, total)),
    section("Callees", "", callsTable(model, "callees", callees, total)),
    ...drawFunctionCode(model, fn, total),
    chains.length > 0 &&
      section(
        "Hottest call chains",
        "outermost caller first",
        html(
          "ol",
          { id: "chains" },
          chains.map((chain) => drawChain(model, fn, chain)),
        ),
      ),
  ];
}
