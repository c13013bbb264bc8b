// Opens the report, and draws the page afresh whenever the URL changes.
import { chooseColors } from "./colors.js";
import { drawControls, emptyNotice, selectedWeight, selectionWarnings } from "./controls.js";
import { html } from "./dom.js";
import { readReport } from "./data.js";
import { ViewModel } from "./view_model.js";
import { followUrl } from "./navigation.js";
import { noteFocus, restoreScroll } from "./place.js";
import { followTheme } from "./theme.js";
import { go, urlAfter } from "./state.js";
import { chainsView } from "./views/chains.js";
import { codeView } from "./views/code.js";
import { drawDetail } from "./views/detail.js";
import { flameView } from "./views/flame.js";
import { functionsView } from "./views/functions.js";
import { scatterView } from "./views/scatter.js";
import { summaryView } from "./views/summary.js";
import { threadsView } from "./views/threads.js";
import { timeView } from "./views/time.js";
import { warning } from "./widgets.js";

/** @import { Child } from "./dom.js" */

/**
 * @typedef {object} View
 * @property {string} key
 * @property {string} title
 * @property {(model: ViewModel) => boolean} [hasData]
 * @property {(model: ViewModel) => "left out" | "drawn alone"} [whenEmpty] what becomes of it if
 *     the selection has no weight; by default it is drawn beneath a notice, and keeps its controls
 * @property {(model: ViewModel) => Child[]} draw
 * @property {(model: ViewModel) => Child[] | null} [drawAside] unless a function's detail is open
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
  main: html("main", { tabindex: -1 }),
  aside: html("aside", { id: "detail", tabindex: -1, "aria-label": "Detail" }),
  tip: html("div", { id: "tip", role: "status", hidden: true }),
};
const themeButton = html("button", { id: "theme", "aria-label": "Light or dark theme" }, "◐");

/**
 * @param {Element} element
 * @param {Child[]} children
 */
function refill(element, children) {
  element.replaceChildren(
    ...children.filter((child) => typeof child === "object" && child !== null),
  );
}

/**
 * @param {ViewModel} model
 * @param {View[]} views
 * @param {View} current
 */
function drawHeader(model, views, current) {
  const { state, report, job } = model;
  const tabs = views.map(({ key, title }, index) => {
    const attributes = {
      id: `tab-${key}`,
      href: urlAfter(state, { view: key }),
      title: `Key ${index + 1}`,
      "aria-current": key === current.key && "page",
    };
    return html("a", attributes, title);
  });
  const title = html("h1", {}, report.title ?? "perfconv");
  const top = [title, html("nav", {}, tabs), selectedWeight(model), themeButton];
  refill(page.header, [html("div", { class: "top" }, top), drawControls(model)]);
  document.title = report.title ?? `${job.name} – perfconv`;
}

/**
 * @param {ViewModel} model
 * @param {View} view
 */
function drawAside(model, view) {
  const content = model.fn === null ? view.drawAside?.(model) : drawDetail(model, model.fn);
  const href = urlAfter(model.state, model.fn === null ? { cell: "", interval: "" } : { fn: "" });
  return content && [html("a", { id: "close", href, title: "Close (Esc)" }, "✕"), ...content];
}

/**
 * @param {ViewModel} model
 * @param {View} view
 */
function drawBody(model, view) {
  const aside = drawAside(model, view);
  // A view needs its width. Empty the page first, so that measuring does not lay out old content.
  refill(page.main, []);
  refill(page.aside, []);
  page.aside.hidden = !aside;
  model.width = page.main.clientWidth - 2 * parseFloat(getComputedStyle(page.main).paddingLeft);

  const treatment = model.main.value.whole ? "drawn alone" : view.whenEmpty?.(model);
  refill(page.main, [
    ...selectionWarnings(model),
    ...(treatment === "drawn alone" ? [] : emptyNotice(model, "Nothing matches this selection.")),
    ...(treatment === "left out" ? [] : view.draw(model)),
  ]);
  refill(page.aside, aside ?? []);
}

/**
 * Redraws the page. It keeps the focus, and the scroll position of each pane that shows the same
 * thing as before. The detail pane takes the focus as it opens, and returns it to the link as it
 * closes.
 * @param {ViewModel} model
 */
function drawPage(model) {
  const { main, aside, tip } = page;
  const views = VIEWS.filter((view) => view.hasData?.(model) ?? true);
  const view = views.find(({ key }) => key === model.state.view) ?? views[0];
  const lastDetail = aside.dataset.fn;
  const isNewDetail = lastDetail !== model.state.fn;
  const isSameView = main.dataset.view === view.key;
  const isNewZoom = (isSameView ? main.dataset.zoom : "") !== model.state.zoom;
  const mainTop = isSameView ? main.scrollTop : 0;
  const asideTop = isNewDetail ? 0 : aside.scrollTop;
  const restoreFocus = noteFocus();

  main.dataset.view = view.key;
  main.dataset.zoom = model.state.zoom;
  aside.dataset.fn = model.state.fn;
  tip.hidden = true;
  drawHeader(model, views, view);
  drawBody(model, view);

  restoreScroll(main, mainTop, isNewZoom);
  aside.scrollTop = asideTop;
  const links = isNewDetail && aside.hidden ? Array.from(main.querySelectorAll("a")) : [];
  restoreFocus(
    isNewDetail ? aside : null,
    links.find((link) => link.matches(".function") && link.title === lastDetail),
  );
  document.body.dataset.shown = location.hash;
}

/** @param {KeyboardEvent} event */
function onPageKey(event) {
  const picker = document.querySelector("header details[open]");
  const isTyping = event.target instanceof Element && event.target.matches("#search, select");
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (isTyping) {
    if (event.key === "Escape") page.main.focus({ preventScroll: true });
  } else if (event.key === "Escape" && picker) {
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
  let redraw = () => {};
  followTheme(themeButton, () => redraw());
  const report = await readReport();
  const colors = chooseColors(report);
  document.body.replaceChildren(...Object.values(page));
  addEventListener("resize", () => redraw());
  addEventListener("keydown", onPageKey);
  addEventListener("pointerdown", closePickersBut);
  redraw = followUrl((state) => drawPage(new ViewModel(report, colors, state)));
}

addEventListener("error", ({ message }) =>
  refill(page.main, [warning(`This view failed: ${message}`)]),
);
start().catch((error) =>
  document.body.replaceChildren(warning(`The report cannot be opened: ${error}`)),
);
