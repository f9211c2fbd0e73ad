'use strict';

const path = require('node:path');
const vscode = require('vscode');
const { withoutIcons, withoutLinks } = require('../notices');
const { query, run } = require('../program');

/**
 * @typedef {object} Peer a row of `bridge peers`
 * @property {string} sessionId
 * @property {string} name
 * @property {string} state
 * @property {string} projectPath
 * @property {string} [branch]
 * @property {string} [summary]
 */

/** @param {string} title */
async function pickPeer(title) {
  /** @type {Peer[]} */
  const peers = await query(['peers']);
  if (peers.length === 0) {
    throw new Error('No session is on the bridge. Open an agent such as Claude Code, or run `bridge doctor` if one is open.');
  }
  const items = peers.map((peer) => ({
    label: peer.name,
    description: withoutIcons([peer.state, peer.branch, peer.projectPath].filter(Boolean).join(' · ')),
    detail: withoutIcons(peer.summary ?? '') || undefined,
    peer,
  }));
  return (await vscode.window.showQuickPick(items, { title, matchOnDescription: true, matchOnDetail: true }))?.peer;
}

/**
 * @param {Peer} peer
 * @param {string} subject what the question is about, appended to it
 * @param {vscode.OutputChannel} answers
 */
async function ask(peer, subject, answers) {
  const question = await vscode.window.showInputBox({ title: `Ask ${peer.name}`, ignoreFocusOut: true });
  if (!question?.trim()) {
    return;
  }
  const progress = { location: vscode.ProgressLocation.Notification, title: withoutLinks(`Waiting for ${peer.name} (${peer.state})`), cancellable: true };
  await vscode.window.withProgress(progress, async (_, token) => {
    const { output, failure } = await run(['ask', '--to', peer.sessionId, '--timeout', '30m', '-'], { input: question + subject, token });
    // Beside a failure, the output is a question that came in meanwhile.
    if (output) {
      answers.appendLine(`> ${peer.name}: ${question}\n\n${output}\n`);
      answers.show(true);
    }
    if (failure && !token.isCancellationRequested) {
      throw new Error(failure);
    }
  });
}

/** @param {vscode.OutputChannel} answers */
async function showPeers(answers) {
  const peer = await pickPeer('Peers: choose one to ask it a question');
  if (peer) {
    await ask(peer, '', answers);
  }
}

/** @param {vscode.OutputChannel} answers */
async function askAboutSelection(answers) {
  // Through bridge, which withholds the text of secret files.
  const { workspace, activeFile, selection, notes = [] } = await query(['call', 'editor_context']);
  if (!selection?.text) {
    throw new Error(notes[0] ?? 'Select some text in a file of the workspace first.');
  }
  const { text, start, end } = selection;
  const fence = '`'.repeat(Math.max(2, ...(text.match(/`+/g) ?? []).map((/** @type {string} */ ticks) => ticks.length)) + 1);
  const place = `${path.relative(workspace, activeFile)}:${start.line}-${end.column === 1 ? end.line - 1 : end.line}`;
  const peer = await pickPeer(`Ask about ${place}`);
  if (peer) {
    await ask(peer, [`\n\nSelected in ${place}, in ${workspace}:`, fence, text, fence, ...notes].join('\n'), answers);
  }
}

module.exports = { askAboutSelection, showPeers };
