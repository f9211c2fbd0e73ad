'use strict';

// bridge names a file by its real path. VS Code names it as it was opened,
// perhaps through a link, and would take the real path for a second file.

const fs = require('node:fs');
const path = require('node:path');
const vscode = require('vscode');

/**
 * @param {string} file
 * @returns {string} the path without links, as far as it exists
 */
function real(file) {
  try {
    return fs.realpathSync.native(file);
  } catch {
    return path.dirname(file) === file ? file : path.join(real(path.dirname(file)), path.basename(file));
  }
}

/**
 * @param {vscode.Uri} uri
 * @returns {string | undefined} nothing for what is no file, such as an output channel
 */
function pathOf(uri) {
  return uri.scheme === 'file' ? real(uri.fsPath) : undefined;
}

/** @returns {{uri: vscode.Uri, real: string}[]} */
function folders() {
  return (vscode.workspace.workspaceFolders ?? [])
    .filter(({ uri }) => uri.scheme === 'file')
    .map(({ uri }) => ({ uri, real: real(uri.fsPath) }));
}

/**
 * @param {string} file a real path
 * @returns {vscode.Uri} VS Code's name for it
 */
function uriOf(file) {
  const edited = vscode.workspace.textDocuments.find((document) => document.isDirty && pathOf(document.uri) === file);
  const folder = folders().find((candidate) => file.startsWith(candidate.real + path.sep));
  return edited?.uri ?? (folder ? vscode.Uri.joinPath(folder.uri, path.relative(folder.real, file)) : vscode.Uri.file(file));
}

module.exports = { folders, pathOf, uriOf };
