'use strict';

// What the user sees.

const vscode = require('vscode');
const { tabs, uriOfTab } = require('../files');
const { pathOf } = require('../paths');
const renderer = require('../renderer');
const { until } = require('../wait');
const { unsavedPaths } = require('./documents');

/**
 * @param {vscode.TextEditor} editor
 * @returns {boolean} whether it shows a file, or text that is yet to be saved as one
 */
function holdsUserText({ document }) {
  return document.uri.scheme === 'file' || document.uri.scheme === 'untitled';
}

/** @param {vscode.TextEditor} editor */
function view({ document, selection, visibleRanges }) {
  /** @param {vscode.Position} position */
  const inCodePoints = ({ line, character }) => ({ line, character: [...document.lineAt(line).text.slice(0, character)].length });
  return {
    path: pathOf(document.uri),
    language: document.languageId,
    cursor: inCodePoints(selection.active),
    selection: { start: inCodePoints(selection.start), end: inCodePoints(selection.end) },
    selectedText: document.getText(selection),
    firstVisible: visibleRanges[0]?.start.line,
    lastVisible: visibleRanges.at(-1)?.end.line,
  };
}

/**
 * @param {import('../server').Server} server
 * @param {vscode.ExtensionContext} context
 */
function register(server, context) {
  const { debug, window, workspace } = vscode;
  /** @type {Set<vscode.DebugSession>} */
  const debugSessions = new Set(debug.activeDebugSession ? [debug.activeDebugSession] : []);
  let lastActive = window.activeTextEditor;
  context.subscriptions.push(
    debug.onDidStartDebugSession((session) => debugSessions.add(session)),
    debug.onDidTerminateDebugSession((session) => debugSessions.delete(session)),
    window.onDidChangeActiveTextEditor((editor) => (lastActive = editor && holdsUserText(editor) ? editor : lastActive)),
  );

  server.handle('window/ping', async ({ waitMs }) => {
    renderer.probe();
    await until(() => renderer.silence() === 0, waitMs - renderer.silence());
    return { silenceMs: renderer.silence() };
  });

  server.handle('window/state', () => {
    // While the user types in a chat or an output panel, "this file" is the one that they came from.
    const visible = window.visibleTextEditors.filter(holdsUserText);
    const active = visible.find((editor) => editor === lastActive) ?? visible[0];
    return {
      active: active && view(active),
      tabs: tabs().flatMap((tab) => uriOfTab(tab) ?? []).flatMap((uri) => pathOf(uri) ?? []),
      unsaved: unsavedPaths(),
      terminals: window.terminals.map((terminal) => ({ name: terminal.name, active: terminal === window.activeTerminal })),
      debugSessions: [...debugSessions].map(({ name, type }) => ({ name, type })),
    };
  });

  server.handle('window/excludes', () => {
    const scope = workspace.workspaceFolders?.[0];
    const globs = { ...workspace.getConfiguration('files', scope).get('exclude'), ...workspace.getConfiguration('search', scope).get('exclude') };
    return Object.entries(globs).flatMap(([glob, excluded]) => (excluded === true ? glob : []));
  });
}

module.exports = { register };
