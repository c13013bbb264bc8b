// Zoom, search and keys for the flamegraph. The picture is whole without this script.
import { ancestorsOf, layOutRows } from "./layout.js";
import { boundSearch } from "./search.js";

/**
 * What data.c writes. Each list has an entry for each box, or none.
 * @typedef {object} Data
 * @property {number} step
 * @property {number} whole
 * @property {number} extent
 * @property {number} leastDrawn
 * @property {import("./search.js").SearchIndex} [index] only if some boxes are left out
 * @property {boolean} inverted
 * @property {string | null} noun
 * @property {string} nameType
 * @property {number} scale
 * @property {number} frameHeight
 * @property {number} fontSize
 * @property {number} fontWidth
 * @property {number} top
 * @property {number} bottom
 * @property {number} margin
 * @property {number} textInset
 * @property {number} minTextLength
 * @property {number} ellipsisWidth
 * @property {number} baselineDrop
 * @property {number[]} depths
 * @property {number[]} gaps
 * @property {number[]} values
 * @property {number[]} names
 * @property {number[]} samples
 * @property {number[]} remarks
 * @property {number[]} colors
 * @property {string[]} remarkTexts
 * @property {[string, number, ...(string | 0)[]][]} labels a name, a colour, and the forms that are
 *     shown, from the widest; 0 stands for the name
 */

/**
 * @typedef {object} Box
 * @property {number} id
 * @property {number} start
 * @property {number} value
 * @property {Box | null} parent
 * @property {Box[]} children
 * @property {SVGElement | null} element made when the box is first wide enough to see
 */

const SVG = "http://www.w3.org/2000/svg";
const HTML = "http://www.w3.org/1999/xhtml";
const LEAST_PIXELS = 0.4;
const HINT = "Click to zoom · / to search · arrow keys and Enter to move and zoom · Esc to go back";

/** @param {string} id */
function byId(id) {
  return /** @type {SVGGraphicsElement} */ (document.querySelector(`#${id}`));
}

/**
 * @param {Element} element
 * @param {Record<string, string | number>} attributes
 */
function assign(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    element.setAttribute(name, String(value));
  }
}

/**
 * @param {Element} parent
 * @param {string} namespace
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 */
function append(parent, namespace, tag, attributes = {}) {
  const element = document.createElementNS(namespace, tag);
  assign(element, attributes);
  return parent.appendChild(element);
}

const picture = document.documentElement;
const frameLayer = byId("frames");
/** @type {Data} */
const data = JSON.parse(byId("data").textContent ?? "");
/** @type {Map<Element, Box>} */
const boxOfElement = new Map();
const boxes = readBoxes();
/** The first is the root. A second bears the stacks that only the baseline has. */
const feet = boxes.filter((box) => !box.parent);
const root = feet[0];
const controls = addControls();
const leastHeight = Number(picture.getAttribute("height"));

let zoomed = root;
let selected = /** @type {Box | null} */ (null);
let shown = new Set(boxOfElement.values());
/** By label: whether the search matches it. Empty when there is no search. */
let matches = /** @type {boolean[]} */ ([]);

/** Builds the tree, and pairs it with the elements that are already drawn. */
function readBoxes() {
  const drawn = Array.from(frameLayer.children).values();
  /** @type {Box[]} */
  const path = [];
  return data.depths.map((depth, id) => {
    const parent = depth ? path[depth - 1] : null;
    const before = parent ? parent.children.at(-1) : path[0];
    const edge = before ? before.start + before.value : (parent?.start ?? 0);
    const value = data.values[id] * data.step;
    const isDrawn = !depth || value >= data.leastDrawn;
    const element = isDrawn ? /** @type {SVGElement} */ (drawn.next().value) : null;
    const start = edge + data.gaps[id] * data.step;
    /** @type {Box} */
    const box = { id, start, value, parent, children: [], element };
    parent?.children.push(box);
    path[depth] = box;
    if (element) boxOfElement.set(element, box);
    return box;
  });
}

/** @param {Box} box */
function nameOf(box) {
  return data.labels[data.names[box.id]][0];
}

/**
 * @param {number} value
 * @param {number} decimals
 */
function rounded(value, decimals) {
  return (Math.round(value * 10 ** decimals) / 10 ** decimals).toFixed(decimals);
}

/** @param {number} value */
function percent(value) {
  return `${rounded((100 * value) / data.whole, 2)}%`;
}

/** @param {number} nanoseconds */
function duration(nanoseconds) {
  const units = ["ns", "µs", "ms", "s"];
  let value = nanoseconds;
  let unit = 0;
  for (; value >= 999.5 && unit + 1 < units.length; unit++) value /= 1000;
  const decimals = unit === 0 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
  return `${rounded(value, decimals)} ${units[unit]}`;
}

