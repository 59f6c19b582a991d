// ESLint's recommended rules, for the dashboard's modules. `make lint` puts this file beside the packages that it imports.

import js from '@eslint/js';
import globals from 'globals';

export default [
  js.configs.recommended,
  { languageOptions: { globals: globals.browser } },
  // LuCI runs a view as the body of a function.
  { files: ['packaging/**/*.js'], languageOptions: { sourceType: 'commonjs' } },
];
