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
  time: "", // "START,END" in seconds
  search: "",
  fn: "", // the function whose detail is open

  // How the views show it.
  view: "",
  sort: "", // "TABLE:COLUMN", and ":up" to reverse it
  more: "", // "TABLE:ROWS"
  normalize: "",
  color: "",
  inverted: "",
  widths: "",
  zoom: "", // the functions from the root to the box, separated by dots
  across: "",
  cost: "",
  lane: "",
  band: "",
  points: "", // the least and greatest of each event
  object: "",
  size: "", // of a cell
  top: "", // the address range that the heat map is scrolled to
  cell: "", // an address range in the cell that is open
  between: "", // two objects
  by: "",
  edges: "",
};

/** @typedef {typeof BLANK_STATE} State */
/** @typedef {Partial<State>} Change */

/** @returns {State} */
export function currentState() {
  const given = new URLSearchParams(location.hash.slice(1));
  const entries = Object.keys(BLANK_STATE).map((key) => [key, given.get(key) ?? ""]);
  return Object.fromEntries(entries);
}

/**
 * @param {State} state
 * @param {Change} change
 */
export function urlAfter(state, change) {
  const entries = Object.entries({ ...state, ...change }).filter(([, value]) => value);
  return `#${new URLSearchParams(entries)}`.replaceAll("%2C", ",").replaceAll("%2F", "/");
}

/** @param {Change} change */
export function go(change) {
  location.hash = urlAfter(currentState(), change);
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
