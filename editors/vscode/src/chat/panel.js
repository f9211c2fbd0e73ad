'use strict';

// A chat input that opens after the models are known selects none, and then
// fails every message. It selects one when the list changes, so we change it.

const vscode = require('vscode');
const { announceModel } = require('./model');

/** Less than it takes to type a message. */
const NUDGE_EVERY_MS = 500;
const USED = 'chatUsed';

/**
 * Opens the panel with a message in its input.
 * @param {string} query
 * @param {{draft: boolean}} how a draft waits in a new chat, and anything else is sent in the current one
 */
async function openChat(query, { draft }) {
  await vscode.commands.executeCommand('workbench.action.chat.open');
  if (draft) {
    // newChat would stay in the session picker's type of session, and older versions have no other.
    await vscode.commands.executeCommand('workbench.action.chat.newLocalChat').then(undefined, () => vscode.commands.executeCommand('workbench.action.chat.newChat'));
  }
  await announceModel();
  await vscode.commands.executeCommand('workbench.action.chat.open', { query, isPartialQuery: draft });
}

/**
 * No event tells that the user has opened the panel, so this nudges while they are at work.
 * It stops for good once a message has got through, since VS Code remembers the selection.
 * @param {vscode.Memento} memory
 * @returns {vscode.Disposable & {used: () => void}}
 */
function nudgeUntilUsed(memory) {
  const needless = memory.get(USED) || vscode.extensions.getExtension('github.copilot-chat');
  const timer = needless ? undefined : setInterval(() => vscode.window.state.active && announceModel(), NUDGE_EVERY_MS);
  return {
    dispose: () => clearInterval(timer),
    used() {
      clearInterval(timer);
      void memory.update(USED, true);
    },
  };
}

module.exports = { nudgeUntilUsed, openChat };
