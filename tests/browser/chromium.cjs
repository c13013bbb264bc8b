// Finds and starts the browser.
const { spawnSync } = require("node:child_process");

const found = spawnSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" });
const executablePath = process.env.CHROMIUM ?? found.stdout.trim();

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
  return require("playwright-core").chromium.launch({ executablePath });
}

module.exports = { launch, missing };
