// Two events against each other, on logarithmic axes, where a ratio is a diagonal. The points or
// the band that are chosen there are all that the flamegraph beneath it shows.
import { ratioColor, themeColor } from "../colors.js";
import { html, makeCanvas, onDrag, onHover, showBetween } from "../dom.js";
import { amount, briefAmount, significant } from "../format.js";
import { LAST_BAND, findPoints, pointTest, secondEvent } from "../points.js";
import { go, urlAfter } from "../state.js";
import { amountColumn, functionColumn, ratioColumn, table } from "../table.js";
import { caveat, section, swatch, toolbar } from "../widgets.js";
import { drawFlamegraph } from "./flame.js";

/** @import { Point } from "../dom.js" */
/** @import { Measure } from "../measure.js" */
/** @import { ScatterPoint } from "../points.js" */
/** @import { Scene } from "../scene.js" */

const PLOT = { left: 64, right: 12, top: 8, bottom: 40, height: 380, gutter: 26 };
const POINT_RADIUS = 4;
const BANDS = Array.from({ length: 2 * LAST_BAND + 1 }, (_, place) => place - LAST_BAND);

/** Zero has no logarithm, so it has a gutter of its own at the start. */
class LogAxis {
  /**
   * @param {number[]} values
   * @param {number} from pixel
   * @param {number} to
   */
  constructor(values, from, to) {
    const logs = values.filter(Boolean).map(Math.log10);
    const gutter = PLOT.gutter * Math.sign(to - from);
    this.least = logs.reduce((a, b) => Math.min(a, b)) - 0.15;
    this.most = logs.reduce((a, b) => Math.max(a, b)) + 0.25;
    this.zero = from + gutter / 2;
    this.start = from + gutter;
    this.end = to;
    this.scale = (to - this.start) / (this.most - this.least);
  }

  /** @param {number} value */
  pixel(value) {
    return value ? this.start + (Math.log10(value) - this.least) * this.scale : this.zero;
  }

  /** @param {number} pixel */
  value(pixel) {
    return 10 ** ((pixel - this.start) / this.scale + this.least);
  }

  ticks() {
    const ticks = [0];
    const steps = this.most - this.least < 2.5 ? [1, 2, 5] : [1];
    for (let power = Math.floor(this.least); power <= this.most; power++) {
      ticks.push(...steps.map((step) => step * 10 ** power));
    }
    return ticks.filter((tick) => !tick || (tick >= 10 ** this.least && tick <= 10 ** this.most));
  }
}

/** @typedef {{pen: CanvasRenderingContext2D, x: LogAxis, y: LogAxis}} Plot */

/**
 * @param {Plot} plot
 * @param {number} usual
 * @param {string} chosen
 */
function paintBands({ pen, x, y }, usual, chosen) {
  pen.save();
  pen.beginPath();
  pen.rect(x.start, y.end, x.end - x.start, y.start - y.end);
  pen.clip();
  for (const band of BANDS) {
    const low = band === -LAST_BAND ? -64 : band - 0.5;
    const high = band === LAST_BAND ? 64 : band + 0.5;
    pen.beginPath();
    for (const [across, octaves] of [
      [x.start, low],
      [x.end, low],
      [x.end, high],
      [x.start, high],
    ]) {
      pen.lineTo(across, y.pixel(x.value(across) * usual * 2 ** octaves));
    }
    pen.globalAlpha = chosen === `${band}` ? 0.45 : chosen ? 0.1 : 0.12 + 0.05 * Math.abs(band);
    pen.fillStyle = ratioColor(band / LAST_BAND);
    pen.fill();
    pen.globalAlpha = 1;
    pen.strokeStyle = themeColor("paper");
    pen.stroke();
  }
  pen.restore();
}

/**
 * @param {Plot} plot
 * @param {Measure} first
 * @param {Measure} second
 */
function paintAxes({ pen, x, y }, first, second) {
  const floor = PLOT.height - PLOT.bottom;
  pen.fillStyle = themeColor("rule");
  pen.fillRect(PLOT.left, floor, x.end - PLOT.left, 1);
  pen.fillRect(PLOT.left, y.end, 1, floor - y.end);
  pen.fillStyle = themeColor("quiet");
  pen.textAlign = "right";
  for (const tick of y.ticks())
    pen.fillText(briefAmount(first.event, tick), PLOT.left - 6, y.pixel(tick));
  pen.textAlign = "center";
  for (const tick of x.ticks())
    pen.fillText(briefAmount(second.event, tick), x.pixel(tick), floor + 12);
  pen.fillStyle = themeColor("text");
  pen.fillText(second.event.name, (x.start + x.end) / 2, floor + 30);
  pen.rotate(-Math.PI / 2);
  pen.fillText(first.event.name, -floor / 2, 7);
  pen.rotate(Math.PI / 2);
}

/**
 * @param {Plot} plot
 * @param {Scene} scene
 * @param {ScatterPoint[]} points
 */
function paintPoints({ pen, x, y }, { state, colors }, points) {
  const isChosen = pointTest(state);
  pen.strokeStyle = themeColor("quiet");
  pen.lineWidth = 0.6;
  const taken = new Set(); // the lightest points are many, and mostly lie on one another
  for (const point of points) {
    const [across, down] = [x.pixel(point.b), y.pixel(point.a)];
    const place = Math.round(across) * PLOT.height + Math.round(down);
    if (taken.has(place)) continue;
    taken.add(place);
    pen.globalAlpha = isChosen && !isChosen(point) ? 0.2 : 1;
    pen.fillStyle = colors[point.fn];
    pen.beginPath();
    pen.arc(across, down, POINT_RADIUS, 0, 2 * Math.PI);
    pen.fill();
    pen.stroke();
  }
}

