'use strict';

// This process outlives a browser tab that has crashed, for hours, and goes on
// answering from what it last knew. Only a command shows that the window is there.

const vscode = require('vscode');

/** @type {number | undefined} */
let askedAt;

/** @returns {number} for how many milliseconds the window has owed an answer */
function silence() {
  return askedAt === undefined ? 0 : Date.now() - askedAt + 1;
}

/** Asks the window for a sign of life, unless it owes one already. */
function probe() {
  if (askedAt === undefined) {
    askedAt = Date.now();
    const answered = () => (askedAt = undefined);
    vscode.commands.executeCommand('noop').then(answered, answered);
  }
}

module.exports = { probe, silence };
