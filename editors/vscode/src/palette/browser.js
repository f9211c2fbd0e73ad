'use strict';

const { once } = require('node:events');
const net = require('node:net');
const vscode = require('vscode');
const { uriOf } = require('../paths');
const { currentFolder, query } = require('../program');

async function freePort() {
  const probe = net.createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = /** @type {net.AddressInfo} */ (probe.address());
  await once(probe.close(), 'close');
  return port;
}

/** @param {string} typed */
function withScheme(typed) {
  return /^([a-z]+:\/\/|about:)/i.test(typed.trim()) ? typed.trim() : `http://${typed.trim()}`;
}

/**
 * Opens a page under the JavaScript debugger, where browser_connect finds it.
 * @param {vscode.Memento} memory
 */
async function launchBrowser(memory) {
  const { program, flags } = await query(['extension', 'browser']);
  const typed = await vscode.window.showInputBox({
    title: 'The page to open',
    value: memory.get('browserUrl', 'http://localhost:5173'),
    validateInput: (value) => (URL.canParse(withScheme(value)) ? undefined : 'Type an address, such as localhost:5173.'),
  });
  if (!typed) {
    return;
  }
  await memory.update('browserUrl', typed);
  const folder = vscode.workspace.getWorkspaceFolder(uriOf(currentFolder()));
  const configuration = {
    type: 'chrome',
    request: 'launch',
    name: 'Bridge browser',
    url: withScheme(typed),
    webRoot: folder?.uri.fsPath,
    runtimeExecutable: program,
    runtimeArgs: flags,
    port: await freePort(),
    // A profile of the debugger's own, on the machine where the tools run.
    userDataDir: true,
    browserLaunchLocation: 'workspace',
  };
  // VS Code explains a failure itself.
  await vscode.debug.startDebugging(folder, configuration, { suppressSaveBeforeStart: true });
}

module.exports = { launchBrowser };
