'use strict';

// Typing into an interactive shell, and getting it back from a command.

const { until } = require('../wait');
const { foregroundOf, signalGroup } = require('./processes');

/** How long a command has to end after each request to. */
const GRACE_MS = 3000;

/**
 * A prompt acts on tabs, line breaks and `!`, and waits for more after an open
 * quote. Inside eval's argument none of that happens.
 * @param {string} command
 * @param {string | undefined} shell as VS Code names it
 * @returns {string} one line that runs the command
 */
function commandLine(command, shell) {
  if (/^[\w @%+=:,./-]+$/.test(command) || shell === 'pwsh') {
    return command;
  }
  /** @param {string} character */
  const escaped = (character) => (character === '\n' ? '\\n' : `\\x${character.charCodeAt(0).toString(16).padStart(2, '0')}`);
  const control = /(?=\p{ASCII})\p{Cc}/gu;
  if (shell === 'fish') {
    return `eval '${command.replace(/['\\]/g, '\\$&').replace(control, (character) => `'${escaped(character)}'`)}'`;
  }
  if (command.search(control) < 0) {
    return `eval '${command.replaceAll("'", "'\\''")}'`;
  }
  return `eval $'${command.replace(/['\\!]/g, escaped).replace(control, escaped)}'`;
}

/**
 * Presses Ctrl+C. If the run goes on, kills the terminal's foreground job and closes the terminal.
 * @param {import('./run').Run} run
 * @param {import('vscode').Terminal} terminal
 */
async function interrupt(run, terminal) {
  terminal.sendText('\x03', false);
  if (!(await until(() => !run.running, GRACE_MS))) {
    const job = await foregroundOf((await terminal.processId) ?? 0);
    if (run.running) {
      signalGroup(job, 'SIGKILL');
      terminal.dispose();
      run.end(undefined);
    }
  }
}

module.exports = { GRACE_MS, commandLine, interrupt };
