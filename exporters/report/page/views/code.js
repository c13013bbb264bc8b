// Which code ran: the heat map, working sets, a cell's instructions, and the calls between objects.
import { CONSTANTS } from "../constants.js";
import { emptyNotice } from "../controls.js";
import { heatColor } from "../colors.js";
import { html } from "../dom.js";
import { address, amount, baseName, counted, grouped, significant } from "../format.js";
import { findHeat, findWorkingSets, layOutCells } from "../heat.js";
import { memoizeLast } from "../memoize.js";
import { findCrossObjectCalls } from "../callers_callees.js";
import { go, itemsOf } from "../state.js";
import { amountColumn, functionColumn, table, barAttributes } from "../table.js";
import {
  warning,
  colorScale,
  functionLink,
  link,
  menu,
  remark,
  section,
  sideBySide,
  tiles,
  toolbar,
} from "../widgets.js";
import { CodeMap, LARGEST_CELL } from "./code_map.js";

/** @import { Heat, WorkingSet } from "../heat.js" */
/** @import { ViewModel } from "../view_model.js" */
/** @import { TableColumn } from "../table.js" */

const INSTRUCTIONS_AROUND = 150;
const FUNCTIONS_LISTED = 12;

const heatOf = memoizeLast(findHeat);
const crossObjectCallsOf = memoizeLast(findCrossObjectCalls);

/** @param {ViewModel} model */
function cellSize({ state, job }) {
  const size = Number(state.size);
  return Number.isInteger(Math.log2(size)) && size >= 1 && size <= LARGEST_CELL
    ? size
    : Math.min(Math.max(job.ranges.granularity, CONSTANTS.usualCellSize), LARGEST_CELL);
}

/**
 * @param {ViewModel} model
 * @param {number} hits
 */
function formatHits({ event }, hits) {
  return event.isExact || !event.countsSamples
    ? `${event.name}: ${amount(event, hits)}`
    : counted(Math.round(hits), "sample");
}

/**
 * An estimate can be fractional, and the fraction is shown only below 1.
 * @param {number} hits
 */
function briefHits(hits) {
  return hits < 1 ? significant(hits) : grouped(Math.round(hits));
}

/** @type {TableColumn<WorkingSet>[]} */
const SET_COLUMNS = [
  { name: "Hits", value: ({ hits }) => hits, show: ({ hits }) => briefHits(hits) },
  { name: "Instructions", value: ({ instructions }) => instructions },
  { name: "Bytes", value: ({ bytes }) => bytes },
  { name: "Cache lines", value: ({ lines }) => lines },
  { name: "Pages", value: ({ pages }) => pages },
];

/**
 * @param {ViewModel} model
 * @param {Heat} heat
 * @param {WorkingSet[]} objects
 */
function workingSets(model, heat, objects) {
  const { job, names, width } = model;
  const { object, fn } = job.ranges;
  const functions = findWorkingSets(job, heat, (range) => object[range] * names.length + fn[range]);
  functions.sort((a, b) => b.bytes - a.bytes);
  /** @param {WorkingSet} set */
  const pathOf = ({ range }) => job.texts[object[range]] || "[unknown]";
  /** @param {WorkingSet} set */
  const objectLink = (set) => link(model, { object: pathOf(set), top: "" }, baseName(pathOf(set)));
  return [
    section(
      "Working sets of binaries",
      "",
      table(model, "object-sets", objects, 6, [
        { name: "Binary", kind: "name", value: pathOf, show: objectLink },
        ...SET_COLUMNS,
      ]),
    ),
    section(
      "Working sets of functions",
      "",
      table(model, "function-sets", functions, 10, [
        functionColumn(model, "Function", ({ range }) => fn[range]),
        { name: "Binary", kind: "text", value: pathOf, show: objectLink, lacksRoom: width <= 1000 },
        ...SET_COLUMNS,
      ]),
    ),
  ];
}

