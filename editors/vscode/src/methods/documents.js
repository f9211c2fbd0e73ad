'use strict';

// Reading and changing text.

const vscode = require('vscode');
const { open, retireDeleted, revive, tabs, uriOfTab } = require('../files');
const { toRange } = require('../lsp');
const { pathOf } = require('../paths');
const { Fault } = require('../server');

/**
 * @typedef {object} Change
 * @property {string} path
 * @property {number} revision the document's version that the edits are for
 * @property {{range: import('../lsp').Range, newText: string}[]} edits
 * @property {boolean} save
 */

/** @param {vscode.TextDocument} document */
const snapshot = (document) => ({ path: pathOf(document.uri), text: document.getText(), revision: document.version, unsaved: document.isDirty });

/** @returns {vscode.Tab[]} unsaved tabs that have no text document: notebooks, custom editors, and restored tabs not yet shown */
function unloadedUnsavedTabs() {
  const loaded = new Set(vscode.workspace.textDocuments.map(({ uri }) => uri.toString()));
  return tabs().filter((tab) => tab.isDirty && !(tab.input instanceof vscode.TabInputText && loaded.has(tab.input.uri.toString())));
}

/** @returns {string[]} */
function unsavedPaths() {
  const documents = [...vscode.workspace.textDocuments, ...vscode.workspace.notebookDocuments].filter((document) => document.isDirty);
  const uris = [...documents.map(({ uri }) => uri), ...unloadedUnsavedTabs().flatMap((tab) => uriOfTab(tab) ?? [])];
  return [...new Set(uris.flatMap((uri) => pathOf(uri) ?? []))];
}

async function unsavedText() {
  const restored = unloadedUnsavedTabs().flatMap(({ input }) => (input instanceof vscode.TabInputText ? input.uri : []));
  await Promise.allSettled(restored.filter(pathOf).map((uri) => vscode.workspace.openTextDocument(uri)));
  return vscode.workspace.textDocuments.filter((document) => document.isDirty && pathOf(document.uri)).map(snapshot);
}

/**
 * @param {Change[]} changes
 * @param {string} label names the edit in a preview
 * @returns {Promise<{edit: vscode.WorkspaceEdit, documents: vscode.TextDocument[]}>}
 */
async function prepare(changes, label) {
  const documents = await Promise.all(changes.map(({ path }) => open(path)));
  // An edit sent to a frozen window would land whenever that thaws.
  await vscode.commands.executeCommand('noop');
  const edit = new vscode.WorkspaceEdit();
  changes.forEach(({ path, revision, edits }, i) => {
    if (documents[i].version !== revision) {
      throw new Fault('stale', `${path} changed while the edit was prepared`, 'Nothing was changed. Try again.');
    }
    for (const { range, newText } of edits) {
      // VS Code would narrow an entry without metadata to the UTF-16 units that differ, which can cut a character in half.
      edit.replace(documents[i].uri, toRange(range), newText, { needsConfirmation: false, label });
    }
  });
  return { edit, documents };
}

/**
 * @param {{changes: Change[], deadline: number}} request
 * @param {import('../server').Caller} caller
 */
async function apply({ changes, deadline }, caller) {
  const { edit, documents } = await prepare(changes, 'bridge');
  if (caller.signal.aborted || Date.now() > deadline) {
    throw new Fault('editor_busy', 'VS Code got to the edit too late', 'Nothing was changed. Try again.');
  }
  if (edit.size > 0 && !(await vscode.workspace.applyEdit(edit))) {
    throw new Fault('stale', 'VS Code refused the edit', 'Nothing was changed. A file may be read-only, or being typed in. Try again.');
  }
  return Promise.all(
    documents.map(async (document, i) => {
      const failed = changes[i].save && document.isDirty && !(await document.save());
      return { ...snapshot(document), saveError: failed ? 'VS Code did not save it, and shows the user why' : '' };
    }),
  );
}

/** @param {{changes: Change[], label: string}} request */
async function offer({ changes, label }) {
  const { edit, documents } = await prepare(changes, label);
  // One entry that needs confirmation opens the preview. It starts unticked, so it is one that changes nothing.
  edit.insert(documents[0].uri, new vscode.Position(documents[0].lineCount, 0), '', { needsConfirmation: true, label });
  vscode.workspace.applyEdit(edit).then(undefined, () => {});
}

/** @param {string[]} changed files that VS Code's own watcher may not have reported yet */
async function notice(changed) {
  await Promise.allSettled([retireDeleted(), ...changed.map(open)]);
}

/**
 * @param {import('../server').Server} server
 * @param {vscode.ExtensionContext} context
 */
function register(server, context) {
  context.subscriptions.push(vscode.window.onDidChangeVisibleTextEditors((editors) => editors.forEach(({ document }) => revive(document))));
  server.handle('documents/unsaved', unsavedPaths);
  server.handle('documents/unsavedText', unsavedText);
  server.handle('documents/open', (/** @type {string[]} */ paths) => Promise.all(paths.map(async (path) => snapshot(await open(path)))));
  server.handle('documents/notice', notice);
  server.handle('documents/apply', apply);
  server.handle('documents/offer', offer);
}

module.exports = { register, unsavedPaths };
