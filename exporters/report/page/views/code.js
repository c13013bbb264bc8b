// Which code ran: the heat map, working sets, a cell's instructions, and the calls between objects.
import { heatColor } from "../colors.js";
import { html } from "../dom.js";
import { address, amount, baseName, counted, grouped, significant } from "../format.js";
import { findHeat, findWorkingSets, layOutCells } from "../heat.js";
import { rememberingLast } from "../memory.js";
import { findCrossings } from "../relatives.js";
import { go, itemsOf } from "../state.js";
import { amountColumn, functionColumn, table, underlined } from "../table.js";
import {
  caveat,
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
/** @import { Scene } from "../scene.js" */
/** @import { TableColumn } from "../table.js" */

const USUAL_CELL_SIZE = 64;
const INSTRUCTIONS_AROUND = 150;
const FUNCTIONS_LISTED = 12;

const heatOf = rememberingLast(findHeat);
const crossingsOf = rememberingLast(findCrossings);

/** @param {Scene} scene */
function cellSize({ state, job }) {
  const size = Number(state.size);
  return Number.isInteger(Math.log2(size)) && size >= 1 && size <= LARGEST_CELL
    ? size
    : Math.min(Math.max(job.spots.range, USUAL_CELL_SIZE), LARGEST_CELL);
}

/**
 * @param {Scene} scene
 * @param {number} hits
 */
function spellHits({ event }, hits) {
  return event.isExact || !event.countsSamples
    ? `${event.name}: ${amount(event, hits)}`
    : counted(Math.round(hits), "sample");
}

/**
 * An estimate has a fraction, which matters only if there is nothing else.
 * @param {number} hits
 */
function briefly(hits) {
  return hits < 1 ? significant(hits) : grouped(Math.round(hits));
}

/** @type {TableColumn<WorkingSet>[]} */
const SET_COLUMNS = [
  { name: "Hits", value: ({ hits }) => hits, show: ({ hits }) => briefly(hits) },
  { name: "Instructions", value: ({ instructions }) => instructions },
  { name: "Bytes", value: ({ bytes }) => bytes },
  { name: "Cache lines", value: ({ lines }) => lines },
  { name: "Pages", value: ({ pages }) => pages },
];

/**
 * @param {Scene} scene
 * @param {Heat} heat
 * @param {WorkingSet[]} objects
 */
function workingSets(scene, heat, objects) {
  const { job, names } = scene;
  const { object, fn } = job.spots;
  const functions = findWorkingSets(job, heat, (spot) => object[spot] * names.length + fn[spot]);
  functions.sort((a, b) => b.bytes - a.bytes);
  /** @param {WorkingSet} set */
  const pathOf = ({ spot }) => job.texts[object[spot]] || "[unknown]";
  /** @param {WorkingSet} set */
  const objectLink = (set) => link(scene, { object: pathOf(set), top: "" }, baseName(pathOf(set)));
  return [
    section(
      "Working sets of objects",
      "",
      table(scene, "object-sets", objects, 6, [
        { name: "Object", kind: "name", value: pathOf, show: objectLink },
        ...SET_COLUMNS,
      ]),
    ),
    section(
      "Working sets of functions",
      "",
      table(scene, "function-sets", functions, 10, [
        functionColumn(scene, "Function", ({ spot }) => fn[spot]),
        scene.width > 1000 && { name: "Object", kind: "text", value: pathOf, show: objectLink },
        ...SET_COLUMNS,
      ]),
    ),
  ];
}

/** @param {Scene} scene */
function callsBetweenObjects(scene) {
  const { job, main, calls, state, width } = scene;
  const { byObject, byFunction } = crossingsOf(main, calls);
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
  const oneWay = (id, from, to) => {
    const rows = byFunction.filter((call) => call.from === from && call.to === to);
    if (calls) rows.sort((a, b) => b.calls - a.calls);
    const list = table(scene, id, rows, 10, [
      functionColumn(scene, "Caller", ({ caller }) => caller),
      functionColumn(scene, "Callee", ({ callee }) => callee),
      calls && { name: "Calls", value: (call) => call.calls },
      amountColumn(scene, "Weight", ({ total }) => total),
    ]);
    return html("div", {}, html("h3", {}, `${nameOf(from)} → ${nameOf(to)}`), list);
  };
  const ways = [oneWay("calls-there", one, other), oneWay("calls-back", other, one)];
  return section(
    "Calls between objects",
    "The weight is that of the stacks that have the call.",
    toolbar(
      menu("Between", "one-object", `${one}`, options, (object) =>
        go({ between: `${object},${other}` }),
      ),
      menu("and", "other-object", `${other}`, options, (object) =>
        go({ between: `${one},${object}` }),
      ),
    ),
    width > 1000 ? sideBySide(...ways) : ways,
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
 * @param {Scene} scene
 * @param {Heat} heat
 */
function caveats({ report, job, isNarrowed }, { isEstimate }) {
  const { range } = job.spots;
  return [
    report.hidesFrames && caveat("What --hide took out counts at the place it was called from."),
    range > 0 &&
      caveat(
        `To keep this file small, the colder instructions are joined within ${grouped(range)} ` +
          "bytes, so smaller cells are rough there. " +
          (isNarrowed
            ? "With a selection, working sets may be too large."
            : "Hits and working sets are exact."),
      ),
    isEstimate &&
      caveat(
        "This trace is too long to keep each instruction's " +
          (job.traced?.stacks ? "times" : "stacks and times") +
          ". So a function's hits in the selection are spread over it as in the whole trace, and " +
          "the map and the working sets are estimates. For exact ones, make the report with " +
          (job.traced?.stacks ? "--time." : "--focus or --time."),
      ),
  ];
}

/** @param {Scene} scene */
function drawCode(scene) {
  const { job, event, state } = scene;
  const all = heatOf(scene.main);
  const objects = findWorkingSets(job, all, (spot) => job.spots.object[spot]).sort(
    (a, b) => b.hits - a.hits,
  );
  const paths = objects.map(({ spot }) => job.texts[job.spots.object[spot]] || "[unknown]");
  const only = objects[paths.indexOf(state.object)];
  const isShown = (/** @type {number} */ spot) =>
    job.spots.object[spot] === job.spots.object[only.spot];
  const heat = only ? { ...all, spots: all.spots.filter(isShown) } : all;
  const [whole] = findWorkingSets(job, heat, () => 0);
  if (!whole) return [caveat("The selection has no addresses.")];

  const size = cellSize(scene);
  const map = new CodeMap(scene, layOutCells(job, heat, size), size, (hits) =>
    spellHits(scene, hits),
  );
  const shades = [0, 0.25, 0.5, 0.75, 1].map((power) => heatColor(map.most ** power, map.most));
  /** @type {[string, string][]} */
  const options = [
    ["", "All"],
    ...paths.map((path) => /** @type {[string, string]} */ ([path, baseName(path)])),
  ];
  /** @type {(label: string, value: number) => {label: string, text: string, value: number}} */
  const figure = (label, value) => ({ label, text: grouped(value), value });
  return [
    ...caveats(scene, all),
    tiles("working-set", [
      figure("distinct instructions", whole.instructions),
      figure(event.isExact && job.spots.hasLengths ? "bytes" : "bytes, at least", whole.bytes),
      figure("cache lines", whole.lines),
      figure("pages", whole.pages),
    ]),
    section(
      event.isExact ? "The code that ran" : "The code that was sampled",
      "Click a cell for its instructions. Scroll or drag to pan; Ctrl and the wheel zoom.",
      toolbar(
        menu("Object", "object", only ? state.object : "", options, (object) =>
          go({ object, top: "" }),
        ),
        html(
          "span",
          { class: "field" },
          zoomButton(map, "zoom-out", "−", 2),
          zoomButton(map, "zoom-in", "+", 1 / 2),
          `A cell is ${counted(size, "byte")}`,
        ),
        colorScale("1", shades, spellHits(scene, map.most)),
      ),
      map.element,
    ),
    ...workingSets(scene, heat, objects),
    callsBetweenObjects(scene),
  ];
}

/**
 * A function's instructions, scrolled to the first that is marked. A long one is cut.
 * @param {Scene} scene
 * @param {number[]} own its spots
 * @param {(spot: number) => boolean} isMarked
 */
function drawListing(scene, own, isMarked) {
  const { texts, spots } = scene.job;
  const { hits } = heatOf(scene.main);
  const first = Math.max(own.findIndex(isMarked) - INSTRUCTIONS_AROUND, 0);
  const shown = own.slice(first, first + 3 * INSTRUCTIONS_AROUND);
  const most = Math.max(...shown.map((spot) => hits[spot]));
  const rows = shown.map((spot) => {
    const count = { ...underlined(hits[spot] / most), "data-value": hits[spot] };
    return html("tr", { class: isMarked(spot) && "marked" }, [
      html("td", count, briefly(hits[spot])),
      html("td", { class: "number quiet" }, address(spots.high[spot], spots.low[spot])),
      spots.instructions[spot] > 1
        ? html("td", { class: "quiet" }, `${spots.instructions[spot]} instructions together`)
        : html("td", { class: "code" }, texts[spots.disassembly[spot]]),
    ]);
  });
  const lines = html("table", { class: "source" }, html("tbody", {}, rows));
  const listing = html("div", { class: "table listing" }, lines);
  const marked = rows[shown.findIndex(isMarked)];
  queueMicrotask(() => (listing.scrollTop = marked.offsetTop - 60)); // once it is in the page
  const cut = `These are ${shown.length} of its ${counted(own.length, "line")}.`;
  const heading = html("h3", {}, functionLink(scene, spots.fn[own[0]]));
  return html("section", {}, heading, listing, shown.length < own.length && remark(cut));
}

/**
 * The instructions of each function that the open cell has a part of.
 * @param {Scene} scene
 */
function drawCell(scene) {
  const { job, state, main } = scene;
  const { object, high, low, fn } = job.spots;
  const [chosen, size] = [parseInt(state.cell), cellSize(scene)];
  if (low[chosen] === undefined) return null;
  const { spots, hits } = heatOf(main);
  const start = low[chosen] - (low[chosen] % size);
  const neighbours = spots.filter((spot) => object[spot] === object[chosen]);
  /** @param {number} spot */
  const isInside = (spot) =>
    high[spot] === high[chosen] && low[spot] >= start && low[spot] < start + size;
  const inside = neighbours.filter(isInside);
  const owners = [...new Set(inside.map((spot) => fn[spot]))];
  const unlisted = owners.splice(FUNCTIONS_LISTED).length;
  const ends = [start, start + size - 1].map((end) => address(high[chosen], end));
  const sum = inside.reduce((sum, spot) => sum + hits[spot], 0);
  return [
    html("h2", { class: "subject" }, ends.join(" – ")),
    remark(job.texts[object[chosen]]),
    remark(`The marked lines are in this cell (${spellHits(scene, sum)}).`),
    ...owners.map((owner) => {
      const own = neighbours.filter((spot) => fn[spot] === owner);
      return drawListing(scene, own, isInside);
    }),
    unlisted > 0 && remark(`It has ${counted(unlisted, "more function")}; zoom in for them.`),
  ];
}

/** @type {import("../main.js").View} */
export const codeView = {
  key: "code",
  title: "Code",
  hasData: ({ job }) => job.spots.low.length > 0,
  draw: drawCode,
  drawAside: drawCell,
};
