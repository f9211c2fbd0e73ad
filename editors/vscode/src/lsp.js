'use strict';

// VS Code's values in the Language Server Protocol's forms, and back.
// JSON.stringify alone would turn a Range into an array and lose a hover's text.

const vscode = require('vscode');
const { open } = require('./files');

/**
 * @typedef {{line: number, character: number}} Position
 * @typedef {{start: Position, end: Position}} Range
 */

/** @param {Position} position */
const toPosition = ({ line, character }) => new vscode.Position(line, character);

/** @param {Range} range */
const toRange = ({ start, end }) => new vscode.Range(toPosition(start), toPosition(end));

/**
 * @param {vscode.Range} range
 * @returns {Range}
 */
const fromRange = ({ start, end }) => ({
  start: { line: start.line, character: start.character },
  end: { line: end.line, character: end.character },
});

/** @param {vscode.Location | vscode.LocationLink} place */
const fromLocation = (place) =>
  'targetUri' in place
    ? { uri: place.targetUri.toString(), range: fromRange(place.targetSelectionRange ?? place.targetRange) }
    : { uri: place.uri.toString(), range: place.range && fromRange(place.range) };

/** @param {vscode.TextEdit} edit */
const fromTextEdit = ({ range, newText }) => ({ range: fromRange(range), newText });

/** @param {vscode.WorkspaceEdit} edit */
function fromWorkspaceEdit(edit) {
  // The API shows only an edit's plain text changes. Making those without the rest would break the code.
  const { _allEntries: all } = /** @type {{_allEntries?: () => {from?: vscode.Uri, to?: vscode.Uri, edit?: unknown}[]}} */ (edit);
  const others = (all?.call(edit) ?? [])
    .filter((entry) => !(entry.edit instanceof vscode.TextEdit))
    .map(({ from, to }) => ({ kind: !from && to ? 'create' : 'rename', uri: (to ?? from)?.toString() }));
  const texts = edit.entries().map(([uri, edits]) => ({ textDocument: { uri: uri.toString() }, edits: edits.map(fromTextEdit) }));
  return { documentChanges: [...others, ...texts] };
}

/**
 * Registers one of the protocol's requests. bridge sends it about a file, which is opened first.
 * @param {import('./server').Server} server
 * @param {string} method
 * @param {(document: vscode.TextDocument, params: any) => unknown} handler
 */
function handleRequest(server, method, handler) {
  server.handle(method, async ({ path, params }) => handler(await open(path), params));
}

/**
 * Runs one of the commands that ask every provider of a language feature.
 * @param {string} feature as in vscode.executeHoverProvider
 * @param {unknown[]} args
 * @returns {Promise<any[]>}
 */
async function provided(feature, ...args) {
  return (await vscode.commands.executeCommand(`vscode.${feature}`, ...args)) ?? [];
}

module.exports = { fromLocation, fromRange, fromTextEdit, fromWorkspaceEdit, handleRequest, provided, toPosition, toRange };
