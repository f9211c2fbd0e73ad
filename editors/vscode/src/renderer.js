'use strict';

// This process outlives a browser tab that has crashed, for hours, and goes on
// answering from what it last knew. Only a command shows that the window is there.

const os = require('node:os');
const vscode = require('vscode');

/** @type {number | undefined} */
let askedAt;

/** @returns {number} how many times longer than usual a healthy window may take, on a machine with more work than cores */
function slowness() {
  const [load] = os.loadavg();
  return Math.min(Math.max(load / os.availableParallelism() / 2, 1), 3);
}

/** @returns {number} for how many milliseconds the window has owed an answer, not counting its wait for a processor */
function silence() {
  return askedAt === undefined ? 0 : Math.floor((Date.now() - askedAt) / slowness()) + 1;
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
