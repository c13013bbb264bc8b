// Lets tests in Python drive a report. Each line in is [METHOD, ...ARGUMENTS] of a Playwright page,
// and each line out has the result, once the report has caught up with its URL.
const readline = require("node:readline");
const { launch, missing } = require("./browser.cjs");

const answer = (reply) => console.log(JSON.stringify(reply));

/** Opens a page, and adds each of its exceptions, messages, dialogs and requests to `errors`. */
async function openPage(browser, errors) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
  page.setDefaultTimeout(30000);
  page.on("pageerror", (error) => errors.push(error.stack));
  page.on("console", (message) => errors.push(message.text()));
  page.on("dialog", (dialog) => errors.push(dialog.message()));
  page.on("request", (request) => {
    const isTheReport = request.isNavigationRequest() && request.url().startsWith("file:");
    if (!isTheReport) errors.push(`a request for ${request.url()}`);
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
  const errors = [];
  const page = await openPage(browser, errors);
  for await (const line of readline.createInterface({ input: process.stdin })) {
    const result = await call(page, ...JSON.parse(line)).catch(({ stack }) => errors.push(stack));
    answer({ result, errors: errors.splice(0) });
  }
  await browser.close();
}

serve();
