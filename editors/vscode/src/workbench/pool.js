'use strict';

// The shells that bridge opens for its commands.

const { setTimeout: delay } = require('node:timers/promises');
const vscode = require('vscode');
const { uriOf } = require('../paths');
const { until } = require('../wait');
const { folderOf, hasChildren } = require('./processes');

/** @typedef {import('./run').Run} Run */

const TERMINAL_NAME = 'Bridge';
/** The shells into which VS Code injects its integration, and for which commandLine can quote. */
const INTEGRATED = /\b(bash|zsh|fish|pwsh)$/;
const INTEGRATION_TIMEOUT_MS = 15000;
/** VS Code takes a shell that fails this soon for a failed launch, and starts it again without a word. Its clock starts before the pid is known. */
const LAUNCH_MS = 500;
const AMPERSAND = /(?<![&>])&(?![&>])/;

/** A terminal in which the user runs a command becomes theirs, and leaves the pool. */
class Pool {
  /** @type {Map<vscode.Terminal, Run>} each with its latest run */
  #terminals = new Map();

  /**
   * Finds the same owner's idle shell in the run's folder, or opens one. Other idle ones are closed.
   * @param {Run} run
   * @returns {Promise<vscode.Terminal | undefined>} nothing if the shell does not report its commands
   */
  async take(run) {
    for (const [terminal, last] of this.#terminals) {
      if (last.running) {
        continue;
      }
      this.hold(terminal, run);
      const pid = terminal.shellIntegration && (await terminal.processId);
      // Closing the shell would end a job in its background, and using it would mix their output.
      const hasJob = pid && AMPERSAND.test(last.command) && (await hasChildren(pid));
      // The shell itself reports its folder only some time after a command's end.
      const fits = pid && !hasJob && last.owner === run.owner && !last.stopped && (await folderOf(pid)) === run.cwd;
      if (fits && this.#terminals.has(terminal)) {
        return terminal;
      }
      if (this.#terminals.delete(terminal) && !hasJob) {
        terminal.dispose();
      }
    }
    return openShell(run);
  }

  /**
   * @param {vscode.Terminal} terminal
   * @param {Run} run
   */
  hold(terminal, run) {
    this.#terminals.set(terminal, run);
    return terminal;
  }

  /** @param {vscode.Terminal} terminal */
  release(terminal) {
    this.#terminals.delete(terminal);
  }
}

/** @param {Run} run */
async function openShell(run) {
  const enabled = vscode.workspace.getConfiguration('terminal.integrated.shellIntegration').get('enabled');
  // A window that has just opened does not know its shell yet.
  await until(() => !enabled || vscode.env.shell, INTEGRATION_TIMEOUT_MS);
  if (!enabled || !INTEGRATED.test(vscode.env.shell)) {
    return undefined;
  }
  // A pager would wait for a key.
  const terminal = vscode.window.createTerminal({ name: TERMINAL_NAME, cwd: run.cwd && uriOf(run.cwd), env: { PAGER: 'cat', GIT_PAGER: 'cat' }, isTransient: true });
  // Showing it later would resize it under the command, which garbles what the shell reports.
  terminal.show(true);
  const launched = terminal.processId.then(() => delay(LAUNCH_MS));
  await until(() => terminal.shellIntegration?.cwd || terminal.exitStatus, INTEGRATION_TIMEOUT_MS);
  if (terminal.shellIntegration && !terminal.exitStatus) {
    await launched;
    return terminal;
  }
  terminal.dispose();
  return undefined;
}

module.exports = { Pool, TERMINAL_NAME };
