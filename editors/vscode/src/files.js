'use strict';

const { isUtf8 } = require('node:buffer');
const fs = require('node:fs');
const vscode = require('vscode');
const { uriOf } = require('./paths');
const { Fault } = require('./server');
const { awaitIfNew, isScript } = require('./typescript');
const { until } = require('./wait');

const RELOAD_TIMEOUT_MS = 8000;

/**
 * @param {vscode.TextDocument} document
 * @returns {boolean} false only if the document is known to lag behind its file
 */
function inStep(document) {
  const encoding = 'encoding' in document ? String(document.encoding) : 'utf8';
  if (document.isDirty || !encoding.startsWith('utf8') || !fs.existsSync(document.uri.fsPath)) {
    return true;
  }
  const bytes = fs.readFileSync(document.uri.fsPath);
  /** @param {string} text */
  const plain = (text) => text.replace(/^\ufeff/, '').replace(/\r\n?/g, '\n');
  return !isUtf8(bytes) || plain(bytes.toString()) === plain(document.getText());
}

/** @type {WeakMap<vscode.TextDocument, string>} the language that each retired document had */
const retired = new WeakMap();

/**
 * Takes deleted files away from the language servers. A document that was opened without a tab
 * can't be closed, and would stand in for its file for minutes. A change of language works as a close.
 */
async function retireDeleted() {
  const inTabs = new Set(tabs().map((tab) => uriOfTab(tab)?.toString()));
  for (const document of vscode.workspace.textDocuments) {
    const { uri } = document;
    if (uri.scheme === 'file' && !document.isDirty && !inTabs.has(uri.toString()) && !retired.has(document) && !fs.existsSync(uri.fsPath)) {
      retired.set(document, document.languageId);
      await vscode.languages.setTextDocumentLanguage(document, 'plaintext');
    }
  }
}

/**
 * Undoes retireDeleted for a file that has come back.
 * @param {vscode.TextDocument} document
 */
async function revive(document) {
  const language = retired.get(document);
  if (language && retired.delete(document)) {
    await vscode.languages.setTextDocumentLanguage(document, language);
    // The watcher may have merged the two events into none, and then tsserver would miss the file for good.
    if (isScript(language)) {
      await vscode.commands.executeCommand('typescript.reloadProjects');
    }
  }
}

/**
 * Opens a file without showing it. If it has just changed on disk, waits for VS Code to reload it.
 * @param {string} file a real path
 * @returns {Promise<vscode.TextDocument>}
 */
async function open(file) {
  const uri = uriOf(file);
  if (!vscode.workspace.textDocuments.some((document) => document.uri.fsPath === uri.fsPath)) {
    await awaitIfNew(uri);
  }
  const document = await vscode.workspace.openTextDocument(uri);
  await revive(document);
  if (!(await until(() => inStep(document), RELOAD_TIMEOUT_MS))) {
    throw new Fault('stale', `VS Code has not reloaded ${file}, which changed on disk`, 'Ask the user to open it, and try again.');
  }
  return document;
}

/**
 * @param {vscode.Tab} tab
 * @returns {vscode.Uri | undefined}
 */
function uriOfTab({ input }) {
  const { uri, modified } = /** @type {{uri?: vscode.Uri, modified?: vscode.Uri}} */ (input ?? {});
  return uri ?? modified;
}

/** @returns {vscode.Tab[]} */
function tabs() {
  return vscode.window.tabGroups.all.flatMap((group) => group.tabs);
}

/**
 * Runs work while a document is on screen. If it was not, it appears beside the user's and closes afterwards.
 * @template T
 * @param {vscode.TextDocument} document
 * @param {{focus: boolean}} options
 * @param {() => Thenable<T>} work
 * @returns {Promise<T>}
 */
async function whileShown(document, { focus }, work) {
  const active = vscode.window.activeTextEditor;
  const shown = vscode.window.visibleTextEditors.find((editor) => editor.document === document);
  if (!shown || focus) {
    const viewColumn = shown?.viewColumn ?? Math.min(vscode.window.tabGroups.all.length + 1, vscode.ViewColumn.Nine);
    await vscode.window.showTextDocument(document, { viewColumn, preserveFocus: !focus });
  }
  try {
    return await work();
  } finally {
    const own = tabs().filter((tab) => uriOfTab(tab)?.toString() === document.uri.toString());
    // Closing a file's only tab would ask what to do with its unsaved changes.
    if (!shown && own.length > 0 && (!document.isDirty || own.length > 1)) {
      await vscode.window.tabGroups.close(own[own.length - 1], true);
    }
    if (focus && active) {
      await vscode.window.showTextDocument(active.document, { viewColumn: active.viewColumn });
    }
  }
}

module.exports = { open, retireDeleted, revive, tabs, uriOfTab, whileShown };
