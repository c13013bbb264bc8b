// Tables that sort by any column, and show a long list a part at a time.
import { html } from "./dom.js";
import { amount, grouped, percent, signed, significant } from "./format.js";
import { urlAfter } from "./state.js";
import { functionLink, link, remark } from "./widgets.js";

/** @import { Child } from "./dom.js" */
/** @import { Measure } from "./measure.js" */
/** @import { ViewModel } from "./view_model.js" */

/**
 * @template Row
 * @typedef {object} TableColumn
 * @property {string} name
 * @property {(row: Row) => number | string | null} value the sort key; null for none
 * @property {(row: Row) => Child | Child[]} [show] by default, the value
 * @property {"name" | "text" | "prose"} [kind] by default, a number. A name takes the spare room.
 * @property {boolean} [hasBars] draws bars in proportion; the greatest value fills its cell
 */

const MORE_ROWS = 200;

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
function sortedRows(rows, { value, kind }, isReversed) {
  const sign = Boolean(kind) === isReversed ? -1 : 1;
  const keyed = rows.map((row) => ({ row, key: value(row) }));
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
  const columns = wanted.filter((column) => !!column);
  const [sortId, sortIndex, reversed] = model.state.sort.split(":");
  const [moreId, moreLength] = model.state.more.split(":");
  const sortColumn = sortId === id ? columns[Number(sortIndex)] : undefined;
  const sorted = sortColumn ? sortedRows(rows, sortColumn, Boolean(reversed)) : rows;
  const shown = sorted.slice(0, (moreId === id && Number(moreLength)) || length);

  const headings = columns.map((column, index) => {
    const sort = `${id}:${index}${column === sortColumn && !reversed ? ":up" : ""}`;
    const order = Boolean(column.kind) === Boolean(reversed) ? "descending" : "ascending";
    const href = urlAfter(model.state, { sort });
    const button = html("a", { id: `${id}-${index}`, href, title: column.name }, column.name);
    const attributes = {
      class: column.kind ?? "number",
      "aria-sort": column === sortColumn && order,
    };
    return html("th", attributes, button);
  });
  const greatest = columns.map(({ value, hasBars }) =>
    hasBars ? shown.reduce((most, row) => Math.max(most, Number(value(row))), 0) : 0,
  );
  const lines = shown.map((row) => {
    const cells = columns.map((column, index) => cellOf(column, row, greatest[index]));
    return html("tr", {}, cells);
  });
  const left = rows.length - shown.length;
  const more = link(model, { more: `${id}:${shown.length + MORE_ROWS}` }, `${grouped(left)} more…`);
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
    value: (row) => (100 * part(row)) / whole,
    show: (row) => percent(part(row), whole),
    hasBars: true,
  };
}

/**
 * @template Row
 * @param {string} name
 * @param {(row: Row) => number} above
 * @param {(row: Row) => number} below
 * @returns {TableColumn<Row>}
 */
export function ratioColumn(name, above, below) {
  return {
    name,
    value: (row) => (below(row) ? above(row) / below(row) : null),
    show: (row) => significant(above(row) / below(row)),
  };
}

/**
 * @template Row
 * @param {ViewModel} model
 * @param {string} name
 * @param {(row: Row) => {amount: number, isNoise: boolean}} changeIn
 * @returns {TableColumn<Row>}
 */
export function changeColumn({ event }, name, changeIn) {
  /** @param {Row} row */
  const show = (row) => {
    const change = changeIn(row);
    const text = signed(change.amount, (size) => amount(event, size));
    if (change.isNoise) return html("span", { class: "quiet", title: "Within noise" }, `~ ${text}`);
    return html("span", { class: change.amount > 0 ? "rise" : "fall" }, text);
  };
  return { name, value: (row) => changeIn(row).amount, show };
}
