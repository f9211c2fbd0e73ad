'use strict';

// Runs commands in visible terminals, and records those that the user runs.

const { setTimeout: delay } = require('node:timers/promises');
const vscode = require('vscode');
const { pathOf, uriOf } = require('../paths');
const { until } = require('../wait');
const { runPiped } = require('./piped');
const { Run } = require('./run');
const { commandLine, interrupt } = require('./shell');

const NAME = 'Claude';
const INTEGRATION_PATIENCE_MS = 15000;
/** VS Code takes a shell that fails within half a second for a failed launch, and starts it again without a word. */
const LAUNCH_MS = 700;
/** A shell reports its new folder only after it has reported the end of a command such as these. */
const MAY_MOVE = /(^|[\s;&|({])(cd|pushd|popd|source|eval|\.)(\s|[;&|)]|$)/;

/** The terminals that bridge has opened. One in which the user runs a command becomes theirs. */
class Pool {
  /** @type {Map<vscode.Terminal, Run>} each with its latest run */
  #terminals = new Map();

  /**
   * @param {Run} run
   * @returns {vscode.Terminal | undefined} the same owner's idle shell in the run's folder. Other idle ones are closed.
   */
  reuse(run) {
    for (const [terminal, last] of this.#terminals) {
      if (last.running) {
        continue;
      }
      const cwd = terminal.shellIntegration?.cwd;
      if (cwd && pathOf(cwd) === run.cwd && last.owner === run.owner && !last.stopped && !MAY_MOVE.test(last.command)) {
        return this.hold(terminal, run);
      }
      // Closing a shell would end the jobs that a command left in its background.
      if (!/(?<![&>])&(?![&>])/.test(last.command)) {
        terminal.dispose();
      }
      this.release(terminal);
    }
    return undefined;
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

/**
 * @param {Run} run
 * @returns {Promise<vscode.Terminal | undefined>} nothing if the shell does not report its commands
 */
async function openShell(run) {
  const enabled = vscode.workspace.getConfiguration('terminal.integrated.shellIntegration').get('enabled');
  if (!enabled || /\/(sh|dash|ksh|t?csh)$/.test(vscode.env.shell)) {
    return undefined;
  }
  // A pager would wait for a key.
  const terminal = vscode.window.createTerminal({ name: NAME, cwd: run.cwd && uriOf(run.cwd), env: { PAGER: 'cat', GIT_PAGER: 'cat' }, isTransient: true });
  // Showing it later would resize it under the command, which garbles what the shell reports.
  terminal.show(true);
  const launched = terminal.processId.then(() => delay(LAUNCH_MS));
  await until(() => terminal.shellIntegration?.cwd || terminal.exitStatus, INTEGRATION_PATIENCE_MS);
  if (terminal.shellIntegration && !terminal.exitStatus) {
    await launched;
    return terminal;
  }
  terminal.dispose();
  return undefined;
}

/** @param {import('.').Bench} bench */
function register({ server, subscriptions, history }) {
  const pool = new Pool();
  /** @type {WeakMap<vscode.TerminalShellExecution, Run>} */
  const runs = new WeakMap();
  /** @type {WeakMap<vscode.Terminal, Run>} what has been typed, and has not started yet */
  const typed = new WeakMap();

  subscriptions.push(
    vscode.window.onDidStartTerminalShellExecution(({ terminal, execution }) => {
      const own = typed.get(terminal);
      typed.delete(terminal);
      if (!own || runs.get(execution) !== own) {
        // VS Code takes our command for another if it reads the line back differently.
        const run = own ?? history.add(new Run('command', execution.commandLine.value, { cwd: execution.cwd?.fsPath }));
        run.terminal = terminal;
        runs.set(execution, run);
        run.capture(execution);
        pool.release(terminal);
      }
    }),
    vscode.window.onDidEndTerminalShellExecution(({ execution, exitCode }) => {
      const run = runs.get(execution);
      if (run?.kind === 'command' && !run.owner) {
        run.command = execution.commandLine.value;
      }
      if (run && !run.command && exitCode === undefined) {
        history.remove(run); // Enter at an empty prompt.
      }
      run?.end(exitCode);
    }),
    vscode.window.onDidCloseTerminal((terminal) => {
      pool.release(terminal);
      for (const run of history.all().filter((candidate) => candidate.terminal === terminal && candidate.running)) {
        run.note = 'Its terminal has closed.';
        run.end(terminal.exitStatus?.code);
      }
    }),
  );

  server.handle('terminal/run', async ({ command, cwd, owner }, { signal }) => {
    const run = new Run('command', command, { cwd, owner });
    const terminal = pool.reuse(run) ?? (await openShell(run));
    if (signal.aborted) {
      run.end(undefined);
      return terminal?.dispose();
    }
    run.startedAt = Date.now();
    history.add(run);
    if (terminal?.shellIntegration) {
      const execution = terminal.shellIntegration.executeCommand(commandLine(command, terminal.state.shell));
      runs.set(execution, run);
      typed.set(terminal, run);
      run.capture(execution);
      run.terminal = terminal;
      run.stop = () => interrupt(run, terminal);
    }
    pool.hold(run.terminal ?? runPiped(run, NAME), run).show(true);
    return run.id;
  });
}

module.exports = { register };
