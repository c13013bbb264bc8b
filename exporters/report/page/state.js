// The state is everything that the reader has chosen, and lives only in the URL. An empty string
// means the default. Every change follows a link, so Back, bookmarks and the keyboard just work.

const BLANK_STATE = {
  // The selection, which every view follows.
  job: "",
  base: "", // the job to compare with
  event: "",
  per: "",
  processes: "", // these three are comma-separated lists
  threads: "",
  cpus: "",
  time: "", // "START,END" as for --time
  search: "",
  fn: "", // the function whose detail is open

  // How the views show it.
  view: "",
  more: "", // a list of "TABLE:ROWS"
  normalize: "",
  color: "",
  inverted: "",
  widths: "",
  zoom: "", // the functions from the root to the box, separated by dots
  across: "",
  cost: "",
  lane: "",
  lanes: "", // what their colours show
  interval: "", // the index in the timeline of the wait or the run that is open
  band: "",
  points: "", // "THREAD,FUNCTION" for one, or the least and greatest of each event for a box
  boxed: "", // the selection in which that box was drawn
  object: "",
  size: "", // of a cell
  top: "", // "RANGE,Y": the heat map shows that address range so many pixels from its top
  cell: "", // an address range in the cell that is open
  between: "", // two objects
  by: "",
  edges: "",
  code: "", // whether the detail shows lines or instructions
};

/** The change that lets go of the points and the band in the Two events view. */
export const NO_POINTS = { points: "", boxed: "", band: "" };

/**
 * Each table also has a key "sort.TABLE": the name of a column, and ":reversed" to reverse it.
 * @typedef {typeof BLANK_STATE & Record<`sort.${string}`, string | undefined>} State
 * @typedef {Partial<State>} Change
 */

/**
 * @param {string} hash of a URL
 * @returns {State}
 */
export function stateOf(hash) {
  const given = [...new URLSearchParams(hash.slice(1))];
  const known = given.filter(([key]) => Object.hasOwn(BLANK_STATE, key) || key.startsWith("sort."));
  return { ...BLANK_STATE, ...Object.fromEntries(known) };
}

export function currentState() {
  return stateOf(location.hash);
}

/**
 * @param {State} from
 * @param {State} to
 * @returns {Change}
 */
export function changeBetween(from, to) {
  const keys = /** @type {(keyof State)[]} */ (Object.keys({ ...from, ...to }));
  const changed = keys.filter((key) => from[key] !== to[key]);
  return Object.fromEntries(changed.map((key) => [key, to[key] ?? ""]));
}

/**
 * @param {State} state
 * @param {Change} change
 */
export function urlAfter(state, change) {
  const parameters = new URLSearchParams();
  for (const [key, value] of Object.entries({ ...state, ...change })) {
    if (value) parameters.set(key, value);
  }
  return `#${parameters}`.replaceAll("%2C", ",").replaceAll("%2F", "/");
}

/** @param {Change} change */
export function go(change) {
  location.hash = urlAfter(currentState(), change);
}

/**
 * Records what the page already shows, such as a scroll position. It is not a step for Back.
 * @param {Change} change
 */
export function amendState(change) {
  history.replaceState(null, "", urlAfter(currentState(), change));
  document.body.dataset.shown = location.hash;
}

/** @param {string} list */
export function itemsOf(list) {
  return list ? list.split(",") : [];
}

/**
 * The state's value if it is one of these, and otherwise the first.
 * @template {string} T
 * @param {string} value
 * @param {readonly T[]} choices
 */
export function oneOf(value, choices) {
  return choices.find((choice) => choice === value) ?? choices[0];
}
