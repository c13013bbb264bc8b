// Lets tests in Python drive a report. Each line in is [METHOD, ...ARGUMENTS] of a Playwright page,
// and each line out has the result, once the report has caught up with its URL.
const readline = require("node:readline");
const { launch, missing } = require("./chromium.cjs");

const answer = (reply) => console.log(JSON.stringify(reply));

/** Any error in the page, dialog or request is trouble. */
async function openPage(browser, trouble) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
  page.setDefaultTimeout(30000);
  page.on("pageerror", (error) => trouble.push(error.stack));
  page.on("console", (message) => trouble.push(message.text()));
  page.on("dialog", (dialog) => trouble.push(dialog.message()));
  page.on("request", (request) => {
    const isTheReport = request.isNavigationRequest() && request.url().startsWith("file:");
    if (!isTheReport) trouble.push(`a request for ${request.url()}`);
  });
  return page;
}

async function call(page, method, ...rest) {
  const [name, device] = method.split(".").reverse();
  const result = await (device ? page[device] : page)[name](...rest);
  if (method === "evaluate") return result;
  await page.waitForFunction(() => document.body.dataset.shown === location.hash);
}

async function serve() {
  answer({ missing: missing() });
  if (missing()) return;
  const browser = await launch();
  const trouble = [];
  const page = await openPage(browser, trouble);
  for await (const line of readline.createInterface({ input: process.stdin })) {
    const result = await call(page, ...JSON.parse(line)).catch(({ stack }) => trouble.push(stack));
    answer({ result, trouble: trouble.splice(0) });
  }
  await browser.close();
}

serve();
