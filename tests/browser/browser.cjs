// Finds and starts the browser: Chromium, or else the Firefox whose path is in $FIREFOX.
const { spawnSync } = require("node:child_process");

const found = spawnSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" });
const executablePath = process.env.FIREFOX ?? process.env.CHROMIUM ?? found.stdout.trim();

/** The name of what is not installed, or false. */
function missing() {
  try {
    require.resolve("playwright-core");
  } catch {
    return "playwright-core";
  }
  return executablePath ? false : "chromium";
}

function launch() {
  // Playwright's `firefox` needs a patched build. An ordinary one speaks WebDriver BiDi.
  const { chromium, _bidiFirefox } = require("playwright-core");
  return (process.env.FIREFOX ? _bidiFirefox : chromium).launch({ executablePath });
}

module.exports = { launch, missing };
