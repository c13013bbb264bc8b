// What was recorded, how complete it is, and where the weight went.
import { html } from "../dom.js";
import { amount, counted, duration, grouped, percent } from "../format.js";
import { divide, toJob } from "../parts.js";
import { table } from "../table.js";
import { caveat, link, remark, section, sideBySide, tiles } from "../widgets.js";
import { functionTable } from "./functions.js";

/** @import { EventFacts, Gap } from "../facts.js" */
/** @import { Scene } from "../scene.js" */

const TOP_FUNCTIONS = 12;

/** @param {Scene} scene */
function headlines({ job, main, event }) {
  const { input } = job;
  const busyThreads = main.byPart(divide(job, "threads")).filter(Boolean).length;
  const knowsThreads = job.rows.contexts.some(({ tid }) => tid >= 0);
  return tiles("headlines", [
    { label: event.name, text: amount(event, main.value.whole), value: main.value.whole },
    main.showsSamples && {
      label: "samples",
      text: grouped(main.samples.whole),
      value: main.samples.whole,
    },
    input.duration > 0 && { label: "recorded for", text: duration(input.duration) },
    knowsThreads && { label: "threads", text: grouped(busyThreads), value: busyThreads },
    { label: "functions", text: grouped(main.ranked("total").length) },
  ]);
}

/** @param {Scene} scene */
function recordingFacts(scene) {
  const { input, events } = scene.job;
  const facts = {
    Input: `${input.name} (${input.format})`,
    Command: input.commandLine,
    Host: [input.host, input.kernel, input.architecture].filter(Boolean).join(", "),
    CPU: [input.cpu, input.cpus && counted(input.cpus, "CPU")].filter(Boolean).join(", "),
  };
  const list = Object.entries(facts).flatMap(([name, text]) =>
    text ? [html("dt", {}, name), html("dd", {}, text)] : [],
  );
  /** @param {EventFacts} event */
  const totalOf = (event) => event.total / 10 ** event.decimals;
  return section(
    "What was recorded",
    "",
    html("dl", { class: "facts" }, list),
    table(scene, "events", events, 15, [
      {
        name: "Event",
        kind: "name",
        value: ({ name }) => name,
        show: ({ name }) => link(scene, { event: name, points: "", band: "" }, name),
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

/** @param {Gap} gap */
function explainGap({ object, cause, remedy }) {
  return `${object ? `${object}: ` : ""}${cause}; ${remedy}`;
}

/** @param {Scene} scene */
function completeness(scene) {
  const { job, event } = scene;
  const { input } = job;
  const isClean = !event.gaps.length && !input.traceGaps.length && !input.faults && !input.lost;
  return section(
    "How complete it is",
    "of the whole job",
    tiles("completeness", [
      {
        label: "has unnamed frames",
        text: percent(event.unnamedPercent, 100),
        value: event.unnamedPercent,
      },
      {
        label: "has truncated stacks",
        text: percent(event.truncatedPercent, 100),
        value: event.truncatedPercent,
      },
      input.samples > 0 && {
        label: "samples lost",
        text: percent(input.lost, input.lost + input.samples),
      },
      input.throttled > 0 && { label: "times throttled", text: grouped(input.throttled) },
      input.segments > 0 && {
        label: "of the trace has gaps",
        text: percent(input.brokenSegments, input.segments),
      },
    ]),
    input.undecoded && caveat(`Its ${input.undecoded} trace is not decoded.`),
    input.faults > 0 && caveat(`The input is damaged in ${counted(input.faults, "place")}.`),
    input.damage.map(({ file, line, offset, cause }) =>
      remark(`${file}, ${line ? `line ${line}` : `offset ${offset}`}: ${cause}`),
    ),
    event.gaps.length > 0 &&
      table(scene, "gaps", event.gaps, 3, [
        { name: "Weight", value: (gap) => gap.percent, show: (gap) => percent(gap.percent, 100) },
        { name: "Why, and what to do", kind: "prose", value: explainGap },
      ]),
    input.traceGaps.length > 0 &&
      table(scene, "trace-gaps", input.traceGaps, 3, [
        { name: "Gaps", value: ({ count }) => count },
        { name: "Why, and what to do", kind: "prose", value: explainGap },
      ]),
    isClean && !input.undecoded && remark("Nothing is known to be missing."),
  );
}

/** @param {Scene} scene */
function jobList(scene) {
  const { report, event, reference } = scene;
  const rows = report.jobs.map((job) => ({
    job,
    value: scene.counterpart(job)?.value.whole ?? null,
  }));
  const list = table(scene, "jobs", rows, 15, [
    {
      name: "Job",
      kind: "name",
      value: ({ job }) => job.name,
      show: ({ job }) => [
        link(scene, toJob(job), job.name),
        job === reference && " (the reference)",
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
  return section("Jobs", "", list);
}

/** @type {import("../main.js").View} */
export const summaryView = {
  key: "summary",
  title: "Summary",
  draw: (scene) => [
    headlines(scene),
    sideBySide(recordingFacts(scene), completeness(scene)),
    section("Top functions", "by self cost", functionTable(scene, "top", TOP_FUNCTIONS, false)),
    scene.report.jobs.length > 1 && jobList(scene),
  ],
};
