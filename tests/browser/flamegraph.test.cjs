// The flamegraph in a real Chromium.
const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const { after, test } = require("node:test");
const { launch, missing } = require("./browser.cjs");

const STACKS = `app;main;parse;lex 20
app;main;parse 10
app;main;emit;parse 10
app;main;emit;write_[k] 40
app;idle 20
`;

const perfconv = path.resolve(process.env.PERFCONV_BUILD ?? "build", "perfconv");
const folder = fs.mkdtempSync(path.join(os.tmpdir(), "perfconv-"));
let launched;

after(async () => {
  await (await launched)?.close();
  fs.rmSync(folder, { recursive: true });
});

/** Runs `check` on a page. Any error in the page, dialog or request fails the test. */
function inBrowser(name, { input = STACKS, options = [], scripts = true }, check) {
  const skip = process.env.CI !== "true" && missing() && `${missing()} is not installed`;
  test(name, { skip }, async () => {
    launched ??= launch();
    const file = path.join(folder, "graph.svg");
    execFileSync(perfconv, ["flamegraph", "-q", "-o", file, ...options], { input });
    const page = await (await launched).newPage({
      viewport: { width: 1000, height: 600 },
      javaScriptEnabled: scripts,
    });
    const errors = [];
    page.on("pageerror", (error) => errors.push(error.message));
    page.on("dialog", (dialog) => errors.push(dialog.message()));
    page.on("request", (request) => request.url().includes(file) || errors.push(request.url()));
    await page.goto(`file://${file}`);
    await check(page, file);
    await page.close();
    assert.deepEqual(errors, []);
  });
}

/** The boxes that can be seen, with their widths in percent of the root's. */
function visible(page) {
  return page.evaluate(() => {
    const groups = Array.from(document.querySelectorAll("#frames g:not([display])"));
    const whole = groups[0].children[1].getBoundingClientRect().width;
    return groups.map((group) => {
      const { x, y, width, height } = group.children[1].getBoundingClientRect();
      return {
        title: group.children[0].textContent,
        text: group.children[2]?.textContent,
        percent: Math.round((100 * width) / whole),
        fill: group.children[1].getAttribute("fill"),
        classes: group.getAttribute("class") ?? "",
        middle: [x + width / 2, y + height / 2],
      };
    });
  });
}

async function box(page, name) {
  return (await visible(page)).find(({ title }) => title.startsWith(`${name} (`));
}

async function click(page, name) {
  await page.mouse.click(...(await box(page, name)).middle);
}

function text(page, id) {
  return page.evaluate((selector) => document.querySelector(selector).textContent, `#${id}`);
}

inBrowser("a click zooms, and Reset undoes it", {}, async (page) => {
  await click(page, "emit");
  assert.equal((await box(page, "write")).percent, 80);
  assert.equal(await box(page, "idle"), undefined);
  assert.equal((await box(page, "main")).classes, "ancestor");
  await page.click("#unzoom");
  assert.equal((await box(page, "write")).percent, 40);
});

inBrowser("hovering shows the details", { options: ["--nametype", "Frame:"] }, async (page) => {
  await page.mouse.move(...(await box(page, "lex")).middle);
  assert.equal(await text(page, "details"), "Frame: lex (20 samples, 20.00%)");
});

inBrowser("a search counts each stack once", {}, async (page) => {
  await page.keyboard.press("/");
  await page.keyboard.type("^(parse|LEX)$");
  assert.equal(await text(page, "matched"), "Matched: 40.00%");
  assert.equal((await visible(page)).filter(({ classes }) => classes === "match").length, 2);
  await page.click("#ignorecase");
  assert.equal((await box(page, "lex")).classes, "match");
  assert.equal(await text(page, "matched"), "Matched: 40.00%");
  await page.fill("#search", "(");
  assert.equal(await text(page, "matched"), "Not a regular expression");
  await page.keyboard.press("Escape");
  assert.equal(await text(page, "matched"), "");
});

inBrowser("the URL keeps the zoom and the search", {}, async (page) => {
  await click(page, "emit");
  await page.fill("#search", "wr.te&");
  await page.reload();
  assert.equal((await box(page, "write")).percent, 80);
  assert.equal(await page.evaluate(() => document.querySelector("#search").value), "wr.te&");
});

inBrowser("the keys move and zoom", {}, async (page) => {
  for (const key of ["ArrowUp", "ArrowUp", "ArrowUp", "ArrowRight"]) await page.keyboard.press(key);
  assert.equal(await text(page, "details"), "Function: parse (30 samples, 30.00%)");
  await page.keyboard.press("Enter");
  assert.equal((await box(page, "lex")).percent, 67);
  await page.keyboard.press("Backspace");
  assert.equal((await box(page, "lex")).percent, 25);
  await page.keyboard.press("Escape");
  assert.equal((await box(page, "lex")).percent, 20);
});

