import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["types/"] },
  js.configs.recommended,
  { languageOptions: { globals: globals.browser }, rules: { eqeqeq: "error", "prefer-const": "error" } },
  { files: ["test/node*.js", "{cmd,codec,openapi}/**"], languageOptions: { globals: globals.node } },
];
