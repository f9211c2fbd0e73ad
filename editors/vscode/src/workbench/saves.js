'use strict';

// VS Code saves the user's unsaved work before it runs a task or a test. These requests tell which files that were.

const fs = require('node:fs');
const vscode = require('vscode');
const { unsavedPaths } = require('../methods/documents');
const { pathOf } = require('../paths');

/** @param {string} file */
const modified = (file) => fs.statSync(file, { throwIfNoEntry: false })?.mtimeMs;

/** @param {import('.').Bench} bench */
function register({ server }) {
  /** @type {WeakMap<import('../server').Caller, () => {saved: string[], unsaved: string[]}>} */
  const watches = new WeakMap();

  server.handle('saves/watch', (_, caller) => {
    const before = new Map(unsavedPaths().map((file) => [file, modified(file)]));
    const seen = new Set();
    const listener = vscode.workspace.onDidSaveTextDocument(({ uri }) => seen.add(pathOf(uri)));
    caller.signal.addEventListener('abort', () => listener.dispose());
    watches.set(caller, () => {
      const unsaved = unsavedPaths();
      // Notebooks and custom editors give no such event.
      const saved = [...before].filter(([file, time]) => seen.has(file) || (!unsaved.includes(file) && modified(file) !== time));
      return { saved: saved.map(([file]) => file), unsaved };
    });
  });

  server.handle('saves/seen', (_, caller) => watches.get(caller)?.());
}

module.exports = { register };
