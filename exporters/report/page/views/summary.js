// What was recorded, how complete it is, and where the weight went.
import { html } from "../dom.js";
import { amount, counted, duration, grouped, percent } from "../format.js";
import { groupContexts, toJob } from "../context_groups.js";
import { table } from "../table.js";
import { NO_POINTS } from "../state.js";
import {
  link,
  normalizeChoice,
  remark,
  section,
  sideBySide,
  tiles,
  toolbar,
  warning,
} from "../widgets.js";
import { functionTable, listFunctions } from "./functions.js";

/** @import { EventInfo, Cause } from "../types.js" */
/** @import { ViewModel } from "../view_model.js" */

const TOP_FUNCTIONS = 12;

/**
 * @param {ViewModel} model
 * @param {number} listed how many functions the table has
 */
function headlines({ job, main, event }, listed) {
  const own = main.ranked("total").length;
  const { input } = job;
  const busyThreads = main.byGroup(groupContexts(job, "threads")).filter(Boolean).length;
  const knowsThreads = job.rows.contexts.some(({ tid }) => tid >= 0);
  return tiles("headlines", [
    { name: event.name, text: amount(event, main.value.whole), value: main.value.whole },
    main.showsSamples && {
      name: "samples",
      text: grouped(main.samples.whole),
      value: main.samples.whole,
    },
    input.duration > 0 && { name: "duration", text: duration(input.duration) },
    knowsThreads && { name: "threads", text: grouped(busyThreads), value: busyThreads },
    {
      name: own < listed ? `functions, ${grouped(own)} with ${event.name} here` : "functions",
      text: grouped(listed),
      value: listed,
    },
  ]);
}

/** @param {ViewModel} model */
function recordingSection(model) {
  const { input, events } = model.job;
  const fields = {
    Input: `${input.name} (${input.format})`,
    Command: input.commandLine,
    Host: [input.host, input.kernel, input.architecture].filter(Boolean).join(", "),
    CPU: [input.cpu, input.cpus && counted(input.cpus, "CPU")].filter(Boolean).join(", "),
  };
  const list = Object.entries(fields).flatMap(([name, text]) =>
    text ? [html("dt", {}, name), html("dd", {}, text)] : [],
  );
  /** @param {EventInfo} event */
  const totalOf = (event) => event.total / 10 ** event.decimals;
  return section(
    "What was recorded",
    "",
    html("dl", { class: "facts" }, list),
    table(model, "events", events, 15, [
      {
        name: "Event",
        kind: "name",
        value: ({ name }) => name,
        show: ({ name }) => link(model, { ...NO_POINTS, event: name }, name),
      },
      { name: "Total", value: totalOf, show: (event) => amount(event, totalOf(event)) },
      {
        name: "Samples",
        value: (event) => (event.countsSamples && !event.isExact ? event.samples : null),
      },
      { name: "Stacks", kind: "text", value: ({ stacks }) => stacks },
    ]),
  );
}

/** @param {Cause} cause */
function explainCause({ object, cause, remedy }) {
  return `${object ? `${object}: ` : ""}${cause}; ${remedy}`;
}

/** @param {ViewModel} model */
function completeness(model) {
  const { job, event } = model;
  const { input } = job;
  const isClean = !event.gaps.length && !input.traceGaps.length && !input.faults && !input.lost;
  return section(
    "What is missing",
    "in the whole input, ignoring the selection",
    tiles("completeness", [
      {
        name: "has unnamed frames",
        text: percent(event.unnamedPercent, 100),
        value: event.unnamedPercent,
      },
      {
        name: "has truncated stacks",
        text: percent(event.truncatedPercent, 100),
        value: event.truncatedPercent,
      },
      input.samples > 0 && {
        name: "samples lost",
        text: percent(input.lost, input.lost + input.samples),
      },
      input.throttled > 0 && { name: "times throttled", text: grouped(input.throttled) },
      input.segments > 0 && {
        name: "of the trace has gaps",
        text: percent(input.brokenSegments, input.segments),
      },
    ]),
    input.undecoded && warning(`The ${input.undecoded} trace is not decoded.`),
    input.faults > 0 && warning(`The input is corrupt in ${counted(input.faults, "place")}.`),
    input.damage.map(({ file, line, offset, cause }) =>
      remark(`${file}, ${line ? `line ${line}` : `offset ${offset}`}: ${cause}`),
    ),
    event.gaps.length > 0 &&
      table(model, "gaps", event.gaps, 3, [
        {
          name: "Weight",
          value: (cause) => cause.percent,
          show: (cause) => percent(cause.percent, 100),
        },
        { name: "Why, and what to do", kind: "prose", value: explainCause },
      ]),
    input.traceGaps.length > 0 &&
      table(model, "trace-gaps", input.traceGaps, 3, [
        { name: "Gaps", value: ({ count }) => count },
        { name: "Why, and what to do", kind: "prose", value: explainCause },
      ]),
    isClean && !input.undecoded && remark("Nothing is known to be missing."),
  );
}

/** @param {ViewModel} model */
function jobList(model) {
  const { report, event, reference } = model;
  const rows = report.jobs.map((job) => ({
    job,
    value: model.counterpart(job)?.value.whole ?? null,
  }));
  const list = table(model, "jobs", rows, 15, [
    {
      name: "Input",
      kind: "name",
      value: ({ job }) => job.name,
      show: ({ job }) => [
        link(model, toJob(job), job.name),
        job === reference && " (the baseline)",
      ],
    },
    { name: "Host", kind: "text", value: ({ job }) => job.input.host },
    {
      name: "Duration",
      value: ({ job }) => job.input.duration || null,
      show: ({ job }) => duration(job.input.duration),
    },
    {
      name: event.name,
      value: ({ value }) => value,
      show: ({ value }) => amount(event, value ?? 0),
      hasBars: true,
    },
  ]);
  return section("Inputs", "", list);
}

/** @param {ViewModel} model */
function drawSummary(model) {
  const functions = listFunctions(model);
  return [
    headlines(model, functions.length),
    sideBySide(recordingSection(model), completeness(model)),
    section(
      "Top functions",
      "by self cost",
      model.base && toolbar(normalizeChoice(model)),
      functionTable(model, "top", functions, TOP_FUNCTIONS, false),
    ),
    model.report.jobs.length > 1 && jobList(model),
  ];
}

/** @type {import("../main.js").View} */
export const summaryView = { key: "summary", title: "Summary", draw: drawSummary };
