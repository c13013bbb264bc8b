// Times the report of the fp workload in Chromium: opening it, and each of a round of clicks, from
// the press of the button to the frame after the page has changed.
//
// usage: node page.cjs REPORT RUNS
const { launch } = require("../browser/browser.cjs");

const OPENING_TARGET = 2000;
const CLICK_TARGET = 200;

/** What is clicked, and where in it. With a second place, it is a drag. */
const ROUND = [
  ["the flamegraph", "#tab-flame"],
  ["a box, to zoom", "#flamegraph", [600, 150]],
  ["closing its detail", "#close"],
  ["inverting", "#inverted-1"],
  ["the functions", "#tab-functions"],
  ["sorting", "#functions-Total"],
  ["a function's detail", "#functions .function >> nth=3"],
  ["the threads", "#tab-threads"],
  ["keeping only its stacks", "text=Keep only its stacks"],
  ["their totals", "#cost-total"],
  ["closing the detail", "#close"],
  ["the code", "#tab-code"],
  ["the chains", "#tab-chains"],
  ["the time", "#tab-time"],
  ["brushing a window", "#rate", [100, 50], [900, 50]],
  ["the summary", "#tab-summary"],
];

/** In the page: resolves with the time at which the next frame has been painted. */
function watch() {
  const afterFrame = (resolve) => requestAnimationFrame(() => setTimeout(resolve));
  const shown = () =>
    new Promise((resolve) => {
      const observer = new MutationObserver(() => afterFrame(() => resolve(performance.now())));
      observer.observe(document, { subtree: true, attributeFilter: ["data-shown"] });
    });
  window.took = shown();
  addEventListener(
    "pointerup",
    ({ timeStamp }) => {
      window.took = shown().then((time) => time - timeStamp);
    },
    { capture: true },
  );
}

async function press(page, selector, from, to) {
  if (!to) return page.click(selector, from && { position: { x: from[0], y: from[1] } });
  const { x, y } = await page.locator(selector).boundingBox();
  await page.mouse.move(x + from[0], y + from[1]);
  await page.mouse.down();
  await page.mouse.move(x + to[0], y + to[1]);
  await page.mouse.up();
}

async function timeRound(browser, file) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
  await page.addInitScript(watch);
  await page.goto(`file://${file}`);
  const times = [await page.evaluate("took")];
  for (const [, ...how] of ROUND) {
    await press(page, ...how);
    times.push(await page.evaluate("took"));
  }
  await page.close();
  return times;
}

async function main(file, runs) {
  const browser = await launch();
  const rounds = [];
  while (rounds.length < runs) rounds.push(await timeRound(browser, file));
  await browser.close();
  ["opening", ...ROUND.map(([name]) => name)].forEach((name, step) => {
    const median = rounds.map((times) => times[step]).sort((a, b) => a - b)[runs >> 1];
    const target = step ? CLICK_TARGET : OPENING_TARGET;
    const verdict = median < target ? "" : `, over the target of ${target}`;
    console.log(`  ${name.padEnd(29)}${median.toFixed(0).padStart(7)} ms${verdict}`);
  });
}

main(process.argv[2], Number(process.argv[3]));
