'use strict';

const fs = require('node:fs');
const path = require('node:path');
const vscode = require('vscode');
const { pathOf } = require('../paths');

/**
 * A file goes by its name, so that bridge reads it, and keeps secret files out.
 * @param {vscode.ChatPromptReference} reference
 * @returns {import('./client').Attachment | undefined} nothing for what has no text, such as a picture
 */
function attachmentOf({ id, value }) {
  if (typeof value === 'string') {
    return { name: id, text: value };
  }
  const { uri, range } = value instanceof vscode.Location ? value : { uri: value, range: undefined };
  if (!(uri instanceof vscode.Uri)) {
    return undefined;
  }
  const file = pathOf(uri);
  if (file && range && !range.isEmpty) {
    const endsAtLineStart = range.end.character === 0;
    return { file, startLine: range.start.line + 1, endLine: range.end.line + (endsAtLineStart ? 0 : 1) };
  } else if (file) {
    return { file };
  }
  const untitled = vscode.workspace.textDocuments.find((document) => document.isUntitled && document.uri.toString() === uri.toString());
  return untitled && { name: uri.path, text: untitled.getText(range) };
}

/**
 * VS Code makes a reference of #file:NAME only if it was picked from the suggestions.
 * @param {string} name a path, or the end of only one
 * @param {string} folder
 * @returns {Promise<import('./client').Attachment>} for any other name a missing file, which bridge reports
 */
async function typedFile(name, folder) {
  const file = path.resolve(folder, name);
  const found = fs.existsSync(file) ? [] : await vscode.workspace.findFiles(new vscode.RelativePattern(folder, `**/${name}`), '**/{node_modules,.git}/**', 2);
  return { file: (found.length === 1 && pathOf(found[0])) || pathOf(vscode.Uri.file(file)) || file };
}

/**
 * @param {vscode.ChatRequest} request
 * @param {string} folder
 * @returns {Promise<{attachments: import('./client').Attachment[], skipped: number}>}
 */
async function attachmentsOf({ prompt, references }, folder) {
  const picked = references.flatMap(({ range }) => (range ? prompt.slice(...range) : []));
  const typed = [...prompt.matchAll(/(?<!\S)#file:(\S*[^\s.,;:?!)'"])/g)].filter(({ index }) => !picked.some((text) => prompt.startsWith(text, index)));
  const all = [
    // VS Code adds the workspace's instruction files by itself. Claude Code reads its own.
    ...references.filter(({ id }) => !/^vscode\.(prompt\.)?instructions|^vscode\.customizations/.test(id)).map(attachmentOf),
    ...(await Promise.all(typed.map(([, name]) => typedFile(name, folder)))),
  ];
  const distinct = new Map(all.flatMap((attachment) => (attachment ? [[JSON.stringify(attachment), attachment]] : [])));
  return { attachments: [...distinct.values()], skipped: all.filter((attachment) => !attachment).length };
}

module.exports = { attachmentsOf };
