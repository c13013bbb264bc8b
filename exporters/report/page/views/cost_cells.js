// The columns of numbers beside a function's lines or instructions.
import { changeOf } from "../comparison.js";
import { html } from "../dom.js";
import { amount, grouped, percent } from "../format.js";
import { COST_KINDS, COST_TITLES } from "../measure.js";
import { barAttributes, changeColumn, ratioColumn } from "../table.js";
import { warning } from "../widgets.js";

/** @import { Annotation } from "../annotation.js" */
/** @import { TableColumn } from "../table.js" */
/** @import { ViewModel } from "../view_model.js" */

/**
 * @param {string} name
 * @param {Float64Array} counts by item
 * @returns {TableColumn<number>}
 */
function branchColumn(name, counts) {
  return { name, value: (item) => counts[item], show: (item) => grouped(Math.round(counts[item])) };
}

export class CostCells {
  /**
   * @param {ViewModel} model
   * @param {Annotation} annotation
   * @param {number} whole the function's total, which fills a bar
   */
  constructor(model, annotation, whole) {
    const { main, divisor, base, branches, hasTotals } = annotation;
    const scale = model.baseScale;
    this.annotation = annotation;
    this.whole = whole;
    const kinds = hasTotals ? COST_KINDS : COST_KINDS.slice(0, 1);
    /** @type {TableColumn<number>[]} */
    this.columns = kinds.map((kind) => ({
      name: COST_TITLES[kind],
      value: (item) => main.costs()[kind][item],
      show: (item) => amount(main.event, main.costs()[kind][item]),
      hasBars: true,
    }));
    for (const kind of kinds) {
      /** @param {number} item */
      const own = (item) => main.costs()[kind][item];
      const title = COST_TITLES[kind];
      if (divisor) {
        const below = (/** @type {number} */ item) => divisor.costs()[kind][item];
        this.columns.push(ratioColumn(`${title} ratio`, [main.event, divisor.event], own, below));
      }
      if (base) {
        const change = (/** @type {number} */ item) => changeOf(main, base, scale, item, kind);
        this.columns.push(changeColumn(model, `${title} change`, change));
      }
    }
    if (branches?.taken.some(Boolean)) {
      this.columns.push(branchColumn("Taken", branches.taken));
      if (branches.mispredicted) {
        this.columns.push(branchColumn("Mispredicted", branches.mispredicted));
      }
    }
  }

  /**
   * Whether an item has a cost by any of the measures, or a branch.
   * @param {number} item
   */
  isHot(item) {
    const { main, divisor, base, branches } = this.annotation;
    const hasCost = [main, divisor, base].some((table) => table?.costs().total[item]);
    return hasCost || Boolean(branches?.taken[item]);
  }

  /** @param {number | undefined} item */
  cells(item) {
    return this.columns.map(({ value, show, hasBars }) => {
      const number = item === undefined ? 0 : Number(value(item));
      if (item === undefined || !number) return html("td");
      const title = hasBars && `${percent(number, this.annotation.main.value.whole)} of all`;
      const look = hasBars ? barAttributes(number / this.whole) : { class: "number" };
      return html("td", { ...look, title, "data-value": number }, show?.(item));
    });
  }

  /**
   * @param {string} place the heading of the column after the costs
   * @param {HTMLElement[]} rows
   * @param {string} [id]
   */
  table(place, rows, id) {
    const headings = [...this.columns, { name: place, note: "" }, { name: "", note: "" }].map(
      ({ name, note }) => html("th", { class: "number", title: note }, name),
    );
    const body = html("tbody");
    for (const row of rows) body.append(row);
    const head = html("thead", {}, html("tr", {}, headings));
    return html("table", { id, class: "source" }, head, body);
  }

  warnings() {
    const { branches } = this.annotation;
    return [
      branches?.isEstimate && warning("Within a time range, the branch counts are estimates."),
      branches?.lacksRarest &&
        warning("To keep this file small, the rarest branches are not counted here."),
    ];
  }
}
