// Redraws the page when its URL changes, but never in the middle of a click.
//
// Pressing the mouse takes the focus from the search field, which changes the URL. A redraw at that
// moment would replace the element under the mouse, and the click would be lost. So the redraw
// waits for the click, which may then land on a link that was made for an earlier URL.
import { changeBetween, currentState, go, stateOf } from "./state.js";

/** @import { State } from "./state.js" */

/**
 * Draws the page, now and after each change.
 * @param {(state: State) => void} draw
 * @returns a function that draws it again
 */
export function followUrl(draw) {
  let drawn = currentState();
  let [isPressed, isDue] = [false, false];
  const redraw = () => {
    isDue = isPressed;
    if (!isPressed) draw((drawn = currentState()));
  };
  const release = () => {
    isPressed = false;
    setTimeout(() => isDue && redraw());
  };
  const inMenu = (/** @type {Event} */ { target }) => target instanceof HTMLSelectElement;

  addEventListener("hashchange", redraw);
  addEventListener("mousedown", ({ button }) => (isPressed = button === 0), true);
  // A menu stays open after the button is released, so it holds the redraw until it is used.
  addEventListener("mouseup", (event) => inMenu(event) || release(), true);
  addEventListener("change", (event) => inMenu(event) && release());
  for (const type of ["dragend", "keyup"]) addEventListener(type, release);
  // The page hears of no release while a menu is open, but it hears of the mouse once it is shut.
  addEventListener("mousemove", (event) => {
    if (isPressed && !event.buttons && !inMenu(event)) release();
  });

  addEventListener("click", (event) => {
    const link = event.target instanceof Element && event.target.closest("a");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    go(changeBetween(drawn, stateOf(link.hash)));
  });
  redraw();
  return redraw;
}
