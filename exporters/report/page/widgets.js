// The small pieces that every view is made of.
import { html } from "./dom.js";
import { urlAfter } from "./state.js";

/** @import { Child } from "./dom.js" */
/** @import { ViewModel } from "./view_model.js" */
/** @import { Change, State } from "./state.js" */

/**
 * @param {ViewModel} model
 * @param {Change} change
 * @param {(Child | Child[])[]} children
 */
export function link(model, change, ...children) {
  return html("a", { href: urlAfter(model.state, change) }, ...children);
}

/** @param {string} color */
export function swatch(color) {
  return html("i", { class: "swatch", style: `background: ${color}` });
}

/**
 * A function's name and colour, as a link to its detail pane.
 * @param {ViewModel} model
 * @param {number | string} fn its number or its name
 */
export function functionLink(model, fn) {
  const id = typeof fn === "string" ? model.report.functionIds.get(fn) : fn;
  if (id === undefined) return html("span", {}, `${fn}`);
  const name = model.names[id];
  const href = urlAfter(model.state, { fn: name });
  const attributes = { href, class: "function", title: name, "aria-current": id === model.fn };
  const { inTables, isScoped } = model.report.shortNames[id];
  const clipping = { class: isScoped ? "scoped" : "plain" };
  const text = html("span", clipping, html("bdi", { dir: "ltr" }, inTables));
  return html("a", attributes, swatch(model.colors[id]), text);
}

/**
 * A group of buttons, of which one is pressed.
 * @param {ViewModel} model
 * @param {string} name
 * @param {keyof State} key
 * @param {string} chosen
 * @param {[value: string, text: string][]} options
 * @param {Change} also the state that any of the buttons resets
 */
export function choice(model, name, key, chosen, options, also = {}) {
  const buttons = options.map(([value, text]) => {
    const href = urlAfter(model.state, { ...also, [key]: value });
    return html("a", { href, id: `${key}-${value}`, "aria-current": value === chosen }, text);
  });
  const group = html("span", { class: "choice", role: "group", "aria-label": name }, buttons);
  return options.length > 1 && html("span", { class: "field" }, name, group);
}

/** @param {ViewModel} model */
export function normalizeChoice(model) {
  const chosen = model.state.normalize && "1";
  return choice(model, "Compare", "normalize", chosen, [
    ["", "Absolute"],
    ["1", "Percentages"],
  ]);
}

/**
 * @param {string} name
 * @param {string} id
 * @param {string} chosen
 * @param {[value: string, text: string][]} options
 * @param {(value: string) => void} choose
 */
export function menu(name, id, chosen, options, choose) {
  const items = options.map(([value, text]) => new Option(text, value, false, value === chosen));
  const select = html("select", { id }, items);
  select.addEventListener("change", () => choose(select.value));
  return html("label", { class: "field" }, name, select);
}

/**
 * Shows an active filter, as a link that clears it.
 * @param {ViewModel} model
 * @param {string} text
 * @param {Change} undo
 */
export function chip(model, text, undo) {
  const attributes = { href: urlAfter(model.state, undo), class: "chip", title: "Clear" };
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
 * A warning about something that could mislead the reader.
 * @param {string} text
 */
export function warning(text) {
  return html("p", { class: "caveat", role: "note" }, text);
}

/** @param {string} text */
export function remark(text) {
  return html("p", { class: "quiet" }, text);
}

/**
 * Large figures in a row.
 * @param {string} id
 * @param {({name: string, text: string, value?: number} | false | null)[]} figures
 */
export function tiles(id, figures) {
  const shown = figures.map(
    (figure) =>
      figure &&
      html(
        "div",
        {},
        html("dt", {}, figure.name),
        html("dd", { "data-value": figure.value }, figure.text),
      ),
  );
  return html("dl", { id, class: "tiles" }, shown);
}

/**
 * A legend: a strip of colours between the texts for its two ends.
 * @param {string} low
 * @param {string[]} colors
 * @param {string} high
 */
export function colorScale(low, colors, high) {
  const strip = html("i", { style: `background: linear-gradient(to right, ${colors})` });
  return html("span", { class: "scale" }, low, strip, high);
}
