const js = require("@eslint/js");
const globals = require("globals");

module.exports = [
  js.configs.recommended,
  {
    files: ["exporters/**"],
    languageOptions: { sourceType: "module", globals: globals.browser },
    rules: { "max-len": ["error", 100] },
  },
  { files: ["tests/**"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
