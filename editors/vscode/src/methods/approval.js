'use strict';

// The dialog that asks before a tool runs.

const vscode = require('vscode');

/** The first is the default, so a key that was meant for the editor approves nothing. */
const CHOICES = [
  { title: 'Deny', answer: 'refused' },
  { title: 'Allow', answer: 'once' },
  { title: 'Allow for this session', answer: 'session' },
];

/**
 * @param {{title: string, detail: string}} question
 * @param {AbortSignal} withdrawn
 * @returns {Promise<string>} one of the answers of CHOICES
 */
async function ask({ title, detail }, withdrawn) {
  if (withdrawn.aborted) {
    return 'refused';
  }
  const choice = await vscode.window.showWarningMessage(title, { modal: true, detail }, ...CHOICES);
  const answer = choice?.answer ?? 'refused';
  // An extension can't take a dialog down.
  if (withdrawn.aborted && answer !== 'refused') {
    void vscode.window.showInformationMessage('That call was no longer waiting for approval, so nothing was run.');
  }
  return answer;
}

/** @param {import('../server').Server} server */
function register(server) {
  /** @type {Promise<unknown>} Questions queue here, so that one withdrawn meanwhile is never shown. */
  let previous = Promise.resolve();
  server.handle('approval/ask', (question, { signal }) => {
    const answer = previous.then(() => ask(question, signal));
    previous = answer.catch(() => {});
    return answer;
  });
}

module.exports = { register };
