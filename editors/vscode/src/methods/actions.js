'use strict';

// The Language Server Protocol's requests for edits. bridge checks the edits and applies them itself.

const vscode = require('vscode');
const { whileShown } = require('../files');
const { fromTextEdit, fromWorkspaceEdit, handleRequest, provided, toPosition, toRange } = require('../lsp');
const { uriOf } = require('../paths');
const { Fault } = require('../server');
const { TSSERVER_COMMAND } = require('../typescript');
const { until } = require('../wait');
const { FORMAT_COMMAND } = require('./languages');

const ACTION_COMMAND = 'bridge.action';
const MARKER_TIMEOUT_MS = 10000;

/**
 * @typedef {object} ActionQuery
 * @property {import('../lsp').Range} range
 * @property {{diagnostics: {range: import('../lsp').Range, code?: unknown}[]}} context
 *
 * @typedef {{query: ActionQuery, title: string, kind?: string}} ActionKey how to find an action again
 */

/**
 * Runs work once the diagnostics are on show, since only those get quick fixes. A hidden file has none.
 * @template T
 * @param {vscode.TextDocument} document
 * @param {ActionQuery} query
 * @param {() => Promise<T>} work
 * @returns {Promise<T>}
 */
function withMarkers(document, { context }, work) {
  const marked = () =>
    context.diagnostics.every(({ range }) => vscode.languages.getDiagnostics(document.uri).some((shown) => shown.range.isEqual(toRange(range))));
  return marked() ? work() : whileShown(document, { focus: false }, () => until(marked, MARKER_TIMEOUT_MS).then(work));
}

/** @param {vscode.CodeAction} action */
const opensChat = (action) => ('isAI' in action && action.isAI) || /chat|copilot/i.test(`${action.command?.command} ${action.kind?.value}`);

/**
 * @param {vscode.TextDocument} document
 * @param {ActionKey} key
 * @returns {Promise<vscode.CodeAction>} with its edit worked out
 */
function resolve(document, { query, title, kind }) {
  return withMarkers(document, query, async () => {
    const resolveAll = 100;
    const actions = await provided('executeCodeActionProvider', document.uri, toRange(query.range), kind, resolveAll);
    const action = actions.find((candidate) => candidate.title === title);
    if (!action) {
      throw new Fault('stale', `"${title}" is no longer on offer`, 'Call code_actions again.');
    }
    return action;
  });
}

/**
 * Widens an edit that starts or ends inside a character. VS Code narrows a formatter's edits to the UTF-16 units that differ.
 * @param {vscode.TextDocument} document
 * @param {vscode.TextEdit} edit
 * @returns {vscode.TextEdit}
 */
function ofWholeCharacters(document, { range: { start, end }, newText }) {
  /** @param {vscode.Position} position */
  const pairAround = ({ line, character }) => {
    const units = document.lineAt(line).text.slice(Math.max(character - 1, 0), character + 1);
    return character > 0 && units.length === 2 && [...units].length === 1 ? units : '';
  };
  const [head, tail] = [pairAround(start).slice(0, 1), pairAround(end).slice(1)];
  return vscode.TextEdit.replace(new vscode.Range(start.translate(0, -head.length), end.translate(0, tail.length)), head + newText + tail);
}

/**
 * Runs VS Code's own Format Document on the active file, and undoes it if that has cut a character in half.
 * @param {vscode.TextDocument} document
 */
async function format(document) {
  const whole = () => !/\p{Surrogate}/u.test(document.getText());
  const wasWhole = whole();
  await vscode.commands.executeCommand('editor.action.formatDocument');
  if (wasWhole && !whole()) {
    await vscode.commands.executeCommand('undo');
    throw new Fault('failed', "VS Code's formatting cuts an emoji or a like character in half", 'Nothing was changed. Run the formatter in a terminal.');
  }
}

/**
 * @param {vscode.TextDocument} document
 * @param {{command: string, arguments: any[]}} request
 */
async function execute(document, { command, arguments: args }) {
  switch (command) {
    case TSSERVER_COMMAND:
      return vscode.commands.executeCommand(command, args[0], { file: uriOf(args[1].file).fsPath });
    case FORMAT_COMMAND:
      return whileShown(document, { focus: true }, () => format(document));
    case ACTION_COMMAND: {
      const { command: own } = await resolve(document, args[0]);
      return void (own && (await vscode.commands.executeCommand(own.command, ...(own.arguments ?? []))));
    }
  }
  throw new Error(`${command} is not a command of bridge`);
}

/** @param {import('../server').Server} server */
function register(server) {
  handleRequest(server, 'textDocument/rename', async ({ uri }, { position, newName }) => {
    /** @type {vscode.WorkspaceEdit | undefined} */
    const edit = await vscode.commands.executeCommand('vscode.executeDocumentRenameProvider', uri, toPosition(position), newName);
    return edit && fromWorkspaceEdit(edit);
  });

  handleRequest(server, 'textDocument/formatting', async (document, { options }) =>
    (await provided('executeFormatDocumentProvider', document.uri, options)).map((edit) => fromTextEdit(ofWholeCharacters(document, edit))));

  handleRequest(server, 'textDocument/codeAction', async (document, /** @type {ActionQuery} */ query) => {
    /** @type {vscode.CodeAction[]} */
    const actions = await withMarkers(document, query, () => provided('executeCodeActionProvider', document.uri, toRange(query.range)));
    return actions
      .filter((action) => !opensChat(action))
      .map(({ title, kind, isPreferred, disabled }) => ({ title, kind: kind?.value, isPreferred, disabled, data: { query, title, kind: kind?.value } }));
  });

  handleRequest(server, 'codeAction/resolve', async (document, { data }) => {
    const { title, edit, command } = await resolve(document, data);
    return { title, edit: edit && fromWorkspaceEdit(edit), command: command && { command: ACTION_COMMAND, arguments: [data] } };
  });

  handleRequest(server, 'workspace/executeCommand', execute);
}

module.exports = { register };
