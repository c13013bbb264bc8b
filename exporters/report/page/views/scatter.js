// A scatter plot of two events on logarithmic axes, where a constant ratio is a diagonal. The
// flamegraph beneath it shows only the chosen points or band.
import { ratioColor, themeColor } from "../colors.js";
import { html, makeCanvas, onDrag, onHover, showBetween } from "../dom.js";
import { amount, briefAmount, ratioText, ratioUnit, significant } from "../format.js";
import { LAST_BAND, findPoints, pointTest, secondEvent, toBox } from "../points.js";
import { NO_POINTS, go, urlAfter } from "../state.js";
import { amountColumn, functionColumn, ratioColumn, table } from "../table.js";
import { link, remark, section, swatch, toolbar } from "../widgets.js";
import { drawFlamegraph } from "./flame.js";

/** @import { Point } from "../dom.js" */
/** @import { Measure } from "../measure.js" */
/** @import { ScatterPoint } from "../points.js" */
/** @import { ViewModel } from "../view_model.js" */

const PLOT = { left: 64, right: 12, top: 8, bottom: 40, height: 380, gutter: 26 };
const POINT_RADIUS = 4;
const BANDS = Array.from({ length: 2 * LAST_BAND + 1 }, (_, pixel) => pixel - LAST_BAND);

/** Zero has no logarithm, so it has a gutter of its own at the start. */
class LogAxis {
  /**
   * @param {number[]} values
   * @param {number} from pixel
   * @param {number} to
   */
  constructor(values, from, to) {
    const logs = values.some(Boolean) ? values.filter(Boolean).map(Math.log10) : [0];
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

/** @typedef {{ctx: CanvasRenderingContext2D, x: LogAxis, y: LogAxis}} Plot */

/**
 * @param {Plot} plot
 * @param {number} usual
 * @param {string} chosen
 */
function paintBands({ ctx, x, y }, usual, chosen) {
  ctx.save();
  ctx.beginPath();
  ctx.rect(x.start, y.end, x.end - x.start, y.start - y.end);
  ctx.clip();
  for (const band of BANDS) {
    const low = band === -LAST_BAND ? -64 : band - 0.5;
    const high = band === LAST_BAND ? 64 : band + 0.5;
    ctx.beginPath();
    for (const [across, octaves] of [
      [x.start, low],
      [x.end, low],
      [x.end, high],
      [x.start, high],
    ]) {
      ctx.lineTo(across, y.pixel(x.value(across) * usual * 2 ** octaves));
    }
    ctx.globalAlpha = chosen === `${band}` ? 0.45 : chosen ? 0.1 : 0.12 + 0.05 * Math.abs(band);
    ctx.fillStyle = ratioColor(band / LAST_BAND);
    ctx.fill();
    ctx.globalAlpha = 1;
    ctx.strokeStyle = themeColor("paper");
    ctx.stroke();
  }
  ctx.restore();
}

/**
 * @param {Plot} plot
 * @param {Measure} first
 * @param {Measure} second
 */
function paintAxes({ ctx, x, y }, first, second) {
  const floor = PLOT.height - PLOT.bottom;
  ctx.fillStyle = themeColor("rule");
  ctx.fillRect(PLOT.left, floor, x.end - PLOT.left, 1);
  ctx.fillRect(PLOT.left, y.end, 1, floor - y.end);
  ctx.fillStyle = themeColor("quiet");
  ctx.textAlign = "right";
  for (const tick of y.ticks())
    ctx.fillText(briefAmount(first.event, tick), PLOT.left - 6, y.pixel(tick));
  ctx.textAlign = "center";
  for (const tick of x.ticks())
    ctx.fillText(briefAmount(second.event, tick), x.pixel(tick), floor + 12);
  ctx.fillStyle = themeColor("text");
  ctx.fillText(second.event.name, (x.start + x.end) / 2, floor + 30);
  ctx.rotate(-Math.PI / 2);
  ctx.fillText(first.event.name, -floor / 2, 7);
  ctx.rotate(Math.PI / 2);
}

/**
 * @param {Plot} plot
 * @param {ViewModel} model
 * @param {ScatterPoint[]} points
 * @param {ReturnType<typeof pointTest>} isChosen
 */
function paintPoints({ ctx, x, y }, { colors }, points, isChosen) {
  ctx.strokeStyle = themeColor("quiet");
  ctx.lineWidth = 0.6;
  const taken = new Set(); // the lightest points are many, and mostly lie on one another
  for (const point of isChosen ? [...points.filter(isChosen), ...points] : points) {
    const [across, down] = [x.pixel(point.b), y.pixel(point.a)];
    const pixel = Math.round(across) * PLOT.height + Math.round(down);
    if (taken.has(pixel)) continue;
    taken.add(pixel);
    ctx.globalAlpha = isChosen && !isChosen(point) ? 0.2 : 1;
    ctx.fillStyle = colors[point.fn];
    ctx.beginPath();
    ctx.arc(across, down, POINT_RADIUS, 0, 2 * Math.PI);
    ctx.fill();
    ctx.stroke();
  }
}

/**
 * @param {ViewModel} model
 * @param {Measure} second
 * @param {{points: ScatterPoint[], usual: number}} found
 * @param {ReturnType<typeof pointTest>} isChosen
 * @param {number} width
 */
function drawPlot(model, second, { points, usual }, isChosen, width) {
  const { main, names, state } = model;
  const ariaLabel =
    "Scatter plot of functions. With a keyboard, use the bands and the table beside it.";
  const { canvas, ctx } = makeCanvas("scatter", ariaLabel, width, PLOT.height);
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
  const hasBands = usual > 0 && usual < Infinity;
  if (hasBands) paintBands({ ctx, x, y }, usual, state.band);
  paintAxes({ ctx, x, y }, main, second);
  paintPoints({ ctx, x, y }, model, points, isChosen);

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
      `ratio: ${ratioText(point.a / point.b, main.event, second.event)}`,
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
      go({ per, ...toBox(model, [...range(y, from.y, to.y), ...range(x, from.x, to.x)]) });
    },
    click(at) {
      const point = pointAt(at);
      const octaves = Math.round(Math.log2(y.value(at.y) / x.value(at.x) / usual));
      const band = `${Math.max(-LAST_BAND, Math.min(octaves, LAST_BAND))}`;
      if (point) go({ ...NO_POINTS, per, points: point.key, fn: names[point.fn] });
      else if (hasBands) go({ ...NO_POINTS, per, band: band === state.band ? "" : band });
    },
  });
  return html("div", { class: "picture" }, canvas, frame);
}