/** @param {number} value */
function amount(value) {
  const number = value * data.scale;
  return data.noun === null ? duration(number) : `${number.toLocaleString("en-US")} ${data.noun}`;
}

/** @param {Box} box */
function describe(box) {
  const samples = data.samples[box.id];
  const remark = data.remarkTexts[data.remarks[box.id]];
  let text = `${nameOf(box)} (${amount(box.value)}`;
  if (samples !== undefined) {
    text += `, ${samples.toLocaleString("en-US")} sample${samples === 1 ? "" : "s"}`;
  }
  text += `, ${percent(box.value)}`;
  if (remark !== undefined) text += `; ${remark}`;
  return `${text})`;
}

/** @param {Box} box */
function topOf(box) {
  const depth = data.depths[box.id];
  return data.frameHeight * (data.inverted ? depth : -depth - 1);
}

/** @param {Box} box */
function elementOf(box) {
  if (!box.element) {
    const color = data.colors[box.id] ?? data.labels[data.names[box.id]][1];
    const fill = `#${color.toString(16).padStart(6, "0")}`;
    box.element = /** @type {SVGElement} */ (append(frameLayer, SVG, "g"));
    append(box.element, SVG, "title").textContent = describe(box);
    append(box.element, SVG, "rect", { y: topOf(box), height: data.frameHeight - 1, fill });
    boxOfElement.set(box.element, box);
  }
  return box.element;
}

/**
 * @param {Box} box
 * @param {number} pixels
 */
function labelOf(box, pixels) {
  const fitting = Math.floor((pixels - 2 * data.textInset) / (data.fontSize * data.fontWidth));
  if (fitting < data.minTextLength) return "";
  const [name, , ...shorter] = data.labels[data.names[box.id]];
  let letters = Array.from(shorter[0] || name);
  for (const form of shorter) if (letters.length > fitting) letters = Array.from(form || name);
  if (letters.length <= fitting) return letters.join("");
  return `${letters.slice(0, fitting - data.ellipsisWidth).join("")}…`;
}

/**
 * @param {import("./layout.js").Placed<Box>} placed
 * @param {number} whole the width of the graph
 */
function place({ box, x: left, width }, whole) {
  const element = elementOf(box);
  const x = `${((100 * left) / whole).toFixed(4)}%`;
  const label = labelOf(box, width);
  assign(element.children[1], { x, width: `${((100 * width) / whole).toFixed(4)}%` });
  if (label || element.children[2]) {
    const text = element.children[2] ?? append(element, SVG, "text", { dx: data.textInset });
    const middle = topOf(box) + (data.frameHeight - 1) / 2;
    assign(text, { x, y: middle + data.fontSize * data.baselineDrop });
    text.textContent = label;
  }
  element.removeAttribute("display");
  element.classList.toggle("ancestor", data.depths[box.id] < data.depths[zoomed.id]);
  element.classList.toggle("match", box.parent !== null && matches[data.names[box.id]] === true);
  shown.add(box);
}

/**
 * A zoom can bring out more rows than were drawn, or take them away again. The picture grows and
 * shrinks around the rows, so that none of them moves in the window.
 * @param {number} rows
 */
function fitHeight(rows) {
  const needed = Math.max(leastHeight, data.top + rows * data.frameHeight + data.bottom);
  const rootInWindow = Number(frameLayer.getAttribute("y")) - scrollY;
  const y = data.inverted ? data.top : Math.max(needed - data.bottom, rootInWindow);
  const scroll = y - rootInWindow;
  const height = Math.max(needed, y + data.bottom, scroll > 0 ? scroll + innerHeight : 0);
  assign(picture, { height });
  assign(frameLayer, { y });
  window.scrollTo(scrollX, scroll);
  pinBars();
}

/**
 * Scrolls as little as it takes to show a box clear of the header and the details.
 * @param {Box} box
 * @param {number} room how many pixels to show of the rows that grow from it
 * @param {number} behind likewise, of its ancestors
 */
function reveal(box, room = 0, behind = 0) {
  const { top, bottom } = elementOf(box).getBoundingClientRect();
  const above = top - data.top - (data.inverted ? behind : room);
  const below = bottom + data.bottom + (data.inverted ? room : behind) - innerHeight;
  window.scrollBy(0, Math.min(above, 0) + Math.max(below, 0));
}

