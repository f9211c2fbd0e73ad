'use strict';

const vscode = require('vscode');
const { command } = require('../notices');
const { registerModel } = require('./model');
const { nudgeUntilUsed } = require('./panel');
const { Participant } = require('./participant');
const { Picker } = require('./picker');
const { registerPlainChat } = require('./plain');
const { resume } = require('./resume');
const { watchForTrouble } = require('./triggers');
const { Turns } = require('./turns');

/**
 * @param {unknown} _server
 * @param {vscode.ExtensionContext} context
 */
function register(_server, { subscriptions, extension, globalState }) {
  // Some forks have a chat of their own, and lack the API.
  if (typeof vscode.chat?.createChatParticipant !== 'function') {
    return;
  }
  const nudging = nudgeUntilUsed(globalState);
  const turns = new Turns(nudging.used);
  const participant = new Participant(turns);
  subscriptions.push(nudging, turns, participant, command('bridge.resume', () => resume(participant)), ...registerModel(), ...watchForTrouble());

  // VS Code removes from the manifest the proposals that it does not allow.
  const proposals = { defaultChatParticipant: registerPlainChat, chatSessionsProvider: () => [new Picker(turns)] };
  for (const [proposal, use] of Object.entries(proposals)) {
    try {
      subscriptions.push(...(extension.packageJSON.enabledApiProposals?.includes(proposal) ? use() : []));
    } catch (error) {
      // A proposal can change in any release, and the rest of the extension must go on.
      console.error(`Bridge can't use ${proposal} in this version:`, error);
    }
  }
}

module.exports = { register };