/** @param {ViewModel} model */
function callsBetweenObjects(model) {
  const { job, main, calls, state, width } = model;
  const { byObject, byFunction } = crossObjectCallsOf(main, calls);
  if (!byObject.length) return null;
  const objects = [...new Set(byObject.flatMap(({ from, to }) => [from, to]))];
  const asked = itemsOf(state.between)
    .map(Number)
    .filter((object) => objects.includes(object));
  const [one, other] = asked.length === 2 ? asked : objects;
  /** @param {number} object */
  const nameOf = (object) => baseName(job.texts[object]);
  /** @type {[string, string][]} */
  const options = objects.map((object) => [`${object}`, nameOf(object)]);
  /** @type {(id: string, from: number, to: number) => HTMLElement} */
  const oneDirection = (id, from, to) => {
    const rows = byFunction.filter((call) => call.from === from && call.to === to);
    if (calls) rows.sort((a, b) => b.calls - a.calls);
    const list = table(model, id, rows, 10, [
      functionColumn(model, "Caller", ({ caller }) => caller),
      functionColumn(model, "Callee", ({ callee }) => callee),
      calls && { name: "Calls", value: (call) => call.calls },
      amountColumn(model, "Weight", ({ total }) => total),
    ]);
    return html("div", {}, html("h3", {}, `${nameOf(from)} → ${nameOf(to)}`), list);
  };
  const directions = [
    oneDirection("calls-there", one, other),
    oneDirection("calls-back", other, one),
  ];
  return section(
    "Calls between binaries",
    "A call's weight is the cost of all the stacks that contain it.",
    toolbar(
      menu("Between", "one-object", `${one}`, options, (object) =>
        go({ between: `${object},${other}` }),
      ),
      menu("and", "other-object", `${other}`, options, (object) =>
        go({ between: `${one},${object}` }),
      ),
    ),
    width > 1000 ? sideBySide(...directions) : directions,
  );
}

/**
 * @param {CodeMap} map
 * @param {string} id
 * @param {string} text
 * @param {number} factor
 */
function zoomButton(map, id, text, factor) {
  const button = html("button", { id, "aria-label": id.replace("-", " ") }, text);
  button.addEventListener("click", () => map.zoom(factor));
  return button;
}

/**
 * @param {ViewModel} model
 * @param {Heat} heat
 */
function warnings({ report, job, isNarrowed }, { isEstimate }) {
  const { granularity } = job.ranges;
  return [
    report.hidesFrames && warning("Frames removed by --hide are counted at their call sites."),
    granularity > 0 &&
      warning(
        "To keep this file small, the colder instructions are merged into groups of " +
          `${grouped(granularity)} bytes, so smaller cells are approximate there. ` +
          (isNarrowed
            ? "With a selection, working sets may be too large."
            : "Hits and working sets are exact."),
      ),
    isEstimate &&
      warning(
        "This trace is too long to keep each instruction's " +
          (job.traced?.stacks ? "times" : "stacks and times") +
          ". A function's selected hits are distributed as they are in the whole trace, so " +
          "the map and the working sets are estimates. For exact ones, make the report with " +
          (job.traced?.stacks ? "--time." : "--focus or --time."),
      ),
  ];
}

/** @param {ViewModel} model */
function drawCode(model) {
  const { job, event, state } = model;
  const all = heatOf(model.main);
  const objects = findWorkingSets(job, all, (range) => job.ranges.object[range]).sort(
    (a, b) => b.hits - a.hits,
  );
  const paths = objects.map(({ range }) => job.texts[job.ranges.object[range]] || "[unknown]");
  const only = objects[paths.indexOf(state.object)];
  const isShown = (/** @type {number} */ range) =>
    job.ranges.object[range] === job.ranges.object[only.range];
  const heat = only ? { ...all, ranges: all.ranges.filter(isShown) } : all;
  const [whole] = findWorkingSets(job, heat, () => 0);
  if (!whole) return emptyNotice(model, "The selection has no addresses.");

  const size = cellSize(model);
  const map = new CodeMap(model, layOutCells(job, heat, size), size, (hits) =>
    formatHits(model, hits),
  );
  const shades = [0, 0.25, 0.5, 0.75, 1].map((power) => heatColor(map.most ** power, map.most));
  const hottest = html("button", { id: "hottest" }, "Open the hottest cell");
  hottest.addEventListener("click", () => map.openHottest());
  /** @type {[string, string][]} */
  const options = [
    ["", "All"],
    ...paths.map((path) => /** @type {[string, string]} */ ([path, baseName(path)])),
  ];
  /** @type {(name: string, value: number) => {name: string, text: string, value: number}} */
  const figure = (name, value) => ({ name, text: grouped(value), value });
  return [
    ...warnings(model, all),
    tiles("working-set", [
      figure("distinct instructions", whole.instructions),
      figure(event.isExact && job.ranges.hasLengths ? "bytes" : "bytes, at least", whole.bytes),
      figure("cache lines", whole.lines),
      figure("pages", whole.pages),
    ]),
    section(
      event.isExact ? "The code that ran" : "The code that was sampled",
      "Click a cell for its instructions. Scroll or drag to pan; Ctrl+wheel zooms.",
      toolbar(
        menu("Binary", "object", only ? state.object : "", options, (object) =>
          go({ object, top: "" }),
        ),
        html(
          "span",
          { class: "field" },
          zoomButton(map, "zoom-out", "−", 2),
          zoomButton(map, "zoom-in", "+", 1 / 2),
          `A cell is ${counted(size, "byte")}`,
        ),
        colorScale("1", shades, formatHits(model, map.most)),
        hottest,
      ),
      map.element,
    ),
    ...workingSets(model, heat, objects),
    callsBetweenObjects(model),
  ];
}

