'use strict';

const vscode = require('vscode');
const { command } = require('../notices');
const { registerModel } = require('./model');
const { nudgeUntilUsed } = require('./panel');
const { Participant } = require('./participant');
const { registerPlainChat } = require('./plain');
const { resume } = require('./resume');
const { watchForTrouble } = require('./triggers');

/**
 * @param {unknown} _server
 * @param {vscode.ExtensionContext} context
 */
function register(_server, { subscriptions, extension, globalState }) {
  // Some forks have a chat of their own, and lack the API.
  if (typeof vscode.chat?.createChatParticipant === 'function') {
    const nudging = nudgeUntilUsed(globalState);
    const participant = new Participant(nudging.used);
    subscriptions.push(nudging, participant, command('bridge.resume', () => resume(participant)));
    subscriptions.push(...registerModel(), ...registerPlainChat(extension), ...watchForTrouble());
  }
}

module.exports = { register };
