// Opens the report, and draws the page afresh whenever the URL changes.
import { chooseColors } from "./colors.js";
import { drawControls, selectedWeight, selectionCaveats } from "./controls.js";
import { html } from "./dom.js";
import { readReport } from "./model.js";
import { Scene } from "./scene.js";
import { currentState, go, urlAfter } from "./state.js";
import { chainsView } from "./views/chains.js";
import { codeView } from "./views/code.js";
import { drawDetail } from "./views/detail.js";
import { flameView } from "./views/flame.js";
import { functionsView } from "./views/functions.js";
import { scatterView } from "./views/scatter.js";
import { summaryView } from "./views/summary.js";
import { threadsView } from "./views/threads.js";
import { timeView } from "./views/time.js";
import { caveat } from "./widgets.js";

/** @import { Child } from "./dom.js" */

/**
 * @typedef {object} View
 * @property {string} key
 * @property {string} title
 * @property {(scene: Scene) => boolean} [hasData]
 * @property {(scene: Scene) => Child[]} draw
 * @property {(scene: Scene) => Child[] | null} [drawAside] unless a function's detail is there
 */

const VIEWS = [
  summaryView,
  flameView,
  functionsView,
  threadsView,
  timeView,
  scatterView,
  codeView,
  chainsView,
];

const page = {
  header: html("header"),
  main: html("main"),
  aside: html("aside", { id: "detail", tabindex: -1, "aria-label": "Detail" }),
  tip: html("div", { id: "tip", role: "status", hidden: true }),
};

/**
 * @param {Element} element
 * @param {Child[]} children
 */
function refill(element, children) {
  element.replaceChildren(
    ...children.filter((child) => typeof child === "object" && child !== null),
  );
}

/** @param {() => void} redraw */
function themeButton(redraw) {
  const button = html(
    "button",
    { id: "theme", title: "Light or dark", "aria-label": "Light or dark" },
    "◐",
  );
  button.addEventListener("click", () => {
    document.documentElement.classList.toggle("dark");
    redraw();
  });
  return button;
}

/**
 * @param {Scene} scene
 * @param {View[]} views
 * @param {View} current
 */
function drawTabs({ state }, views, current) {
  const tabs = views.map(({ key, title }, place) => {
    const attributes = {
      id: `tab-${key}`,
      href: urlAfter(state, { view: key }),
      title: `Key ${place + 1}`,
      "aria-current": key === current.key && "page",
    };
    return html("a", attributes, title);
  });
  return html("nav", {}, tabs);
}

/**
 * @param {Scene} scene
 * @param {() => void} redraw
 */
function drawPage(scene, redraw) {
  const { state, report } = scene;
  const views = VIEWS.filter((view) => view.hasData?.(scene) ?? true);
  const view = views.find(({ key }) => key === state.view) ?? views[0];
  const focused = document.activeElement?.id;
  const isNewView = page.main.dataset.view !== view.key;
  const isNewDetail = page.aside.dataset.fn !== state.fn;

  document.title = report.title ?? `${scene.job.name} – perfconv`;
  const title = html("h1", {}, report.title ?? "perfconv");
  const top = html(
    "div",
    { class: "top" },
    title,
    drawTabs(scene, views, view),
    selectedWeight(scene),
    themeButton(redraw),
  );
  refill(page.header, [top, drawControls(scene)]);

  const aside = scene.fn === null ? view.drawAside?.(scene) : drawDetail(scene, scene.fn);
  const closing = scene.fn === null ? { cell: "" } : { fn: "" };
  const close = html(
    "a",
    { id: "close", href: urlAfter(state, closing), title: "Close (Esc)" },
    "✕",
  );
  page.aside.hidden = !aside;
  page.aside.dataset.fn = state.fn;
  page.main.dataset.view = view.key;
  refill(page.aside, aside ? [close, ...aside] : []);

  scene.width = page.main.clientWidth - 2 * parseFloat(getComputedStyle(page.main).paddingLeft);
  const isEmpty = !scene.main.value.whole;
  const body = isEmpty ? [caveat("Nothing matches this selection.")] : view.draw(scene);
  refill(page.main, [...selectionCaveats(scene), ...body]);

  page.tip.hidden = true;
  if (isNewView) page.main.scrollTop = 0;
  if (isNewDetail) page.aside.scrollTop = 0;
  const heir =
    (focused && document.getElementById(focused)) || (isNewDetail && aside && page.aside);
  if (heir) heir.focus({ preventScroll: true });
}

/** @param {KeyboardEvent} event */
function onPageKey(event) {
  const picker = document.querySelector("header details[open]");
  const isTyping = event.target instanceof Element && event.target.matches("#search, select");
  if (event.ctrlKey || event.metaKey || event.altKey || isTyping) return;
  if (event.key === "Escape" && picker) {
    picker.removeAttribute("open");
    picker.querySelector("summary")?.focus();
  } else if (event.key === "Escape") {
    if (page.aside.hidden) go({ zoom: "" });
    else document.getElementById("close")?.click();
  } else if (event.key === "/") {
    event.preventDefault();
    document.getElementById("search")?.focus();
  } else if (/^[1-8]$/.test(event.key)) {
    const tabs = page.header.querySelector("nav")?.querySelectorAll("a");
    tabs?.[Number(event.key) - 1]?.click();
  }
}

/** @param {Event} event */
function closePickersBut({ target }) {
  for (const picker of page.header.querySelectorAll("details[open]")) {
    if (!(target instanceof Node && picker.contains(target))) picker.removeAttribute("open");
  }
}

async function start() {
  const prefersDark = matchMedia("(prefers-color-scheme: dark)");
  const followTheme = () => document.documentElement.classList.toggle("dark", prefersDark.matches);
  followTheme();
  const report = await readReport();
  const colors = chooseColors(report);
  const redraw = () => {
    drawPage(new Scene(report, colors, currentState()), redraw);
    document.body.dataset.shown = location.hash;
  };
  document.body.replaceChildren(...Object.values(page));
  addEventListener("hashchange", redraw);
  addEventListener("resize", redraw);
  addEventListener("keydown", onPageKey);
  addEventListener("pointerdown", closePickersBut);
  prefersDark.addEventListener("change", followTheme);
  prefersDark.addEventListener("change", redraw);
  redraw();
}

addEventListener("error", ({ message }) =>
  refill(page.main, [caveat(`This view failed: ${message}`)]),
);
start().catch((error) =>
  document.body.replaceChildren(caveat(`The report cannot be opened: ${error}`)),
);
