// The small pieces that every view is made of.
import { html } from "./dom.js";
import { urlAfter } from "./state.js";

/** @import { Child } from "./dom.js" */
/** @import { Scene } from "./scene.js" */
/** @import { Change, State } from "./state.js" */

/**
 * @param {Scene} scene
 * @param {Change} change
 * @param {(Child | Child[])[]} children
 */
export function link(scene, change, ...children) {
  return html("a", { href: urlAfter(scene.state, change) }, ...children);
}

/** @param {string} color */
export function swatch(color) {
  return html("i", { class: "swatch", style: `background: ${color}` });
}

/**
 * A function's name, in its colour, leading to its detail.
 * @param {Scene} scene
 * @param {number | string} fn its number or its name
 */
export function functionLink(scene, fn) {
  const id = typeof fn === "string" ? scene.report.functionIds.get(fn) : fn;
  if (id === undefined) return html("span", {}, `${fn}`);
  const name = scene.names[id];
  const href = urlAfter(scene.state, { fn: name });
  const attributes = { href, class: "function", title: name, "aria-current": id === scene.fn };
  return html("a", attributes, swatch(scene.colors[id]), name);
}

/**
 * Buttons of which one is pressed.
 * @param {Scene} scene
 * @param {string} label
 * @param {keyof State} key
 * @param {string} chosen
 * @param {[value: string, text: string][]} options
 * @param {Change} also what any of them resets
 */
export function choice(scene, label, key, chosen, options, also = {}) {
  const buttons = options.map(([value, text]) => {
    const href = urlAfter(scene.state, { ...also, [key]: value });
    return html("a", { href, id: `${key}-${value}`, "aria-current": value === chosen }, text);
  });
  const group = html("span", { class: "choice", role: "group", "aria-label": label }, buttons);
  return options.length > 1 && html("span", { class: "field" }, label, group);
}

/** @param {Scene} scene */
export function normalizeChoice(scene) {
  const chosen = scene.state.normalize && "1";
  return choice(scene, "Compare", "normalize", chosen, [
    ["", "Amounts"],
    ["1", "Shares"],
  ]);
}

/**
 * @param {string} label
 * @param {string} id
 * @param {string} chosen
 * @param {[value: string, text: string][]} options
 * @param {(value: string) => void} choose
 */
export function menu(label, id, chosen, options, choose) {
  const items = options.map(([value, text]) => new Option(text, value, false, value === chosen));
  const select = html("select", { id }, items);
  select.addEventListener("change", () => choose(select.value));
  return html("label", { class: "field" }, label, select);
}

/**
 * Something that is in force, and a way to end it.
 * @param {Scene} scene
 * @param {string} text
 * @param {Change} undo
 */
export function chip(scene, text, undo) {
  const attributes = { href: urlAfter(scene.state, undo), class: "chip", title: "Clear" };
  return html("a", attributes, `${text} ✕`);
}

/** @param {(Child | Child[])[]} children */
export function toolbar(...children) {
  return html("div", { class: "toolbar" }, ...children);
}

/**
 * @param {string} title
 * @param {string} explanation
 * @param {(Child | Child[])[]} children
 */
export function section(title, explanation, ...children) {
  const heading = html("h2", {}, title, explanation && html("small", {}, explanation));
  return html("section", {}, heading, ...children);
}

/** @param {Child[]} children */
export function sideBySide(...children) {
  return html("div", { class: "side-by-side" }, children);
}

/**
 * What the reader must know so as not to be misled.
 * @param {string} text
 */
export function caveat(text) {
  return html("p", { class: "caveat", role: "note" }, text);
}

/** @param {string} text */
export function remark(text) {
  return html("p", { class: "quiet" }, text);
}

/**
 * Large figures in a row.
 * @param {string} id
 * @param {({label: string, text: string, value?: number} | false | null)[]} figures
 */
export function tiles(id, figures) {
  const shown = figures.map(
    (figure) =>
      figure &&
      html(
        "div",
        {},
        html("dt", {}, figure.label),
        html("dd", { "data-value": figure.value }, figure.text),
      ),
  );
  return html("dl", { id, class: "tiles" }, shown);
}

/**
 * The colours of a scale, between what its ends mean.
 * @param {string} low
 * @param {string[]} colors
 * @param {string} high
 */
export function colorScale(low, colors, high) {
  const strip = html("i", { style: `background: linear-gradient(to right, ${colors})` });
  return html("span", { class: "scale" }, low, strip, high);
}
