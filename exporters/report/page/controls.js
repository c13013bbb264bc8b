// The toolbar that sets the selection, and the warnings about the selection that every view shows.
import { html } from "./dom.js";
import { amount, counted, duration, grouped, percent, ratioText, significant } from "./format.js";
import { GROUP_TITLES, groupContexts, varyingKinds, toJob } from "./context_groups.js";
import { NO_DIVISOR } from "./view_model.js";
import { NO_POINTS, go, itemsOf } from "./state.js";
import { warning, chip, menu, remark, toolbar } from "./widgets.js";

/** @import { GroupKind } from "./context_groups.js" */
/** @import { ViewModel } from "./view_model.js" */

/** @param {ViewModel} model */
function jobMenus({ report: { jobs }, job, reference }) {
  /** @type {[string, string][]} */
  const options = jobs.map(({ index, name }) => [`${index}`, name]);
  return [
    menu("Input", "job", `${job.index}`, options, (index) => go(toJob(jobs[Number(index)]))),
    menu("against", "base", `${reference.index}`, options, (base) => go({ base })),
  ];
}

/** @param {ViewModel} model */
function eventMenus({ job, event, per }) {
  /** @type {[string, string][]} */
  const options = job.events.map(({ name }) => [name, name]);
  const others = options.filter(([name]) => name !== event.name);
  return [
    menu("Event", "event", event.name, options, (event) => go({ ...NO_POINTS, event })),
    menu("per", "per", per?.name ?? NO_DIVISOR, [[NO_DIVISOR, "–"], ...others], (per) =>
      go({ ...NO_POINTS, per }),
    ),
  ];
}

/**
 * A list of checkboxes. There can be thousands, so they are created when the list is opened.
 * @param {ViewModel} model
 * @param {GroupKind} kind
 */
function groupPicker({ job, state }, kind) {
  const { groups } = groupContexts(job, kind);
  const chosen = itemsOf(state[kind]);
  const count = chosen.length ? `${chosen.length} of ${groups.length}` : `all ${groups.length}`;
  const id = `pick-${kind}`;
  const wasOpen = document.getElementById(id)?.hasAttribute("open");
  const list = html("div");
  const summary = html("summary", { id: `${id}-button` }, `${GROUP_TITLES[kind]}: ${count}`);
  const picker = html(
    "details",
    { id, class: chosen.length > 0 && "active", open: wasOpen },
    summary,
    list,
  );
  const fill = () => {
    for (const { key, name } of list.firstChild ? [] : groups) {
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

/** @param {ViewModel} model */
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
  input.addEventListener("keydown", (event) => {
    if (event.key !== "Escape") return;
    event.preventDefault(); // which would clear the field
    input.value = state.search;
  });
  return input;
}

/** @param {ViewModel} model */
function windowText({ state }) {
  const [start, end] = itemsOf(state.time).map((time) =>
    time && !time.endsWith("%") ? `${time} s` : time,
  );
  return `${start || "the start"} – ${end || "the end"}`;
}

/**
 * Says that a view has nothing to show, and offers to undo each part of the selection.
 * @param {ViewModel} model
 * @param {string} text
 */
export function emptyNotice(model, text) {
  const { state, window } = model;
  const kinds = /** @type {GroupKind[]} */ (Object.keys(GROUP_TITLES));
  const chips = [
    window && chip(model, windowText(model), { time: "" }),
    state.search && chip(model, `Search: ${state.search}`, { search: "" }),
    ...kinds.map(
      (kind) => state[kind] && chip(model, `${GROUP_TITLES[kind]}: ${state[kind]}`, { [kind]: "" }),
    ),
  ];
  return [warning(text), chips.some(Boolean) && toolbar(remark("Clear"), chips)];
}

/** @param {ViewModel} model */
export function selectedWeight({ job, main, event, divisor }) {
  const { whole } = main.value;
  const all = event.total / 10 ** event.decimals;
  const figures = [
    main.showsSamples && counted(main.samples.whole, "sample"),
    whole < all * (1 - 1e-12) && `${percent(whole, all)}`,
    divisor && ratioText(whole / divisor.value.whole, event, divisor.event),
  ];
  const rest = figures.filter(Boolean).map((figure) => ` · ${figure}`);
  const name = (job.events.length === 1 || !main.showsSamples) && ` ${event.name}`;
  const total = html("b", { id: "selected", "data-value": whole }, amount(event, whole));
  const title = `${event.name}: ${total.textContent}${rest.join("")}`;
  return html("span", { class: "weight", role: "status", title }, total, name, rest);
}

/** @param {ViewModel} model */
export function drawControls(model) {
  const { report, job, window, state } = model;
  const varied = varyingKinds(job);
  const kinds = /** @type {GroupKind[]} */ (Object.keys(GROUP_TITLES));
  return html(
    "div",
    { class: "toolbar controls" },
    report.jobs.length > 1 && jobMenus(model),
    job.events.length > 1 && eventMenus(model),
    kinds.map((kind) => {
      if (varied.includes(kind)) return groupPicker(model, kind);
      return state[kind] && chip(model, `${GROUP_TITLES[kind]}: ${state[kind]}`, { [kind]: "" });
    }),
    window && chip(model, windowText(model), { time: "" }),
    model.base &&
      state.normalize &&
      chip(model, `Baseline scaled × ${significant(model.baseScale)}`, { normalize: "" }),
    searchField(model),
  );
}

/** @param {ViewModel} model */
export function selectionWarnings(model) {
  const { job, reference, state, window, matches, event, base } = model;
  const shown = base ? [job, reference] : [job];
  const pruned = shown.find(({ tree }) => tree.isPruned);
  const timed = window || state.view === "time" ? shown : [];
  const sampled = !event.isDerived && timed.find(({ timeline }) => timeline.isSampled);
  const merged =
    (event.isDerived || state.view === "time") &&
    timed.find(({ timeline }) => timeline.intervals?.grain);
  return [
    state.search &&
      !matches &&
      warning("The search is not a valid regular expression, so it is ignored."),
    state.time &&
      !window &&
      job.timeline.time.length > 0 &&
      warning("The time range is not START,END in seconds or percent, so it is ignored."),
    reference !== job &&
      !base &&
      warning(
        `Nothing is compared: ${reference.name} has no ${event.name} in the same unit, ` +
          "or has no timestamps for the time range.",
      ),
    base &&
      (state.threads || state.processes) &&
      remark("In the other inputs, all threads with the same names are selected."),
    pruned &&
      warning(
        `To keep this file small, the rarest stacks of ${pruned.name} have [pruned] in place of ` +
          "some callers. Caller lists, line costs and searches do not see those frames. " +
          (window || matches
            ? "With a time range or a search, totals may be too low."
            : "Each function's self and total cost is exact."),
      ),
    sampled &&
      warning(
        `To stay small, this file has times for only ${grouped(sampled.timeline.time.length)} ` +
          `samples of ${sampled.name}. Figures over time, or within a time range, ` +
          "are estimates.",
      ),
    merged &&
      warning(
        `To keep this file small, the waits and runs of ${merged.name} that are shorter than ` +
          `${duration(merged.timeline.intervals?.grain ?? 0)} are merged with their neighbours. ` +
          "Their times are only that precise, and each merged group shows one stack. For more " +
          "detail, make the report with --time.",
      ),
  ];
}
