const js = require("@eslint/js");
const globals = require("globals");

module.exports = [
  {
    files: ["page/*.js"],
    languageOptions: { sourceType: "script", globals: globals.browser },
    rules: {
      ...js.configs.recommended.rules,
      eqeqeq: "error",
      "no-var": "error",
      // The files share their top-level names, which the type checker follows from file to file.
      "no-undef": "off",
      "no-unused-vars": ["error", { vars: "local" }],
    },
  },
];