/**
 * @param {ViewModel} model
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
    const href = urlAfter(state, { ...NO_POINTS, per, band: isChosen ? "" : `${band}` });
    const attributes = { href, id: `band${band}`, "aria-current": isChosen };
    return html("a", attributes, swatch(ratioColor(band / LAST_BAND)), text);
  });
  return html("span", { class: "field" }, "Ratio", html("span", { class: "choice" }, buttons));
}

/** @param {ViewModel} model */
function drawScatter(model) {
  const { event, main, width } = model;
  const other = secondEvent(model);
  const second = model.measure(other);
  const found = findPoints(main, second);
  const isChosen = pointTest(model);
  /** @param {ScatterPoint} point */
  const weightOf = ({ a, b }) => a / (main.value.whole || 1) + b / (second.value.whole || 1);
  found.points.sort((one, other) => weightOf(other) - weightOf(one));

  const lacking = [main, second].find(({ value }) => !value.whole);
  const isWide = width > 1000;
  const plot = drawPlot(model, second, found, isChosen, isWide ? 0.42 * width : width);
  const list = table(
    model,
    "points",
    found.points.filter(isChosen ?? Boolean),
    isWide ? 13 : 5,
    [
      functionColumn(model, "Function", ({ fn }) => fn),
      {
        name: "Thread",
        kind: "text",
        value: ({ thread }) => thread,
        show: ({ key, thread }) =>
          link(model, { ...NO_POINTS, per: other.name, points: key }, thread),
      },
      amountColumn(main, event.name, ({ a }) => a),
      amountColumn(second, other.name, ({ b }) => b),
      ratioColumn(
        "Ratio",
        [event, other],
        ({ a }) => a,
        ({ b }) => b,
      ),
    ],
  );
  return [
    section(
      `${event.name} per ${other.name}`,
      "The self cost of each function in each thread. Click a point or a band, or drag a box.",
      lacking
        ? toolbar(remark(`The selection has no ${lacking.event.name}.`))
        : toolbar(bandButtons(model, other.name, found.usual), remark(ratioUnit(event, other))),
      html("div", { class: isWide && "plot-and-list" }, plot, list),
    ),
    section("Their stacks", "", drawFlamegraph(model)),
  ];
}

/** @type {import("../main.js").View} */
export const scatterView = {
  key: "scatter",
  title: "Two events",
  hasData: ({ job }) => job.events.length > 1,
  whenEmpty: (model) =>
    model.measure(secondEvent(model)).value.whole ? "drawn alone" : "left out",
  draw: drawScatter,
};
