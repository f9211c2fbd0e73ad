'use strict';

// What a conversation can run with.

const vscode = require('vscode');
const { currentFolder } = require('../program');

/**
 * @typedef {object} Choice
 * @property {string} folder
 * @property {string} model '' for Claude Code's own choice
 * @property {string} mode the permission mode
 * @property {string} [id] Claude Code's id for the conversation
 * @property {boolean} [fresh] the id is ours, and no transcript has it yet
 * @property {boolean} [plain] no tools, and no transcript
 *
 * @typedef {{label: string, description?: string, value: string}} Option
 */

const MODELS = [
  { label: 'Default model', description: "Claude Code's own choice", value: '' },
  { label: 'Opus', value: 'opus' },
  { label: 'Sonnet', value: 'sonnet' },
  { label: 'Haiku', value: 'haiku' },
];

const MODES = [
  { label: 'Ask first', description: 'before every edit and command', value: 'default' },
  { label: 'Accept edits', description: "Claude Code's own edits need no approval", value: 'acceptEdits' },
  { label: 'Plan', description: 'look and propose, but change nothing', value: 'plan' },
];

/** @returns {Choice} a new conversation, as the settings have it */
function defaultChoice() {
  const settings = vscode.workspace.getConfiguration('bridge.chat');
  return { folder: currentFolder(), model: settings.get('model', ''), mode: settings.get('permissionMode', 'default') };
}

/**
 * @param {Option[]} options
 * @param {string} usual a setting's value, which may be none of theirs
 * @returns {Option[]} with that one first
 */
function usualFirst(options, usual) {
  const first = options.find(({ value }) => value === usual) ?? { label: usual, value: usual };
  return [first, ...options.filter((option) => option !== first)];
}

module.exports = { MODELS, MODES, defaultChoice, usualFirst };