inBrowser("it fills the window, and its text follows", { input: `${"x".repeat(90)} 1\n` }, async (page) => {
  assert.equal((await visible(page))[1].text.length, 90);
  await page.setViewportSize({ width: 400, height: 600 });
  await page.waitForFunction(() => document.querySelectorAll("#frames text")[1].textContent.endsWith("…"));
  assert.ok(Math.abs((await visible(page))[1].middle[0] - 200) < 10);
});

const LEXER = `json::detail::lexer<${"json::value, ".repeat(20)}FILE*>::get`;
const TEMPLATES = `app;${LEXER} 86\napp;x;${LEXER} 14\n`;
for (const scripts of [false, true]) {
  inBrowser(`names are shortened by their structure, scripts: ${scripts}`, { input: TEMPLATES, scripts }, async (page) => {
    const texts = await page.locator("#frames text").allTextContents();
    assert.deepEqual(texts, ["all", "app", "json::detail::lexer<…>::get", "x", "…lexer<…>::get"]);
  });
}

const TINY = `wide 1000000\nnarrow;${"deeper;".repeat(60)}<top> 1\nnarrow;other 2\nwide;child 5000\n`;
inBrowser("a zoom brings out boxes too narrow to have been drawn", { input: TINY }, async (page) => {
  assert.equal(await box(page, "narrow"), undefined);
  await page.evaluate(() => (location.hash = "z=1"));
  await page.waitForFunction(() => document.querySelectorAll("#frames g").length > 60);
  const top = await box(page, "<top>");
  assert.deepEqual([top.title, top.percent], ["<top> (1 samples, 0.00%)", 33]);
  assert.ok(top.middle[1] + (await page.evaluate(() => scrollY)) > 0);
});

/** Stacks of random functions, which call each other in any order. */
function randomStacks(count, depth, nameCount) {
  let seed = 1;
  const below = (limit) => (seed = (seed * 48271) % 2147483647) % limit;
  return Array.from({ length: count }, () => ({
    names: Array.from({ length: depth }, () => `f${below(1 + below(nameCount))}`),
    value: 1 + below(9),
  }));
}

/** Checks what is shown for each search against the true share, and returns the bounds' widths. */
async function searchAll(page, stacks, searches) {
  const weigh = (some) => some.reduce((sum, { value }) => sum + value, 0);
  const widths = [];
  for (const search of searches) {
    await page.fill("#search", search);
    const pattern = new RegExp(search);
    const matching = stacks.filter(({ names }) => names.some((name) => pattern.test(name)));
    const share = (100 * weigh(matching)) / weigh(stacks);
    const [low, high = low] = (await text(page, "matched")).match(/[\d.]+/g).map(Number);
    assert.ok(share > 0 && low - 0.006 < share && share < high + 0.006, `${search}: ${share}`);
    widths.push(high - low);
  }
  return widths;
}

function withStacks(stacks, ...options) {
  return { input: stacks.map(({ names, value }) => `${names.join(";")} ${value}\n`).join(""), options };
}

const FEW = randomStacks(2000, 8, 100);
for (const options of [[], ["--flamechart"], ["--reverse"]]) {
  const given = withStacks(FEW, "--minwidth", "1%", ...options);
  inBrowser(`a search counts the frames that are left out ${options}`, given, async (page) => {
    assert.match(await text(page, "summary"), /left out/);
    assert.deepEqual(await searchAll(page, FEW, ["^f3$", "f90", "^f[1-4]$", "7"]), [0, 0, 0, 0]);
  });
}

const MANY = randomStacks(30000, 12, 2000);
inBrowser("with too many stacks, one name is exact and several have bounds", withStacks(MANY), async (page, file) => {
  const [one, rare, several] = await searchAll(page, MANY, ["^f3$", "f1900", "^f[12]$"]);
  assert.deepEqual([one, rare], [0, 0]);
  assert.ok(several > 0 && several < 2, `${several}`);
  assert.ok(fs.statSync(file).size < 2e6);
});

const NAMES = randomStacks(30000, 2, 1e6).map(({ names, value }) => ({ names: ["main", ...names], value }));
inBrowser("with too many names, the bounds allow for the others", withStacks(NAMES), async (page) => {
  const [whole, some] = await searchAll(page, NAMES, ["^main$", "^f1"]);
  assert.ok(whole === 0 && some > 0);
});

const chain = (name, length) => Array.from({ length }, (_, depth) => `${name}${depth};`).join("");
const DEEP = `${chain("a", 60)}end 90000\nb;wide 10000\nb;${chain("c", 90)}end 6\n`;
for (const options of [[], ["--inverted"]]) {
  inBrowser(`a zoom keeps its place, and Back undoes it ${options}`, { input: DEEP, options }, async (page) => {
    const heightOf = async (name) => (await box(page, name)).middle[1];
    const isInSight = async (name) => Math.abs((await heightOf(name)) - 315) < 250;
    await page.keyboard.press("Escape");
    for (const name of ["b", "all", "a3"]) {
      const before = await heightOf(name);
      await page.mouse.click(...(await box(page, name)).middle, { delay: 80 });
      assert.equal(await heightOf(name), before);
    }
    await page.evaluate(() => history.back());
    await page.waitForFunction(() => document.querySelector("#unzoom").hidden);

    for (const id of [5, 55, 140]) {
      const url = `${page.url().split("#")[0]}#z=${id}`;
      await page.goto("about:blank");
      await page.goto(url);
      assert.ok(await isInSight(await page.evaluate("nameOf(zoomed)")), url);
    }
    await page.keyboard.press("Escape");
    assert.ok(await isInSight("all"));
  });
}

