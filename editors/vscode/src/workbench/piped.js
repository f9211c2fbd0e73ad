'use strict';

const { spawn } = require('node:child_process');
const vscode = require('vscode');
const { environment } = require('../program');
const { until } = require('../wait');
const { killWithUs, signalGroup } = require('./processes');
const { GRACE_MS } = require('./shell');

/** How much is drawn. Nothing slows a pipe's writer to the window's pace. */
const SHOWN = 1024 * 1024;

/**
 * Runs a command where the shell reports neither output nor exit codes: on
 * pipes, with a terminal that only shows what it prints.
 * @param {import('./run').Run} run
 * @param {string} name the terminal's
 * @returns {vscode.Terminal}
 */
function runPiped(run, name) {
  const screen = new vscode.EventEmitter();
  const child = spawn(vscode.env.shell || '/bin/sh', ['-c', run.command], { cwd: run.cwd, env: environment(), detached: true, stdio: ['ignore', 'pipe', 'pipe'] });
  if (child.pid) {
    child.on('exit', killWithUs(child.pid));
  }
  /** @param {string} text */
  const draw = (text) => screen.fire(text.replace(/\r?\n/g, '\r\n'));
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding('utf8').on('data', (text) => {
      if (run.output.length < SHOWN) {
        draw(run.output.length + text.length < SHOWN ? text : '\n[The rest is not shown here.]\n');
      }
      run.append(text);
    });
  }
  child.on('error', (error) => {
    run.append(error.message);
    run.end(undefined);
  });
  child.on('close', (code) => run.end(code ?? undefined));
  // A background job may hold the pipes open.
  child.on('exit', (code) => setTimeout(() => run.end(code ?? undefined), 500));

  /** @param {NodeJS.Signals} signal */
  const send = (signal) => run.running && signalGroup(child.pid, signal);
  run.stop = async () => {
    for (const signal of /** @type {const} */ (['SIGINT', 'SIGKILL'])) {
      send(signal);
      await until(() => !run.running, GRACE_MS);
    }
  };
  run.note = 'The shell has no integration with VS Code, so the command ran without a tty or input.';
  run.terminal = vscode.window.createTerminal({
    name,
    pty: {
      onDidWrite: screen.event,
      open: () => draw(`$ ${run.command}\n${run.output.read(SHOWN).text}`),
      close: () => send('SIGKILL'),
      handleInput: (/** @type {string} */ keys) => keys === '\x03' && send('SIGINT'),
    },
  });
  return run.terminal;
}

module.exports = { runPiped };
