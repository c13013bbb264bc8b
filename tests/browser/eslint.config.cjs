const js = require("@eslint/js");
const globals = require("globals");

module.exports = [
  js.configs.recommended,
  { files: ["exporters/**"], languageOptions: { sourceType: "script", globals: globals.browser } },
  {
    files: ["exporters/report/**"],
    languageOptions: { sourceType: "module" },
    rules: { "max-len": ["error", 100] },
  },
  { files: ["tests/**"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
