'use strict';

// What VS Code's own TypeScript extension needs beyond the providers' commands.

const fs = require('node:fs');
const vscode = require('vscode');
const { until } = require('./wait');

const TYPESCRIPT = 'vscode.typescript-language-features';
const TSSERVER_COMMAND = 'typescript.tsserverRequest';

/** How long after its creation a file that tsserver does not know is taken to be in no project. */
const WATCHER_TIMEOUT_MS = 3000;

/** @param {string} language */
const isScript = (language) => /^(java|type)script(react)?$/.test(language);

/**
 * Resolves once tsserver has loaded its projects. Until then VS Code answers from single files.
 * @param {vscode.Uri} uri
 * @returns {Promise<boolean>} whether the file is in one
 */
async function inProject(uri) {
  const semanticServer = { executionTarget: 0 };
  try {
    /** @type {{type?: string} | undefined} */
    const response = await vscode.commands.executeCommand(TSSERVER_COMMAND, 'quickinfo', { file: uri.fsPath, line: 1, offset: 1 }, semanticServer);
    return response?.type !== 'cancelled';
  } catch {
    return false;
  }
}

/**
 * Gives tsserver time to see a new file appear. It ignores the event for a file
 * that is open by then, and imports of that file would stay unresolved for good.
 * @param {vscode.Uri} uri a file that is about to be opened
 */
async function awaitIfNew(uri) {
  const running = vscode.extensions.getExtension(TYPESCRIPT)?.isActive && vscode.workspace.textDocuments.some(({ languageId }) => isScript(languageId));
  const left = WATCHER_TIMEOUT_MS - (Date.now() - (fs.statSync(uri.fsPath, { throwIfNoEntry: false })?.birthtimeMs ?? 0));
  if (running && left > 0 && /\.[cm]?[jt]sx?$/.test(uri.path)) {
    await until(() => inProject(uri), Math.min(left, WATCHER_TIMEOUT_MS));
  }
}

module.exports = { TSSERVER_COMMAND, TYPESCRIPT, awaitIfNew, inProject, isScript };
