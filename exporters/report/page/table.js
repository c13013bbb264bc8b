// Tables that sort by any column, and show a long list a part at a time.
import { html } from "./dom.js";
import { amount, grouped, percent, ratioUnit, signed, significant } from "./format.js";
import { itemsOf, urlAfter } from "./state.js";
import { functionLink, link, remark } from "./widgets.js";

/** @import { Child } from "./dom.js" */
/** @import { Measure } from "./measure.js" */
/** @import { EventInfo } from "./types.js" */
/** @import { ViewModel } from "./view_model.js" */

/**
 * @template Row
 * @typedef {object} TableColumn
 * @property {string} name which also stands for it in the URL
 * @property {string} [note] goes beneath the name, as a unit does
 * @property {(row: Row) => number | string | null} value the sort key; null for none
 * @property {(row: Row) => Child | Child[]} [show] by default, the value
 * @property {"name" | "text" | "prose"} [kind] by default, a number. A name takes the spare room.
 * @property {boolean} [hasBars] draws bars in proportion; the greatest value fills its cell
 * @property {boolean} [lacksRoom] leaves it out, unless the table is sorted by it
 * @property {(row: Row) => boolean} [sortsLast] in either direction, as an empty cell does
 */

const MORE_ROWS = 200;
const REVERSED = ":reversed";

/**
 * The attributes of a number's cell that has a bar beneath it.
 * @param {number} share from 0 to 1
 */
export function barAttributes(share) {
  return { class: "number bar", style: `--share: ${(100 * share || 0).toFixed(1)}` };
}

/**
 * @template Row
 * @param {TableColumn<Row>} column
 * @param {Row} row
 * @param {number} greatest of the column's values
 */
function cellOf({ value, show, kind, hasBars }, row, greatest) {
  const plain = value(row);
  const text = typeof plain === "number" ? grouped(plain) : plain;
  const attributes = {
    class: kind ?? "number",
    ...(hasBars && barAttributes(Number(plain) / greatest)),
    title: kind !== "prose" && plain !== null && `${plain}`,
    "data-value": typeof plain === "number" && plain,
  };
  return html("td", attributes, plain !== null && (show ? show(row) : text));
}

/**
 * Numbers descend and texts ascend, unless reversed. Empty cells are always last.
 * @template Row
 * @param {Row[]} rows
 * @param {TableColumn<Row>} column
 * @param {boolean} isReversed
 */
function sortedRows(rows, { value, kind, sortsLast }, isReversed) {
  const sign = Boolean(kind) === isReversed ? -1 : 1;
  const keyed = rows.map((row) => ({ row, key: sortsLast?.(row) ? null : value(row) }));
  keyed.sort(({ key: a }, { key: b }) => {
    if (a === null || b === null) return Number(a === null) - Number(b === null);
    return sign * (Number(a > b) - Number(a < b));
  });
  return keyed.map(({ row }) => row);
}

/**
 * @template Row
 * @param {ViewModel} model
 * @param {string} id
 * @param {Row[]} rows in their usual order
 * @param {number} length how many rows to show at first
 * @param {(TableColumn<Row> | false | null)[]} wanted
 */
export function table(model, id, rows, length, wanted) {
  if (!rows.length) return remark("None.");
  const sort = model.state[`sort.${id}`];
  const all = wanted.filter((column) => !!column);
  const sortColumn = all.find(({ name }) => sort === name || sort === name + REVERSED);
  const isReversed = sort !== sortColumn?.name;
  const columns = all.filter((column) => !column.lacksRoom || column === sortColumn);
  const sorted = sortColumn ? sortedRows(rows, sortColumn, isReversed) : rows;
  const lengths = itemsOf(model.state.more);
  const own = lengths.find((item) => item.startsWith(`${id}:`));
  const shown = sorted.slice(0, Number(own?.slice(id.length + 1)) || length);

  const headings = columns.map((column) => {
    const { name, note, kind } = column;
    const href = urlAfter(model.state, { [`sort.${id}`]: sort === name ? name + REVERSED : name });
    const order = Boolean(kind) === isReversed ? "descending" : "ascending";
    return html(
      "th",
      { class: kind ?? "number", "aria-sort": column === sortColumn && order },
      html("a", { id: `${id}-${name.replace(/\s/g, "-")}`, href, title: name }, name),
      note && html("small", {}, note),
    );
  });
  const greatest = columns.map(({ value, hasBars }) =>
    hasBars ? shown.reduce((most, row) => Math.max(most, Number(value(row))), 0) : 0,
  );
  const lines = shown.map((row) => {
    const cells = columns.map((column, index) => cellOf(column, row, greatest[index]));
    return html("tr", {}, cells);
  });
  const left = rows.length - shown.length;
  const longer = [...lengths.filter((item) => item !== own), `${id}:${shown.length + MORE_ROWS}`];
  const more = link(model, { more: longer.join() }, `${grouped(left)} more…`);
  more.id = `${id}-more`;
  return html(
    "div",
    { class: "table" },
    html("table", { id }, html("thead", {}, html("tr", {}, headings)), html("tbody", {}, lines)),
    left > 0 && more,
  );
}

/**
 * @template Row
 * @param {ViewModel} model
 * @param {string} name
 * @param {(row: Row) => number} functionOf
 * @returns {TableColumn<Row>}
 */
export function functionColumn(model, name, functionOf) {
  return {
    name,
    kind: "name",
    value: (row) => model.names[functionOf(row)],
    show: (row) => functionLink(model, functionOf(row)),
  };
}

/**
 * @template Row
 * @param {Pick<Measure, "event">} measure
 * @param {string} name
 * @param {(row: Row) => number} value
 * @returns {TableColumn<Row>}
 */
export function amountColumn({ event }, name, value) {
  return { name, value, show: (row) => amount(event, value(row)) };
}

/**
 * @template Row
 * @param {number} whole
 * @param {string} name
 * @param {(row: Row) => number} part
 * @returns {TableColumn<Row>}
 */
export function shareColumn(whole, name, part) {
  return {
    name,
    value: (row) => (whole ? (100 * part(row)) / whole : null),
    show: (row) => percent(part(row), whole),
    hasBars: true,
  };
}

/**
 * A row that has only the first event has an infinite ratio. One that lacks the first event sorts
 * last, since such rows are many and are all alike.
 * @template Row
 * @param {string} name
 * @param {[EventInfo, EventInfo]} events
 * @param {(row: Row) => number} above
 * @param {(row: Row) => number} below
 * @returns {TableColumn<Row>}
 */
export function ratioColumn(name, events, above, below) {
  return {
    name,
    note: ratioUnit(...events),
    value: (row) => (above(row) || below(row) ? above(row) / below(row) : null),
    show: (row) => significant(above(row) / below(row)),
    sortsLast: (row) => !above(row),
  };
}

/**
 * @template Row
 * @param {ViewModel} model
 * @param {string} name
 * @param {(row: Row) => {amount: number, isNoise: boolean}} changeIn
 * @returns {TableColumn<Row>}
 */
export function changeColumn({ event, state }, name, changeIn) {
  /** @param {Row} row */
  const show = (row) => {
    const change = changeIn(row);
    const text = signed(change.amount, (size) => amount(event, size));
    if (change.isNoise) return html("span", { class: "quiet", title: "Within noise" }, `~ ${text}`);
    return html("span", { class: change.amount > 0 ? "rise" : "fall" }, text);
  };
  const note = state.normalize && "baseline scaled";
  return { name, note, value: (row) => changeIn(row).amount, show };
}
