// A function's instructions with their costs, between their source lines and inlined callers.
import { UNPLACED, annotateInstructions, annotateLines } from "../annotation.js";
import { html } from "../dom.js";
import { address, amount, baseName, counted } from "../format.js";
import { findListingFaults, framesAt } from "../listing.js";
import { link, remark, section, toolbar, warning } from "../widgets.js";
import { CostCells } from "./cost_cells.js";
import { clipLine, textOfFile } from "./source.js";

/** @import { Child } from "../dom.js" */
/** @import { ListedPart, Listing } from "../listing.js" */
/** @import { ViewModel } from "../view_model.js" */

const LONGEST_UNFOLDED_FUNCTION = 400; // in instructions
const SHORTEST_FOLD = 8;
const KEPT_BESIDE_A_FOLD = 3;

/** @typedef {{item: number, instruction: number}} Listed */

class InstructionRows {
  /** @type {Map<number, string[]>} */
  #files = new Map();

  /**
   * @param {ViewModel} model
   * @param {Listing} listing
   * @param {CostCells} costs
   * @param {Map<number, number[]>} callees by item
   */
  constructor(model, listing, costs, callees) {
    this.model = model;
    this.listing = listing;
    this.costs = costs;
    this.callees = callees;
  }

  /**
   * A short name, which leads to the function's detail if it has a cost.
   * @param {string} name
   */
  #name(name) {
    const { report, main } = this.model;
    const fn = report.functionIds.get(name);
    const text = html("span", { title: name }, report.shortNames[fn ?? -1]?.inTables ?? name);
    return fn !== undefined && main.costs().total[fn] ? link(this.model, { fn: name }, text) : text;
  }

  /** @param {Child[]} children */
  #remarkRow(...children) {
    const before = html("td", { colspan: this.costs.columns.length + 1 });
    return html("tr", { class: "remark" }, before, html("td", { class: "code quiet" }, children));
  }

  /**
   * @param {number} frame
   * @param {number} depth
   */
  #frameRow(frame, depth) {
    const { job, names, fn } = this.model;
    const { name, file, line } = this.listing.frames;
    const path = job.texts[file[frame]];
    if (!this.#files.has(file[frame])) this.#files.set(file[frame], textOfFile(this.model, path));
    const text = this.#files.get(file[frame])?.[line[frame] - 1]?.trim();
    const isNamed = depth > 0 || !line[frame] || job.texts[name[frame]] !== names[fn ?? -1];
    return this.#remarkRow(
      `; ${"  ".repeat(depth)}`,
      isNamed && this.#name(job.texts[name[frame]]),
      line[frame] > 0 && `${isNamed ? " at " : ""}${baseName(path)}:${line[frame]}`,
      text && `  ${clipLine(text)}`,
    );
  }

  /**
   * A row for each frame that differs from the instruction before, and for those within it.
   * @param {number[]} now
   * @param {number[]} before
   */
  #frameRows(now, before) {
    if (!before.length && now.length === 1 && !this.listing.frames.line[now[0]]) return [];
    let same = now.findIndex((frame, depth) => frame !== before[depth]);
    if (same < 0) same = now.length - Number(before.length > now.length); // inlined code has ended
    return now.slice(same).map((frame, index) => this.#frameRow(frame, same + index));
  }

  /**
   * @param {Listed} listed
   * @returns {Child[]}
   */
  #target({ item, instruction }) {
    const { job, names } = this.model;
    const { direction, target, targetOffset, hasTarget } = this.listing;
    if (direction[instruction]) return [direction[instruction] === 1 ? " ↑" : " ↓"];
    if (target[instruction]) {
      const offset = targetOffset[instruction];
      const name = this.#name(job.texts[target[instruction]]);
      return [" <", name, offset ? `+0x${offset.toString(16)}>` : ">"];
    }
    const [callee, ...others] = (!hasTarget[instruction] && this.callees.get(item)) || [];
    if (callee === undefined) return [];
    return [" → ", this.#name(names[callee]), others.length > 0 && ` and ${others.length} more`];
  }

  /** @param {Listed[]} run */
  #rows(run) {
    const { listing, model } = this;
    return run.flatMap((listed, index) => {
      const { item, instruction } = listed;
      const before = run[index - 1]?.instruction;
      const row = html(
        "tr",
        { class: "instruction", "data-item": item },
        this.costs.cells(item),
        html(
          "td",
          { class: "number quiet" },
          address(listing.high[instruction], listing.low[instruction]),
        ),
        html(
          "td",
          { class: "code" },
          model.job.texts[listing.text[instruction]],
          this.#target(listed),
        ),
      );
      return [
        ...(index && before + 1 < instruction ? [this.#remarkRow("…")] : []),
        ...this.#frameRows(framesAt(listing, instruction), index ? framesAt(listing, before) : []),
        row,
      ];
    });
  }

  /** @param {Listed[]} run */
  #fold(run) {
    const button = html("button", {}, `… ${counted(run.length, "cold instruction")}`);
    const row = this.#remarkRow(button);
    button.addEventListener("click", () => {
      row.closest("div")?.focus({ preventScroll: true });
      for (const shown of this.#rows(run)) row.before(shown);
      row.remove();
    });
    return row;
  }

  /**
   * @param {Listed[]} all of one symbol
   * @param {boolean} folds whether long runs without a cost are folded
   */
  draw(all, folds) {
    const pieces = [];
    let [drawn, cold] = [0, 0];
    for (let index = 0; folds && index <= all.length; index++) {
      if (index < all.length && !this.costs.isHot(all[index].item)) continue;
      const first = cold && cold + KEPT_BESIDE_A_FOLD;
      const end = index < all.length ? index - KEPT_BESIDE_A_FOLD : index;
      cold = index + 1;
      if (end - first < SHORTEST_FOLD) continue;
      pieces.push(this.#rows(all.slice(drawn, first)), [this.#fold(all.slice(first, end))]);
      drawn = end;
    }
    return [...pieces, this.#rows(all.slice(drawn))].flat();
  }

  /**
   * The heading of one of a function's several symbols.
   * @param {ListedPart} part
   */
  heading({ object }) {
    const row = this.#remarkRow(`In ${baseName(object)}`);
    row.classList.add("after-gap");
    return row;
  }
}

/**
 * @param {ViewModel} model
 * @param {number} fn
 * @param {ReturnType<typeof annotateInstructions>} annotation
 */
function instructionWarnings(model, fn, annotation) {
  const { job, main, divisor, base, event } = model;
  const unplaced = annotateLines(main, divisor, base, fn).main.costs().total[UNPLACED];
  return [
    unplaced > 0 &&
      warning(
        `Calls from an unknown place in the function add ${amount(event, unplaced)}. ` +
          "Record with --call-graph dwarf to see where they were made.",
      ),
    job.frames.isInlined.some((isInlined, frame) => isInlined && job.frames.fn[frame] === fn) &&
      warning("Its inlined copies are listed only if they are in one of the hottest functions."),
    base &&
      !annotation.base &&
      warning(
        "The baseline ran different code, or the report lacks some of its instructions, " +
          "so only source lines are compared.",
      ),
    !job.traced &&
      job.tree.isPruned &&
      warning("The rarest stacks are pruned, so the totals of calls may be too low."),
    !annotation.hasTotals &&
      remark("The trace is too long to keep each instruction's stacks, so calls have no totals."),
    annotation.isEstimate &&
      warning(
        "This trace is too long to select its instructions exactly, so these are estimates. " +
          "For exact counts, make the report with --focus or --time.",
      ),
  ];
}

/**
 * @param {ViewModel} model
 * @param {number} fn
 * @param {number} whole the function's total
 */
export function drawInstructions(model, fn, whole) {
  const { job, main, divisor, base, names } = model;
  /** @param {(Child | Child[])[]} children */
  const titled = (...children) => section("Instructions", "", ...children);
  if (!job.listing) {
    return titled(remark("For all of a function's instructions, make the report with --source."));
  }
  const faults = findListingFaults(job, names[fn]).map((fault) =>
    warning(`Instructions are missing: ${fault}.`),
  );
  const annotation = annotateInstructions(main, divisor, base, fn, names[fn]);
  const { parts, callees } = annotation;
  if (!parts.length) {
    const text = "Only the hottest functions are listed. For others, use perfconv annotate --asm.";
    return titled(faults.length ? faults : remark(text));
  }

  const costs = new CostCells(model, annotation, whole);
  const rows = new InstructionRows(model, job.listing, costs, callees);
  const { self, total } = annotation.main.costs();
  let item = 0;
  const drawn = parts.flatMap((part) => {
    const all = part.instructions.map((instruction) => ({ item: item++, instruction }));
    const own = rows.draw(all, self.length > LONGEST_UNFOLDED_FUNCTION);
    return parts.length > 1 ? [rows.heading(part), ...own] : own;
  });
  const table = costs.table("Address", drawn, "instructions");
  const scroller = html("div", { class: "table listing", tabindex: 0 }, table);

  const heaviest = total.reduce((best, cost, index) => (cost > total[best] ? index : best), 0);
  const button = html("button", { id: "heaviest-instruction" }, "Go to the hottest");
  button.addEventListener("click", () => {
    const row = table.querySelector(`[data-item="${heaviest}"]`);
    row?.classList.add("marked");
    row?.scrollIntoView({ block: "center" });
  });
  return titled(
    faults,
    instructionWarnings(model, fn, annotation),
    costs.warnings(),
    toolbar(remark(counted(self.length, "instruction")), total[heaviest] > 0 && button),
    scroller,
  );
}