/** Shows the zoomed box, with what grows from it and some of its ancestors, as room allows. */
function revealZoomed() {
  let depth = 0;
  for (const box of shown) depth = Math.max(depth, data.depths[box.id]);
  const grown = (depth - data.depths[zoomed.id]) * data.frameHeight;
  const room = Math.max(innerHeight - data.top - data.bottom - data.frameHeight, 0);
  const ancestors = data.depths[zoomed.id] * data.frameHeight;
  const behind = Math.min(ancestors, Math.max(room - grown, room / 4));
  reveal(zoomed, Math.min(grown, room - behind), behind);
}

/** Keeps the header and the details in view while a tall graph scrolls. */
function pinBars() {
  const { top, height } = picture.getBoundingClientRect();
  const bottom = Math.min(height, window.innerHeight - top);
  assign(byId("header"), { transform: `translate(0 ${Math.max(0, -top)})` });
  assign(byId("footer"), { transform: `translate(0 ${bottom - data.bottom})` });
}

function draw() {
  const width = picture.getBoundingClientRect().width * (1 - (2 * data.margin) / 100) || 1;
  const extent = zoomed === root ? data.extent : zoomed.value;
  /** @type {(boxes: Box[], edge: number) => import("./layout.js").Extent<Box>[]} */
  const extentsOf = (boxes, edge) =>
    boxes.map((box) => ({ box, start: box.start - edge, value: box.value }));
  const rows = layOutRows({
    ancestors: ancestorsOf(zoomed),
    zoomed: extentsOf(zoomed === root ? feet : [zoomed], zoomed.start),
    childrenOf: (box) => extentsOf(box.children, box.start),
    extent,
    least: Math.min((LEAST_PIXELS * extent) / width, data.leastDrawn),
    width,
  });
  const before = shown;
  shown = new Set();
  for (const placed of rows.flat()) place(placed, width);
  for (const box of before) if (!shown.has(box)) box.element?.setAttribute("display", "none");
  frameLayer.classList.toggle("searching", matches.length > 0);
  controls.reset.hidden = zoomed === root;
  fitHeight(rows.length);
}

/** A stack counts once, however many of its frames match, and not at all if it vanished. */
function matchedValue() {
  let sum = 0;
  let end = 0;
  for (const box of boxes) {
    if (box === feet[1]) break;
    if (box !== root && box.start >= end && matches[data.names[box.id]]) {
      sum += box.value;
      end = box.start + box.value;
    }
  }
  return sum;
}

/**
 * The share of the stacks that match, or its bounds.
 * @param {RegExp} pattern
 */
function matchedShare(pattern) {
  const inBoxes = matchedValue();
  if (!data.index) return percent(inBoxes);
  const { least, most } = boundSearch(data.index, (label) => data.labels[label][0], pattern);
  const [low, high] = [Math.max(least, inBoxes), Math.min(most, root.value)].map(percent);
  return low === high ? low : `${low} to ${high}`;
}

function ignoresCase() {
  return controls.ignoreCase.getAttribute("aria-pressed") === "true";
}

function search() {
  matches = [];
  controls.matched.textContent = "";
  if (!controls.search.value) return;
  try {
    const pattern = new RegExp(controls.search.value, ignoresCase() ? "i" : "");
    matches = data.labels.map(([name]) => pattern.test(name));
    controls.matched.textContent = `Matched: ${matchedShare(pattern)}`;
  } catch {
    controls.matched.textContent = "Not a regular expression";
  }
}

function stateInUrl() {
  return new URLSearchParams(location.hash.slice(1) || location.search);
}

/** Shows the state, and records it in the URL. Back undoes a zoom, or the typing of a search. */
function update() {
  search();
  draw();
  const state = new URLSearchParams();
  if (zoomed !== root) state.set("z", String(zoomed.id));
  if (controls.search.value) state.set("s", controls.search.value);
  if (ignoresCase()) state.set("i", "1");
  const last = stateInUrl();
  const isStep = last.get("z") !== state.get("z") || last.has("s") !== state.has("s");
  try {
    history[isStep ? "pushState" : "replaceState"](null, "", `#${state}`);
  } catch {
    // A sandboxed frame may not change its URL, and works all the same.
  }
}

function restoreFromUrl() {
  const state = stateInUrl();
  zoomed = boxes[Number(state.get("z"))] ?? root;
  controls.search.value = state.get("s") ?? "";
  assign(controls.ignoreCase, { "aria-pressed": String(state.has("i")) });
  search();
  draw();
}

/** @param {Box} box */
function zoom(box) {
  zoomed = box;
  update();
  reveal(box);
}

/** @param {Box | null | undefined} box */
function showDetails(box) {
  const details = byId("details");
  details.textContent = box ? `${data.nameType} ${describe(box)}` : HINT;
  details.classList.toggle("quiet", !box);
}