inBrowser("a zoom that brings out rows moves none in a short graph", { input: `${"a;".repeat(9)}a 90000\nb 9000\nb;${chain("c", 40)}end 6\n` }, async (page) => {
  const { middle } = await box(page, "b");
  await click(page, "b");
  assert.ok(await box(page, "c39"));
  assert.equal((await box(page, "b")).middle[1], middle[1]);
});

inBrowser("the keys work after a click on a button", {}, async (page) => {
  await page.click("#ignorecase", { delay: 80 });
  for (const key of ["ArrowUp", "ArrowUp", "Enter"]) await page.keyboard.press(key);
  assert.equal(await box(page, "idle"), undefined);
  assert.equal(await page.getAttribute("#ignorecase", "aria-pressed"), "true");
});

const demo = fs.readFileSync(path.join(__dirname, "../fixtures/demo/demo.data"));
for (const [kind, input] of [["times", demo], ["changes", "a;b 1234.5 2000.25\na;c 9 1\na;d 7 0\n"]]) {
  inBrowser(`the script words ${kind} as the file does`, { input }, async (page) => {
    const mismatches = await page.evaluate(
      "boxes.filter((each) => each.element && describe(each) !== each.element.firstChild.textContent).length",
    );
    assert.equal(mismatches, 0);
  });
}

const CHANGES = "main;same 30 30\nmain;more 10 70\nmain;gone;deeper 15 0\nmain;gone 5 0\n";
inBrowser("what vanished stands apart, and can be zoomed", { input: CHANGES }, async (page) => {
  assert.equal((await box(page, "vanished")).percent, 20);
  assert.ok((await box(page, "gone")).middle[0] > (await box(page, "same")).middle[0]);
  await page.mouse.move(...(await box(page, "deeper")).middle);
  assert.equal(await text(page, "details"), "Function: deeper (15 samples, 15.00%; vanished)");
  await click(page, "vanished");
  assert.equal(await box(page, "all"), undefined);
  assert.equal((await box(page, "deeper")).percent, 75);
  await page.reload();
  assert.equal(await box(page, "more"), undefined);
  await page.keyboard.press("Backspace");
  await click(page, "more");
  assert.equal(await box(page, "vanished"), undefined);
});

inBrowser("a search marks what vanished, but does not count it", { input: CHANGES }, async (page) => {
  await page.fill("#search", "gone|same");
  assert.equal((await box(page, "gone")).classes, "match");
  assert.equal(await text(page, "matched"), "Matched: 30.00%");
});

const RATIOS = { input: "wide 1000000 500000\nnarrow;low 2 0\nnarrow;high 1 6\n" };
RATIOS.options = ["--event", "samples", "--per", "baseline"];
inBrowser("a box that a zoom brings out has its ratio and its colour", RATIOS, async (page) => {
  assert.match(await text(page, "legend"), /≤ 0.25.*0.5.*≥ 1 samples per baseline/);
  await page.evaluate(() => (location.hash = "z=1"));
  await page.waitForFunction(() => document.querySelectorAll("#frames g").length > 2);
  const [high, low] = [await box(page, "high"), await box(page, "low")];
  assert.deepEqual([high.title, high.percent], ["high (1 baseline, 0.00%; ratio 6)", 33]);
  const swatches = await page.evaluate(() =>
    Array.from(document.querySelectorAll(".swatch"), (swatch) => swatch.getAttribute("fill")),
  );
  assert.deepEqual([low.fill, high.fill], [swatches[0], swatches[2]]);
});

const HOSTILE = ["</metadata><script>alert(1)</script>", "]]><img src=x onerror=alert(2)>", '"\\&amp'];
inBrowser(
  "hostile names stay text",
  { input: HOSTILE.map((name) => `${name} 1\n`).join(""), options: ["--title", HOSTILE[0]] },
  async (page) => {
    assert.equal(await text(page, "title"), HOSTILE[0]);
    for (const name of HOSTILE) {
      await click(page, name);
      assert.equal((await box(page, name)).text, name);
      await page.keyboard.press("Escape");
    }
    assert.equal(await page.evaluate(() => document.querySelectorAll("script, img").length), 1);
  },
);

inBrowser("it can be read without scripts", { scripts: false }, async (page) => {
  const shown = await box(page, "write");
  assert.deepEqual([shown.text, shown.percent], ["write", 40]);
  assert.equal(await page.locator("#search").count(), 0);
});
