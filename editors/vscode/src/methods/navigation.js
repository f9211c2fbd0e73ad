'use strict';

// The Language Server Protocol's questions about code, put to VS Code's providers.

/** @import * as vscode from 'vscode' */
const { fromLocation, fromRange, handleRequest, provided, toPosition } = require('../lsp');

/**
 * @param {Partial<vscode.DocumentSymbol & vscode.SymbolInformation & vscode.CallHierarchyItem> & {kind: number}} symbol
 * @returns {object}
 */
function fromSymbol({ name, kind, detail, containerName, uri, location, range, selectionRange, children }) {
  return {
    name,
    detail,
    containerName,
    kind: kind + 1,
    uri: uri?.toString(),
    location: location && fromLocation(location),
    range: range && fromRange(range),
    selectionRange: selectionRange && fromRange(selectionRange),
    children: children?.map(fromSymbol),
  };
}

/** @param {import('../server').Server} server */
function register(server) {
  for (const [method, feature] of [['definition', 'Definition'], ['references', 'Reference'], ['implementation', 'Implementation']]) {
    handleRequest(server, `textDocument/${method}`, async ({ uri }, { position }) =>
      (await provided(`execute${feature}Provider`, uri, toPosition(position))).map(fromLocation));
  }

  handleRequest(server, 'textDocument/hover', async ({ uri }, { position }) => {
    /** @type {vscode.Hover[]} */
    const hovers = await provided('executeHoverProvider', uri, toPosition(position));
    return { contents: hovers.flatMap(({ contents }) => contents).map((part) => (typeof part === 'string' ? part : part.value)) };
  });

  handleRequest(server, 'textDocument/documentSymbol', async ({ uri }) => (await provided('executeDocumentSymbolProvider', uri)).map(fromSymbol));
  handleRequest(server, 'workspace/symbol', async (_, { query }) => (await provided('executeWorkspaceSymbolProvider', query)).map(fromSymbol));

  // An item means nothing to VS Code once it has been JSON, so it carries the way to make it again.
  handleRequest(server, 'textDocument/prepareCallHierarchy', async ({ uri }, { position }) =>
    (await provided('prepareCallHierarchy', uri, toPosition(position))).map((item, index) => ({ ...fromSymbol(item), data: { position, index } })));
  for (const [method, command, end] of [['incomingCalls', 'provideIncomingCalls', 'from'], ['outgoingCalls', 'provideOutgoingCalls', 'to']]) {
    handleRequest(server, `callHierarchy/${method}`, async ({ uri }, { item: { data } }) => {
      const items = await provided('prepareCallHierarchy', uri, toPosition(data.position));
      const calls = await provided(command, items[data.index]);
      return calls.map((call) => ({ [end]: fromSymbol(call[end]), fromRanges: call.fromRanges.map(fromRange) }));
    });
  }
}

module.exports = { register };
