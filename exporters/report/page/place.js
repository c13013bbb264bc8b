// Keeps the reader's place across a redraw: the focus, and the part of the view that is in sight.
import { html } from "./dom.js";

const ROOM_AROUND_ANCHOR = 60; // pixels

/** @type {number | null} */
let heldAnchorY = null;

/**
 * Marks the row of a picture that the view is about. A view has at most one.
 * @param {number} y in the picture
 */
export function anchorAt(y) {
  return html("div", { class: "anchor", style: `top: ${y}px` });
}

/**
 * Asks that the next redraw put the anchor at this height, which is that of what was chosen.
 * @param {number} y in the window
 */
export function holdAnchorAt(y) {
  heldAnchorY = y;
}

/**
 * Scrolls a pane back to where it was, unless its anchor is held elsewhere or is to be revealed.
 * @param {HTMLElement} pane
 * @param {number} top its scroll position before the redraw
 * @param {boolean} revealsAnchor
 */
export function restoreScroll(pane, top, revealsAnchor) {
  const anchor = pane.querySelector(".anchor");
  const held = heldAnchorY;
  heldAnchorY = null;
  if (anchor) {
    const paneY = pane.getBoundingClientRect().top;
    const depth = anchor.getBoundingClientRect().top - paneY + pane.scrollTop;
    /** @param {number} room */
    const isInSight = (room) => depth > top - 1 && depth + room < top + pane.clientHeight;
    if (held !== null) top = depth - (held - paneY);
    if (held === null && revealsAnchor && !isInSight(ROOM_AROUND_ANCHOR)) {
      top = depth - 2 * ROOM_AROUND_ANCHOR;
    } else if (top > 0 && isInSight(0)) {
      // A view that has become shorter could not be scrolled that far.
      pane.append(html("div", { class: "anchor", style: `top: ${top}px; height: 100%` }));
    }
  }
  pane.scrollTop = top;
}

/**
 * Notes what has the focus. The function returned gives it to what has taken that element's place,
 * or else to the first of the others that is shown.
 * @returns {(...others: (HTMLElement | null | undefined)[]) => void}
 */
export function noteFocus() {
  const { id, textContent, tagName } = document.activeElement ?? document.body;
  const pane = document.activeElement?.closest("header, main, aside");
  return (...others) => {
    const alike = Array.from(tagName === "A" ? (pane?.querySelectorAll("a") ?? []) : []);
    const candidates = [
      id ? document.getElementById(id) : null,
      ...others,
      alike.find((link) => link.textContent === textContent),
      pane?.matches("aside") ? /** @type {HTMLElement} */ (pane) : null,
      pane && document.querySelector("main"),
    ];
    candidates
      .find((candidate) => candidate && !candidate.closest("[hidden]"))
      ?.focus({ preventScroll: true });
  };
}
