'use strict';

// Runs commands in visible terminals, and records those that the user runs.

const vscode = require('vscode');
const { runPiped } = require('./piped');
const { Pool, TERMINAL_NAME } = require('./pool');
const { Run } = require('./run');
const { commandLine, interrupt } = require('./shell');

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
    const terminal = await pool.take(run);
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
    pool.hold(run.terminal ?? runPiped(run, TERMINAL_NAME), run).show(true);
    return run.id;
  });
}

module.exports = { register };
