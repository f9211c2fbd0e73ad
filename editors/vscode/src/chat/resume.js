'use strict';

const vscode = require('vscode');
const { withoutIcons } = require('../notices');
const { query } = require('../program');
const { MODELS, MODES, defaultChoice, usualFirst } = require('./choices');
const { openChat } = require('./panel');

/**
 * @param {string} title
 * @param {import('./choices').Option[]} options
 * @param {string} usual the value to offer first
 */
async function pick(title, options, usual) {
  return (await vscode.window.showQuickPick(usualFirst(options, usual), { title }))?.value;
}

/**
 * Opens a new chat on the conversation, model and mode that the user picks.
 * @param {import('./participant').Participant} participant
 */
async function resume(participant) {
  const usual = defaultChoice();
  /** @type {{id: string, title: string, updated: string}[]} */
  const saved = await query(['extension', 'conversations']);
  const conversations = saved.map(({ id, title, updated }) => ({ label: withoutIcons(title), description: new Date(updated).toLocaleString(), id, title }));
  const conversation = await vscode.window.showQuickPick([...conversations, { label: '$(add) New conversation', id: undefined, title: undefined }], { title: 'Conversation' });
  const model = conversation && (await pick('Model', MODELS, usual.model));
  const mode = model === undefined ? undefined : await pick('Permission mode', MODES, usual.mode);
  if (conversation && model !== undefined && mode) {
    participant.picked = { choice: { folder: usual.folder, id: conversation.id, model, mode }, title: conversation.title };
    await openChat('@claude ', { draft: true });
  }
}

module.exports = { resume };