/**
 * @param {Scene} scene
 * @param {Measure} second
 * @param {{points: ScatterPoint[], usual: number}} found
 * @param {number} width
 */
function drawPlot(scene, second, { points, usual }, width) {
  const { main, names, state } = scene;
  const label =
    "Scatter of functions. The bands and the table beside it can be chosen by keyboard.";
  const { canvas, pen } = makeCanvas("scatter", label, width, PLOT.height);
  const x = new LogAxis(
    points.map(({ b }) => b),
    PLOT.left,
    width - PLOT.right,
  );
  const y = new LogAxis(
    points.map(({ a }) => a),
    PLOT.height - PLOT.bottom,
    PLOT.top,
  );
  paintBands({ pen, x, y }, usual, state.band);
  paintAxes({ pen, x, y }, main, second);
  paintPoints({ pen, x, y }, scene, points);

  /** @param {Point} at */
  const pointAt = (at) =>
    points.find(({ a, b }) => Math.hypot(x.pixel(b) - at.x, y.pixel(a) - at.y) <= POINT_RADIUS + 1);
  onHover(canvas, (at) => {
    const point = pointAt(at);
    if (!point) return [];
    return [
      names[point.fn],
      point.thread,
      `${main.event.name}: ${amount(main.event, point.a)}`,
      `${second.event.name}: ${amount(second.event, point.b)}`,
      `ratio: ${significant(point.a / point.b)}`,
    ];
  });

  const frame = html("div", { class: "cursor brush", hidden: true });
  const per = second.event.name;
  /** @type {(axis: LogAxis, one: number, other: number) => number[]} */
  const range = (axis, one, other) => {
    const [low, high] = [axis.value(one), axis.value(other)].sort((a, b) => a - b);
    return [low < axis.value(axis.zero) ? 0 : low, high].map((value) =>
      Number(value.toPrecision(4)),
    );
  };
  onDrag(canvas, {
    drag: (from, to) => showBetween(frame, from, to),
    drop(from, to) {
      go({ per, band: "", points: `${range(y, from.y, to.y)},${range(x, from.x, to.x)}` });
    },
    click(at) {
      const point = pointAt(at);
      const octaves = Math.round(Math.log2(y.value(at.y) / x.value(at.x) / usual));
      const band = `${Math.max(-LAST_BAND, Math.min(octaves, LAST_BAND))}`;
      if (point)
        go({
          per,
          band: "",
          points: `${[point.a, point.a, point.b, point.b]}`,
          fn: names[point.fn],
        });
      else go({ per, points: "", band: band === state.band ? "" : band });
    },
  });
  return html("div", { class: "picture" }, canvas, frame);
}

/**
 * @param {Scene} scene
 * @param {string} per
 * @param {number} usual
 */
function bandButtons({ state }, per, usual) {
  const buttons = BANDS.map((band) => {
    const [low, high] = [band - 0.5, band + 0.5].map((octaves) =>
      significant(usual * 2 ** octaves),
    );
    const text =
      band === -LAST_BAND ? `< ${high}` : band === LAST_BAND ? `> ${low}` : `${low} – ${high}`;
    const isChosen = state.band === `${band}`;
    const href = urlAfter(state, { per, points: "", band: isChosen ? "" : `${band}` });
    const attributes = { href, id: `band${band}`, "aria-current": isChosen };
    return html("a", attributes, swatch(ratioColor(band / LAST_BAND)), text);
  });
  return html("span", { class: "field" }, "Ratio", html("span", { class: "choice" }, buttons));
}

/** @param {Scene} scene */
function drawScatter(scene) {
  const { event, main, state, width } = scene;
  const other = secondEvent(scene);
  const second = scene.measure(other);
  if (!second.value.whole) return [caveat(`The selection has no ${other.name}.`)];
  const found = findPoints(main, second);
  /** @param {ScatterPoint} point */
  const weightOf = ({ a, b }) => a / main.value.whole + b / second.value.whole;
  found.points.sort((one, other) => weightOf(other) - weightOf(one));

  const isWide = width > 1000;
  const plot = drawPlot(scene, second, found, isWide ? 0.42 * width : width);
  const list = table(
    scene,
    "points",
    found.points.filter(pointTest(state) ?? Boolean),
    isWide ? 13 : 5,
    [
      functionColumn(scene, "Function", ({ fn }) => fn),
      { name: "Thread", kind: "text", value: ({ thread }) => thread },
      amountColumn(main, event.name, ({ a }) => a),
      amountColumn(second, other.name, ({ b }) => b),
      ratioColumn(
        "Ratio",
        ({ a }) => a,
        ({ b }) => b,
      ),
    ],
  );
  return [
    section(
      `${event.name} per ${other.name}`,
      "The self cost of each function in each thread. Click a point or a band, or drag a box.",
      toolbar(bandButtons(scene, other.name, found.usual)),
      html("div", { class: isWide && "plot-and-list" }, plot, list),
    ),
    section("Their stacks", "", drawFlamegraph(scene)),
  ];
}

/** @type {import("../main.js").View} */
export const scatterView = {
  key: "scatter",
  title: "Two events",
  hasData: ({ job }) => job.events.length > 1,
  draw: drawScatter,
};
