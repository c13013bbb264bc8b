// Resolves the URL's state into what the views draw from: the job, the events and their measures. A
// URL can say anything, so a value that does not fit this report falls back to the default.
import { Measure } from "./measure.js";
import { contextTest, counterpartTest } from "./context_groups.js";
import { itemsOf } from "./state.js";

/** @import { EventInfo } from "./types.js" */
/** @import { Job, Report } from "./data.js" */
/** @import { Change, State } from "./state.js" */

const MEASURES_KEPT_FOR_A_JOB = 8;
export const NO_DIVISOR = "none";

/**
 * An LRU cache, since most clicks do not change the selection.
 * @type {Map<Job, Map<string, Measure>>}
 */
const recentMeasures = new Map();

/**
 * @param {Job} job
 * @param {string} key
 * @param {() => Measure} make
 */
function cachedMeasure(job, key, make) {
  const recent = recentMeasures.get(job) ?? new Map();
  const measure = recent.get(key) ?? make();
  recent.delete(key);
  recentMeasures.set(job, recent.set(key, measure));
  if (recent.size > MEASURES_KEPT_FOR_A_JOB) recent.delete(recent.keys().next().value);
  return /** @type {Measure} */ (measure);
}

/**
 * Reads a window as --time does: each end is in seconds or percent, or is left open. Returns null
 * for anything else, and for a job that has no times. A percent is of as much as the report has.
 * @param {string} text
 * @param {Job} job
 * @returns {[number, number] | null}
 */
function parseWindow(text, { timeline, input, isPart }) {
  const whole = isPart ? timeline.end : input.duration;
  const ends = itemsOf(text).map((end, index) => {
    const isPercent = end.endsWith("%");
    const number = Number(isPercent ? end.slice(0, -1) : end);
    if (!end) return index ? Infinity : timeline.start;
    if (isPercent && index && number >= 100) return Infinity;
    return Math.round(number * (isPercent ? whole / 100 : 1e9));
  });
  return timeline.time.length && ends.length === 2 && ends[0] < ends[1] ? [ends[0], ends[1]] : null;
}

/**
 * By function: 1 if the search matches it. Null if the search is empty or invalid.
 * @param {string} search
 * @param {string[]} names
 */
function findMatches(search, names) {
  try {
    const pattern = new RegExp(search);
    return search ? Uint8Array.from(names, (name) => Number(pattern.test(name))) : null;
  } catch {
    return null;
  }
}

export class ViewModel {
  /** The view's width in pixels. */
  width = 0;

  /**
   * @param {Report} report
   * @param {string[]} colors by function
   * @param {State} state
   */
  constructor(report, colors, state) {
    const { jobs, reference } = report;
    this.report = report;
    this.colors = colors;
    this.state = state;
    this.names = report.names;
    this.reference = jobs[parseInt(state.base)] ?? jobs[reference];
    this.job = jobs[parseInt(state.job)] ?? jobs.find((job) => job.index !== reference) ?? jobs[0];

    const { events, opensOnRatio } = this.job;
    this.event = events.find((event) => event.name === state.event) ?? events[0];
    const per = state.per || (opensOnRatio ? events[1].name : NO_DIVISOR);
    this.per = events.find((event) => event.name === per && event !== this.event) ?? null;
    this.window = parseWindow(state.time, this.job);
    this.matches = findMatches(state.search, report.names);
    this.fn = state.fn ? (report.functionIds.get(state.fn) ?? null) : null;
    this.main = this.measure(this.event);
  }

  /**
   * @param {EventInfo} event
   * @param {Job} job whose event it is
   */
  measure(event, job = this.job) {
    const { state, matches } = this;
    const window = this.window && parseWindow(state.time, job);
    const keeps = job === this.job ? contextTest(state) : counterpartTest(state, this.job);
    const contexts = job.rows.contexts.map(keeps);
    const key = JSON.stringify([event.name, contexts.map(Number), window, state.search]);
    const filter = { keeps, window, matches };
    return cachedMeasure(job, key, () => new Measure(job, event, filter, this.names.length));
  }

  /**
   * The same selection in another job, or null if that job lacks the event or a needed timeline.
   * @param {Job} job
   */
  counterpart(job, { name, counted, unit } = this.event) {
    const alike = job.events.filter((other) => other.counted === counted && other.unit === unit);
    const event = alike.find((other) => other.name === name) ?? alike[0];
    return event && (!this.window || job.timeline.time.length) ? this.measure(event, job) : null;
  }

  /**
   * The model of the same report in another state.
   * @param {Change} change
   */
  after(change) {
    return new ViewModel(this.report, this.colors, { ...this.state, ...change });
  }

  /** Whether any of the job's event is left out. */
  get isNarrowed() {
    const { window, matches, keeps } = this.main.filter;
    return Boolean(window || matches) || !this.job.rows.contexts.every(keeps);
  }

  get divisor() {
    return this.per && this.measure(this.per);
  }

  get base() {
    return this.reference === this.job ? null : this.counterpart(this.reference);
  }

  /** How often functions were entered, which only a trace knows. */
  get calls() {
    const event = this.job.events.find(({ countsCalls }) => countsCalls);
    return event ? this.measure(event) : null;
  }

  /**
   * The factor by which the reference's values are multiplied. A search does not change it, so a
   * function's change is the same whether or not the other stacks are shown.
   * @returns {number}
   */
  get baseScale() {
    if (!this.state.normalize) return 1;
    const { base, main } = this.state.search ? this.after({ search: "" }) : this;
    return base?.value.whole && main.value.whole ? main.value.whole / base.value.whole : 1;
  }
}
