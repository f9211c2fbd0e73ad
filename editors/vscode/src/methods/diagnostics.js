'use strict';

// The Problems panel, and how fresh it is.

const vscode = require('vscode');
const { open, whileShown } = require('../files');
const { fromRange } = require('../lsp');
const { pathOf, uriOf } = require('../paths');
const { TYPESCRIPT } = require('../typescript');
const { until } = require('../wait');

/** How long an extension may take to object to a file that has come on screen, and to add to that. */
const REVEAL_TIMEOUT_MS = 3000;
const QUIET_MS = 250;

/**
 * @param {vscode.Uri} uri
 * @param {vscode.Diagnostic} diagnostic
 */
function problem(uri, { range, severity, message, source, code }) {
  return {
    path: pathOf(uri),
    owner: source === 'ts' ? TYPESCRIPT : '',
    unit: 'utf-16',
    diagnostic: { range: fromRange(range), severity: severity + 1, message, source, code: typeof code === 'object' ? code.value : code },
  };
}

/**
 * @param {import('../server').Server} server
 * @param {vscode.ExtensionContext} context
 */
function register(server, context) {
  /** @type {Map<string, {changed: number, pushed: number}>} by the URI of each open document */
  const times = new Map();
  /** @param {vscode.TextDocument} document */
  const changed = ({ uri }) => times.set(uri.toString(), { changed: Date.now(), pushed: 0 });
  context.subscriptions.push(
    vscode.workspace.onDidOpenTextDocument(changed),
    vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => contentChanges.length > 0 && changed(document)),
    vscode.workspace.onDidCloseTextDocument(({ uri }) => times.delete(uri.toString())),
    vscode.languages.onDidChangeDiagnostics(({ uris }) => uris.forEach((uri) => Object.assign(times.get(uri.toString()) ?? {}, { pushed: Date.now() }))),
  );

  server.handle('diagnostics/shown', ({ path }) => {
    /** @type {[vscode.Uri, readonly vscode.Diagnostic[]][]} */
    const files = path ? [[uriOf(path), vscode.languages.getDiagnostics(uriOf(path))]] : vscode.languages.getDiagnostics();
    return files.flatMap(([uri, diagnostics]) => diagnostics.map((diagnostic) => problem(uri, diagnostic)));
  });

  server.handle('diagnostics/pushes', ({ path }) => {
    const { changed, pushed } = times.get(uriOf(path).toString()) ?? { changed: 0, pushed: 0 };
    const hidden = !vscode.window.visibleTextEditors.some(({ document }) => pathOf(document.uri) === path);
    return { sinceChange: Date.now() - changed, current: pushed > 0, sincePush: Date.now() - pushed, hidden };
  });

  // Many extensions check only what is on screen, and withdraw their diagnostics when it goes.
  server.handle('diagnostics/revealed', async ({ path }) => {
    const document = await open(path);
    const start = Date.now();
    return whileShown(document, { focus: false }, async () => {
      await until(() => {
        const pushed = times.get(document.uri.toString())?.pushed ?? 0;
        return pushed > start && Date.now() - pushed >= QUIET_MS;
      }, REVEAL_TIMEOUT_MS);
      return vscode.languages.getDiagnostics(document.uri).map((diagnostic) => problem(document.uri, diagnostic));
    });
  });
}

module.exports = { register };