/** @param {Box | null | undefined} box */
function select(box) {
  if (!box || !shown.has(box)) return;
  selected?.element?.classList.remove("selected");
  selected = box;
  elementOf(box).classList.add("selected");
  showDetails(box);
  reveal(box);
}

/** @param {Box} box */
function widestChild(box) {
  const visible = box.children.filter((child) => shown.has(child));
  return visible.sort((a, b) => b.value - a.value)[0];
}

/**
 * @param {Box} box
 * @param {1 | -1} direction
 */
function neighbour(box, direction) {
  for (let id = box.id + direction; boxes[id]; id += direction) {
    if (data.depths[id] === data.depths[box.id] && shown.has(boxes[id])) return boxes[id];
  }
  return null;
}

function toggleCase() {
  assign(controls.ignoreCase, { "aria-pressed": String(!ignoresCase()) });
  update();
}

function goBack() {
  const wasSearching = controls.search.value !== "";
  controls.search.value = "";
  controls.search.blur();
  if (wasSearching) update();
  else zoom(root);
}

/**
 * @param {KeyboardEvent} event
 * @returns {(() => void) | undefined}
 */
function actionFor(event) {
  const at = selected && shown.has(selected) ? selected : zoomed;
  const focusSearch = () => controls.search.select();
  if (event.ctrlKey || event.metaKey) return { f: focusSearch, i: toggleCase }[event.key];
  if (event.key === "Escape") return goBack;
  const pressesButton = event.key === "Enter" && event.target instanceof HTMLButtonElement;
  if (event.altKey || event.target === controls.search || pressesButton) return undefined;
  return {
    "/": focusSearch,
    F3: focusSearch,
    Enter: () => zoom(at),
    Backspace: () => zoom(zoomed.parent ?? root),
    ArrowLeft: () => select(neighbour(at, -1)),
    ArrowRight: () => select(neighbour(at, 1)),
    [data.inverted ? "ArrowDown" : "ArrowUp"]: () => select(widestChild(at)),
    [data.inverted ? "ArrowUp" : "ArrowDown"]: () => select(at.parent),
  }[event.key];
}

/** @param {Event} event */
function boxAt(event) {
  const element = event.target instanceof Element ? event.target.closest("g") : null;
  return element ? boxOfElement.get(element) : undefined;
}

function addControls() {
  const size = { x: "40%", y: data.fontSize / 2, width: "59%", height: data.fontSize * 2.4 };
  const bar = append(append(byId("header"), SVG, "foreignObject", size), HTML, "div", {
    id: "controls",
  });
  /** @type {(id: string, text: string, title: string) => HTMLElement} */
  const button = (id, text, title) => {
    const element = /** @type {HTMLElement} */ (append(bar, HTML, "button", { id, title }));
    element.textContent = text;
    return element;
  };
  const placeholder = "Search (regular expression)";
  return {
    matched: append(bar, HTML, "span", { id: "matched", role: "status" }),
    reset: button("unzoom", "Reset zoom", "Esc"),
    search: /** @type {HTMLInputElement} */ (
      append(bar, HTML, "input", { id: "search", placeholder, "aria-label": placeholder })
    ),
    ignoreCase: button("ignorecase", "Aa", "Ignore case (Ctrl-I)"),
  };
}

frameLayer.addEventListener("click", (event) => zoom(boxAt(event) ?? zoomed));
frameLayer.addEventListener("mouseover", (event) => showDetails(boxAt(event)));
frameLayer.addEventListener("mouseout", () => showDetails(selected));
controls.search.addEventListener("input", update);
controls.search.addEventListener("change", () => controls.search.blur());
controls.reset.addEventListener("click", () => zoom(root));
controls.ignoreCase.addEventListener("click", toggleCase);
for (const button of [controls.reset, controls.ignoreCase]) {
  // A click leaves the focus where it was, so that the keys go on doing what they did.
  button.addEventListener("mousedown", (event) => event.preventDefault());
}
window.addEventListener("resize", draw);
window.addEventListener("scroll", pinBars);
window.addEventListener("hashchange", () => {
  restoreFromUrl();
  revealZoomed();
});
window.addEventListener("keydown", (event) => {
  const action = actionFor(event);
  if (action) event.preventDefault();
  action?.();
});

history.scrollRestoration = "manual";
picture.classList.add("live");
showDetails(null);
restoreFromUrl();
// A flame grows from the bottom, so a tall one opens there. Without a mouse it may be a program
// that is taking a picture, and those expect the top.
if (zoomed !== root || (window === window.top && matchMedia("(hover: hover)").matches)) {
  revealZoomed();
}
