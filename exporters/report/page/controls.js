// The bar in which the selection is made, and what must be said about it on every view.
import { html } from "./dom.js";
import { amount, counted, grouped, percent, significant } from "./format.js";
import { PART_TITLES, divide, kindsOfPart, toJob } from "./parts.js";
import { NO_DIVISOR } from "./scene.js";
import { go, itemsOf } from "./state.js";
import { caveat, chip, menu, remark } from "./widgets.js";

/** @import { PartKind } from "./parts.js" */
/** @import { Scene } from "./scene.js" */

/** @param {Scene} scene */
function jobMenus({ report: { jobs }, job, reference }) {
  /** @type {[string, string][]} */
  const options = jobs.map(({ index, name }) => [`${index}`, name]);
  return [
    menu("Job", "job", `${job.index}`, options, (index) => go(toJob(jobs[Number(index)]))),
    menu("against", "base", `${reference.index}`, options, (base) => go({ base })),
  ];
}

/** @param {Scene} scene */
function eventMenus({ job, event, per }) {
  /** @type {[string, string][]} */
  const options = job.events.map(({ name }) => [name, name]);
  const others = options.filter(([name]) => name !== event.name);
  const unpicked = { points: "", band: "" };
  return [
    menu("Event", "event", event.name, options, (event) => go({ ...unpicked, event })),
    menu("per", "per", per?.name ?? NO_DIVISOR, [[NO_DIVISOR, "–"], ...others], (per) =>
      go({ ...unpicked, per }),
    ),
  ];
}

/**
 * A list of boxes to tick. There can be thousands, so it is made when it is opened.
 * @param {Scene} scene
 * @param {PartKind} kind
 */
function partPicker({ job, state }, kind) {
  const { parts } = divide(job, kind);
  const chosen = itemsOf(state[kind]);
  const count = chosen.length ? `${chosen.length} of ${parts.length}` : `all ${parts.length}`;
  const id = `pick-${kind}`;
  const wasOpen = document.getElementById(id)?.hasAttribute("open");
  const list = html("div");
  const summary = html("summary", { id: `${id}-button` }, `${PART_TITLES[kind]}: ${count}`);
  const picker = html(
    "details",
    { id, class: chosen.length > 0 && "active", open: wasOpen },
    summary,
    list,
  );
  const fill = () => {
    for (const { key, name } of list.firstChild ? [] : parts) {
      const isChosen = chosen.includes(key);
      const box = html("input", { type: "checkbox", id: `${kind}-${key}`, checked: isChosen });
      const after = isChosen ? chosen.filter((other) => other !== key) : [...chosen, key];
      box.addEventListener("change", () => go({ [kind]: after.join() }));
      list.append(html("label", {}, box, name));
    }
  };
  if (wasOpen) fill();
  picker.addEventListener("toggle", fill);
  return picker;
}

/** @param {Scene} scene */
function searchField({ state }) {
  const input = html("input", {
    id: "search",
    type: "search",
    value: state.search,
    placeholder: "Search stacks (regex)",
    "aria-label": "Keep only the stacks that have a function matching this regular expression",
  });
  input.addEventListener("change", () => go({ search: input.value }));
  input.addEventListener("input", () => input.value || go({ search: "" }));
  return input;
}

/** @param {Scene} scene */
export function selectedWeight({ job, main, event, divisor }) {
  const { whole } = main.value;
  const all = event.total / 10 ** event.decimals;
  const facts = [
    main.showsSamples && counted(main.samples.whole, "sample"),
    whole < all * (1 - 1e-12) && `${percent(whole, all)}`,
    divisor && `ratio ${significant(whole / divisor.value.whole)}`,
  ];
  const rest = facts.filter(Boolean).map((fact) => ` · ${fact}`);
  const name = (job.events.length === 1 || !main.showsSamples) && ` ${event.name}`;
  const total = html("b", { id: "selected", "data-value": whole }, amount(event, whole));
  return html("span", { class: "weight", role: "status", title: event.name }, total, name, rest);
}

/** @param {Scene} scene */
export function drawControls(scene) {
  const { report, job, window, state } = scene;
  const varied = kindsOfPart(job);
  const kinds = /** @type {PartKind[]} */ (Object.keys(PART_TITLES));
  return html(
    "div",
    { class: "toolbar controls" },
    report.jobs.length > 1 && jobMenus(scene),
    job.events.length > 1 && eventMenus(scene),
    kinds.map((kind) => {
      if (varied.includes(kind)) return partPicker(scene, kind);
      return state[kind] && chip(scene, `${PART_TITLES[kind]}: ${state[kind]}`, { [kind]: "" });
    }),
    window && chip(scene, `${window[0] / 1e9} – ${window[1] / 1e9} s`, { time: "" }),
    searchField(scene),
  );
}

/** @param {Scene} scene */
export function selectionCaveats(scene) {
  const { job, reference, state, window, matches, event, base } = scene;
  const shown = base ? [job, reference] : [job];
  const pruned = shown.find(({ tree }) => tree.isPruned);
  const sampled =
    (window || state.view === "time") && shown.find(({ moments }) => moments.isSampled);
  return [
    state.search &&
      !matches &&
      caveat("The search is not a regular expression, so it is left out."),
    reference !== job &&
      !base &&
      caveat(`Nothing is compared: ${reference.name} lacks ${event.name} in this unit, or times.`),
    base &&
      (state.threads || state.processes) &&
      remark("In other jobs, the chosen threads stand for all that have the same names."),
    pruned &&
      caveat(
        `To keep this file small, the rarest stacks of ${pruned.name} have [pruned] in place of ` +
          "some callers, which callers, lines and searches therefore miss. " +
          (window || matches
            ? "With a time window or a search, totals may be too low."
            : "Each function's self and total cost is exact."),
      ),
    sampled &&
      caveat(
        `This file has ${grouped(sampled.moments.time.length)} moments of ${sampled.name}, which ` +
          "stand for the rest. So figures over time, or within a window, are estimates.",
      ),
  ];
}
