'use strict';

// Runs the bridge program, which does the work behind the chat and the palette.

const { spawn } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const vscode = require('vscode');
const { folders } = require('./paths');

/** @returns {string} the user's choice, else the copy that `bridge install` keeps, else the name to find on PATH */
function program() {
  const data = process.env.XDG_DATA_HOME || path.join(os.homedir(), '.local', 'share');
  const installed = path.join(data, 'session-bridge', 'plugin', 'build', 'bridge');
  // Not `bridge`, which on many Linux systems is iproute2's.
  return vscode.workspace.getConfiguration('bridge').get('program') || (fs.existsSync(installed) ? installed : 'session-bridge');
}

/** @returns {string} the workspace folder of the active file, else the first, else the home folder */
function currentFolder() {
  const active = vscode.window.activeTextEditor?.document.uri;
  const holder = active && vscode.workspace.getWorkspaceFolder(active);
  return (folders().find(({ uri }) => uri.path === holder?.uri.path) ?? folders()[0])?.real ?? os.homedir();
}

/**
 * A window that was opened from a session's shell is not that session. And the extension
 * host sets ELECTRON_RUN_AS_NODE, with which no Electron program would start.
 * @returns {NodeJS.ProcessEnv} the environment for a child process
 */
function environment() {
  return { ...process.env, CLAUDE_PID: undefined, BRIDGE_SESSION_ID: undefined, ELECTRON_RUN_AS_NODE: undefined };
}

/**
 * @param {string} name of the program
 * @param {NodeJS.ErrnoException} error
 * @returns {string} what to do about it
 */
function whyNotStarted(name, error) {
  const cause = error.code === 'ENOENT' ? `This needs the bridge program, and ${name} was not found.` : `Could not run ${name} (${error.message}).`;
  return `${cause} The extension does not include it. Install bridge from a release archive with \`bridge install\`, or from its source with \`make install\`. If you have it, set bridge.program to its path.`;
}

/**
 * @typedef {object} Running
 * @property {import('node:child_process').ChildProcessWithoutNullStreams} child
 * @property {Promise<string>} ended never rejects, and gives what went wrong, or '' after exit 0
 */

/**
 * @param {string[]} args
 * @param {string} [folder]
 * @returns {Running}
 */
function start(args, folder = currentFolder()) {
  const name = program();
  const child = spawn(name, args, { cwd: folder, env: environment() });
  let said = '';
  child.stdin.on('error', () => {}); // `ended` says why it stopped reading.
  child.stdout.setEncoding('utf8');
  child.stderr.setEncoding('utf8').on('data', (piece) => (said = (said + piece).slice(-2000)));
  const ended = new Promise((resolve) => {
    child.on('error', (error) => resolve(whyNotStarted(name, error)));
    child.on('close', (code, signal) => resolve(code === 0 ? '' : said.replace(/^bridge: /gm, '').trim() || `bridge ended with ${signal ?? code}.`));
  });
  return { child, ended };
}

/**
 * Runs a command to its end.
 * @param {string[]} args
 * @param {{folder?: string, input?: string, token?: vscode.CancellationToken}} [options]
 * @returns {Promise<{output: string, failure: string}>}
 */
async function run(args, { folder, input, token } = {}) {
  const { child, ended } = start(args, folder);
  const cancelling = token?.onCancellationRequested(() => child.kill());
  let output = '';
  child.stdout.on('data', (piece) => (output += piece));
  child.stdin.end(input);
  const failure = await ended;
  cancelling?.dispose();
  return { output, failure };
}

/**
 * @param {string[]} args of a command that must succeed
 * @param {string} [folder]
 * @returns {Promise<any>} its JSON
 */
async function query(args, folder) {
  const { output, failure } = await run([...args, '--json'], { folder });
  if (failure) {
    throw new Error(failure);
  }
  return JSON.parse(output);
}

module.exports = { currentFolder, environment, query, run, start };