/**
 * A function's instructions, scrolled to the first that is marked. A long listing is cut.
 * @param {ViewModel} model
 * @param {number[]} own the function's ranges
 * @param {(range: number) => boolean} isMarked
 */
function drawListing(model, own, isMarked) {
  const { texts, ranges } = model.job;
  const { hits } = heatOf(model.main);
  const first = Math.max(own.findIndex(isMarked) - INSTRUCTIONS_AROUND, 0);
  const shown = own.slice(first, first + 3 * INSTRUCTIONS_AROUND);
  const most = Math.max(...shown.map((range) => hits[range]));
  const rows = shown.map((range) => {
    const count = { ...barAttributes(hits[range] / most), "data-value": hits[range] };
    return html("tr", { class: isMarked(range) && "marked" }, [
      html("td", count, briefHits(hits[range])),
      html("td", { class: "number quiet" }, address(ranges.high[range], ranges.low[range])),
      ranges.instructions[range] > 1
        ? html("td", { class: "quiet" }, `${ranges.instructions[range]} instructions, merged`)
        : html("td", { class: "code" }, texts[ranges.disassembly[range]]),
    ]);
  });
  const lines = html("table", { class: "source" }, html("tbody", {}, rows));
  const listing = html("div", { class: "table listing" }, lines);
  const marked = rows[shown.findIndex(isMarked)];
  queueMicrotask(() => (listing.scrollTop = marked.offsetTop - 60)); // once it is in the page
  const cut = `Showing ${shown.length} of its ${counted(own.length, "line")}.`;
  const heading = html("h3", {}, functionLink(model, ranges.fn[own[0]]));
  return html("section", {}, heading, listing, shown.length < own.length && remark(cut));
}

/**
 * The instructions of each function that overlaps the open cell.
 * @param {ViewModel} model
 */
function drawCell(model) {
  const { job, state, main } = model;
  const { object, high, low, fn } = job.ranges;
  const [chosen, size] = [parseInt(state.cell), cellSize(model)];
  if (low[chosen] === undefined) return null;
  const { ranges, hits } = heatOf(main);
  const start = low[chosen] - (low[chosen] % size);
  const neighbours = ranges.filter((range) => object[range] === object[chosen]);
  /** @param {number} range */
  const isInside = (range) =>
    high[range] === high[chosen] && low[range] >= start && low[range] < start + size;
  const inside = neighbours.filter(isInside);
  const owners = [...new Set(inside.map((range) => fn[range]))];
  const unlisted = owners.splice(FUNCTIONS_LISTED).length;
  const bounds = [start, start + size - 1].map((end) => address(high[chosen], end));
  const sum = inside.reduce((sum, range) => sum + hits[range], 0);
  return [
    html("h2", { class: "subject" }, bounds.join(" – ")),
    remark(job.texts[object[chosen]]),
    remark(`The marked lines are in this cell (${formatHits(model, sum)}).`),
    ...owners.map((owner) => {
      const own = neighbours.filter((range) => fn[range] === owner);
      return drawListing(model, own, isInside);
    }),
    unlisted > 0 && remark(`Zoom in to see ${counted(unlisted, "more function")}.`),
  ];
}

/** @type {import("../main.js").View} */
export const codeView = {
  key: "code",
  title: "Code",
  hasData: ({ job }) => job.ranges.low.length > 0,
  whenEmpty: () => "left out",
  draw: drawCode,
  drawAside: drawCell,
};
