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
 * @property {(scene: Scene) => boolean} [needsNoStacks] to have something in a selection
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
const themeButton = html("button", { id: "theme", "aria-label": "Light or dark" }, "◐");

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
 * @param {Scene} scene
 * @param {View[]} views
 * @param {View} current
 */
function drawHeader(scene, views, current) {
  const { state, report, job } = scene;
  const tabs = views.map(({ key, title }, place) => {
    const attributes = {
      id: `tab-${key}`,
      href: urlAfter(state, { view: key }),
      title: `Key ${place + 1}`,
      "aria-current": key === current.key && "page",
    };
    return html("a", attributes, title);
  });
  const title = html("h1", {}, report.title ?? "perfconv");
  const top = [title, html("nav", {}, tabs), selectedWeight(scene), themeButton];
  refill(page.header, [html("div", { class: "top" }, top), drawControls(scene)]);
  document.title = report.title ?? `${job.name} – perfconv`;
}

/**
 * @param {Scene} scene
 * @param {View} view
 */
function drawAside(scene, view) {
  const content = scene.fn === null ? view.drawAside?.(scene) : drawDetail(scene, scene.fn);
  const href = urlAfter(scene.state, scene.fn === null ? { cell: "" } : { fn: "" });
  return content && [html("a", { id: "close", href, title: "Close (Esc)" }, "✕"), ...content];
}

/**
 * @param {Scene} scene
 * @param {View} view
 */
function drawBody(scene, view) {
  const aside = drawAside(scene, view);
  // A view is drawn for its width. That is measured with nothing in the way to be laid out in vain.
  refill(page.main, []);
  refill(page.aside, []);
  page.aside.hidden = !aside;
  scene.width = page.main.clientWidth - 2 * parseFloat(getComputedStyle(page.main).paddingLeft);

  const isEmpty = !scene.main.value.whole && !view.needsNoStacks?.(scene);
  const body = isEmpty ? [caveat("Nothing matches this selection.")] : view.draw(scene);
  refill(page.main, [...selectionCaveats(scene), ...body]);
  refill(page.aside, aside ?? []);
}

/**
 * Keeps the focus, and the place that was scrolled to in whatever has the same subject as before.
 * A detail takes the focus from a link as it opens, and gives it back as it closes.
 * @param {Scene} scene
 */
function drawPage(scene) {
  const { main, aside, tip } = page;
  const views = VIEWS.filter((view) => view.hasData?.(scene) ?? true);
  const view = views.find(({ key }) => key === scene.state.view) ?? views[0];
  const lastDetail = aside.dataset.fn;
  const isNewDetail = lastDetail !== scene.state.fn;
  const mainTop = main.dataset.view === view.key ? main.scrollTop : 0;
  const asideTop = isNewDetail ? 0 : aside.scrollTop;
  const focused = document.activeElement?.id ?? "";

  main.dataset.view = view.key;
  aside.dataset.fn = scene.state.fn;
  tip.hidden = true;
  drawHeader(scene, views, view);
  drawBody(scene, view);

  main.scrollTop = mainTop;
  aside.scrollTop = asideTop;
  const links = isNewDetail && aside.hidden ? Array.from(main.querySelectorAll("a")) : [];
  const heirs = [
    focused ? document.getElementById(focused) : null,
    isNewDetail ? aside : null,
    links.find((link) => link.matches(".function") && link.title === lastDetail),
  ];
  heirs.find((heir) => heir && !heir.closest("[hidden]"))?.focus({ preventScroll: true });
  document.body.dataset.shown = location.hash;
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
  const redraw = () => drawPage(new Scene(report, colors, currentState()));
  document.body.replaceChildren(...Object.values(page));
  addEventListener("hashchange", redraw);
  addEventListener("resize", redraw);
  addEventListener("keydown", onPageKey);
  addEventListener("pointerdown", closePickersBut);
  prefersDark.addEventListener("change", followTheme);
  prefersDark.addEventListener("change", redraw);
  themeButton.addEventListener("click", () => {
    document.documentElement.classList.toggle("dark");
    redraw();
  });
  redraw();
}

addEventListener("error", ({ message }) =>
  refill(page.main, [caveat(`This view failed: ${message}`)]),
);
start().catch((error) =>
  document.body.replaceChildren(caveat(`The report cannot be opened: ${error}`)),
);
