'use strict';

const vscode = require('vscode');
const { query } = require('../program');
const { openChat } = require('./panel');
const { defaultChoice } = require('./participant');

const MODELS = [
  { label: 'Default', description: "Claude Code's own choice", value: '' },
  { label: 'Opus', value: 'opus' },
  { label: 'Sonnet', value: 'sonnet' },
  { label: 'Haiku', value: 'haiku' },
];

const MODES = [
  { label: 'Ask', description: 'before every edit and command', value: 'default' },
  { label: 'Accept edits', description: "Claude Code's own edits need no approval", value: 'acceptEdits' },
  { label: 'Plan', description: 'look and propose, but change nothing', value: 'plan' },
];

/**
 * @param {string} title
 * @param {(vscode.QuickPickItem & {value: string})[]} items
 * @param {string} usual the value to offer first
 */
async function pick(title, items, usual) {
  const first = items.find(({ value }) => value === usual) ?? { label: usual, value: usual };
  return (await vscode.window.showQuickPick([first, ...items.filter((item) => item !== first)], { title }))?.value;
}

/**
 * Opens a new chat on the conversation, model and mode that the user picks.
 * @param {import('./participant').Participant} participant
 */
async function resume(participant) {
  const usual = defaultChoice();
  /** @type {{id: string, title: string, updated: string}[]} */
  const saved = await query('extension', 'conversations');
  const conversations = saved.map(({ id, title, updated }) => ({ label: title, description: new Date(updated).toLocaleString(), id }));
  const conversation = await vscode.window.showQuickPick([...conversations, { label: '$(add) New conversation', id: undefined }], { title: 'Conversation' });
  const model = conversation && (await pick('Model', MODELS, usual.model));
  const mode = model === undefined ? undefined : await pick('Permission mode', MODES, usual.mode);
  if (conversation && model !== undefined && mode) {
    participant.picked = { folder: usual.folder, id: conversation.id, title: conversation.id && conversation.label, model, mode };
    await openChat('@claude ', { draft: true });
  }
}

module.exports = { resume };
