'use strict';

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
 * @param {readonly vscode.ChatPromptReference[]} references
 * @returns {{attachments: import('./client').Attachment[], skipped: number}}
 */
function attachmentsOf(references) {
  // VS Code adds the workspace's instruction files by itself. Claude Code reads its own.
  const all = references.filter(({ id }) => !/^vscode\.(prompt\.)?instructions|^vscode\.customizations/.test(id)).map(attachmentOf);
  const distinct = new Map(all.flatMap((attachment) => (attachment ? [[JSON.stringify(attachment), attachment]] : [])));
  return { attachments: [...distinct.values()], skipped: all.filter((attachment) => !attachment).length };
}

module.exports = { attachmentsOf };
