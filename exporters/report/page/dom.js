// DOM helpers. Text only ever becomes a text node or an attribute's value, and is never parsed.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | null | undefined>} Attributes */

export const FONT = "12px system-ui, sans-serif";

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes those that are false or missing are left out
 * @param {(Child | Child[])[]} children likewise
 */
function populate(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value || value === 0) element.setAttribute(name, `${value}`);
  }
  for (const child of children.flat()) if (child) element.append(child);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {(Child | Child[])[]} children
 */
export function html(tag, attributes = {}, ...children) {
  return populate(document.createElement(tag), attributes, children);
}

/**
 * @param {string} tag
 * @param {Attributes} attributes
 * @param {(Child | Child[])[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  return populate(
    document.createElementNS("http://www.w3.org/2000/svg", tag),
    attributes,
    children,
  );
}

/**
 * A canvas that is sharp on any screen, and can have the focus.
 * @param {string} id
 * @param {string} ariaLabel for screen readers
 * @param {number} width
 * @param {number} height
 */
export function makeCanvas(id, ariaLabel, width, height) {
  const canvas = html("canvas", {
    id,
    tabindex: 0,
    role: "application",
    "aria-label": ariaLabel,
    width: Math.round(width * devicePixelRatio),
    height: Math.round(height * devicePixelRatio),
    style: `width: ${width}px; height: ${height}px`,
  });
  const options = { willReadFrequently: true }; // a canvas that is painted once needs no GPU
  const ctx = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d", options));
  ctx.scale(devicePixelRatio, devicePixelRatio);
  ctx.font = FONT;
  ctx.textBaseline = "middle";
  return { canvas, ctx };
}

/**
 * @param {HTMLElement} element
 * @param {Record<string, () => void>} actions by the name of the key
 */
export function onKeys(element, actions) {
  element.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(actions, event.key))
      return;
    event.preventDefault();
    actions[event.key]();
  });
}

/**
 * Distinguishes a drag from a click. Points are in pixels, relative to the element.
 * @typedef {{x: number, y: number}} Point
 * @param {HTMLElement} element
 * @param {object} on
 * @param {(from: Point, to: Point) => void} on.drag
 * @param {(from: Point, to: Point) => void} [on.drop]
 * @param {(at: Point) => void} on.click
 */
export function onDrag(element, { drag, drop, click }) {
  const slack = 4;
  /** @type {Point | null} */
  let from = null;
  let hasMoved = false;
  /** @param {PointerEvent} event */
  const pointOf = (event) => ({ x: event.offsetX, y: event.offsetY });
  element.addEventListener("pointerdown", (event) => {
    [from, hasMoved] = [event.button ? null : pointOf(event), false];
    element.setPointerCapture(event.pointerId);
  });
  element.addEventListener("pointermove", (event) => {
    if (!from) return;
    hasMoved ||= Math.hypot(event.offsetX - from.x, event.offsetY - from.y) > slack;
    if (hasMoved) drag(from, pointOf(event));
  });
  element.addEventListener("pointerup", (event) => {
    if (from && hasMoved) drop?.(from, pointOf(event));
    else if (from) click(from);
    from = null;
  });
  element.addEventListener("pointercancel", () => (from = null));
}

/**
 * Shows an element that lies over a picture, from one corner to the opposite one.
 * @param {HTMLElement} element
 * @param {Point} one
 * @param {Point} other
 */
export function showBetween(element, one, other) {
  element.hidden = false;
  element.style.left = `${Math.min(one.x, other.x)}px`;
  element.style.top = `${Math.min(one.y, other.y)}px`;
  element.style.width = `${Math.abs(one.x - other.x)}px`;
  element.style.height = `${Math.abs(one.y - other.y)}px`;
}

/**
 * Shows the page's single tooltip next to a point in an element.
 * @param {Element} element
 * @param {Point} point
 * @param {string[]} lines none to hide it
 */
export function showTip(element, { x, y }, [title, ...lines]) {
  const tip = /** @type {HTMLElement} */ (document.getElementById("tip"));
  tip.hidden = title === undefined;
  tip.replaceChildren(html("b", {}, title), ...lines.map((line) => html("div", {}, line)));
  const { left, top } = element.getBoundingClientRect();
  const isLow = top + y + 20 + tip.offsetHeight > innerHeight;
  tip.style.left = `${Math.max(Math.min(left + x + 12, innerWidth - tip.offsetWidth - 20), 0)}px`;
  tip.style.top = `${top + y + (isLow ? -12 - tip.offsetHeight : 16)}px`;
}

/**
 * @param {HTMLElement} element
 * @param {(at: Point) => string[]} describe
 */
export function onHover(element, describe) {
  element.addEventListener("pointermove", ({ offsetX: x, offsetY: y }) => {
    showTip(element, { x, y }, describe({ x, y }));
  });
  for (const type of ["pointerleave", "blur"]) {
    element.addEventListener(type, () => showTip(element, { x: 0, y: 0 }, []));
  }
}
