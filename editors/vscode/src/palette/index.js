'use strict';

// The commands under Bridge: in the palette.

const vscode = require('vscode');
const { command } = require('../notices');
const { run, start } = require('../program');
const { launchBrowser } = require('./browser');
const { askAboutSelection, showPeers } = require('./peers');

/** Follows the audit log from the first time that it is shown. */
class AuditLog {
  /** @type {vscode.OutputChannel | undefined} */
  #channel;
  /** @type {import('../program').Running | undefined} */
  #following;

  show() {
    const channel = (this.#channel ??= vscode.window.createOutputChannel('Bridge Audit Log'));
    channel.show(true);
    if (!this.#following) {
      channel.replace('Tool calls appear here as they end.\n');
      this.#following = start(['extension', 'audit']);
      this.#following.child.stdout.on('data', (piece) => channel.append(piece));
      void this.#following.ended.then((failure) => {
        this.#following = undefined;
        channel.appendLine(failure);
      });
    }
  }

  dispose() {
    this.#following?.child.stdin.end();
  }
}

/** @param {vscode.OutputChannel} channel */
async function doctor(channel) {
  const { output, failure } = await vscode.window.withProgress({ location: vscode.ProgressLocation.Window, title: 'Bridge: checking' }, () => run(['doctor']));
  channel.appendLine(`> Doctor\n\n${output}${failure}`);
  channel.show(true);
}

/**
 * @param {unknown} _server
 * @param {vscode.ExtensionContext} context
 */
function register(_server, { subscriptions, workspaceState }) {
  const channel = vscode.window.createOutputChannel('Bridge');
  const audit = new AuditLog();
  subscriptions.push(
    channel,
    audit,
    command('bridge.commands', () => vscode.commands.executeCommand('workbench.action.quickOpen', '>Bridge: ')),
    command('bridge.peers', () => showPeers(channel)),
    command('bridge.askPeer', () => askAboutSelection(channel)),
    command('bridge.audit', () => audit.show()),
    command('bridge.launchBrowser', () => launchBrowser(workspaceState)),
    command('bridge.doctor', () => doctor(channel)),
  );
}

module.exports = { register };
