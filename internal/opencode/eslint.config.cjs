const js = require("@eslint/js");
const globals = require("globals");

module.exports = [
  {
    files: ["plugin.js"],
    languageOptions: { sourceType: "module", globals: globals.nodeBuiltin },
    rules: { ...js.configs.recommended.rules, eqeqeq: "error", "no-var": "error" },
  },
];
