'use strict';

const vscode = require('vscode');
const { Presence } = require('./presence');
const { Server } = require('./server');

/** Each of these registers its requests with the server. */
const methods = [
  require('./methods/window'),
  require('./methods/approval'),
  require('./chat'),
  require('./palette'),
  require('./methods/documents'),
  require('./methods/languages'),
  require('./methods/navigation'),
  require('./methods/actions'),
  require('./methods/diagnostics'),
  require('./workbench'),
];

/** @param {vscode.ExtensionContext} context */
async function activate(context) {
  const server = new Server();
  const presence = new Presence(server, context.extension.packageJSON.version);
  const status = vscode.window.createStatusBarItem('status', vscode.StatusBarAlignment.Right);
  context.subscriptions.push(server, presence, status);
  for (const { register } of methods) {
    register(server, context);
  }
  status.name = 'Bridge';
  status.command = 'bridge.commands';
  try {
    await presence.announce();
    status.text = '$(arrow-swap) Bridge';
    status.tooltip = 'Sessions in this folder can use this window.';
  } catch (error) {
    status.text = '$(warning) Bridge';
    status.tooltip = `Sessions can't reach this window: ${error}`;
  }
  status.show();
}

module.exports = { activate };
