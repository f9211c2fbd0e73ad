'use strict';

// Offers to ask Claude when something goes wrong. Nothing leaves the window before the user clicks.

const { setTimeout: sleep } = require('node:timers/promises');
const vscode = require('vscode');
const { withoutLinks } = require('../notices');
const { TERMINAL_NAME } = require('../workbench/pool');
const { openChat } = require('./panel');

/** The exit codes of a command that the user has stopped or suspended. */
const INTERRUPTED = [130, 137, 143, 146, 148];

/** How long after a save an error still counts as its result, and how often to look. */
const SAVE_WINDOW_MS = 10_000;
const LOOK_EVERY_MS = 700;

/** @param {string} trigger */
function enabled(trigger) {
  return vscode.workspace.getConfiguration('bridge.triggers').get(trigger, false);
}

/**
 * @param {string} name of a command, task or file
 * @returns {string} the name on one short line, where the chat takes nothing in it for an #attachment
 */
function quoted(name) {
  const line = name.replace(/\s+/g, ' ').replace(/ (?=[#@])/g, ' \\').trim();
  return `"${line.length > 200 ? `${line.slice(0, 200)}…` : line}"`;
}

/**
 * @param {string} happened
 * @param {string} request
 */
async function offer(happened, request) {
  if (await vscode.window.showWarningMessage(withoutLinks(happened), 'Ask Claude')) {
    await openChat(`@claude ${happened} ${request}`, { draft: false });
  }
}

function watchCommands() {
  /** @type {Set<string>} A task's terminal bears its name, and reports its command after the task has ended. */
  const tasks = new Set();
  const noting = vscode.tasks.onDidStartTask(({ execution }) => tasks.add(execution.task.name));
  const watching = vscode.window.onDidEndTerminalShellExecution(({ terminal, execution, exitCode }) => {
    const line = execution.commandLine.value;
    // A task has a trigger of its own, and a tool's caller sees its failure.
    const ofTool = terminal.name === '' || terminal.name.startsWith(TERMINAL_NAME);
    const usersOwn = !ofTool && ![...tasks].some((task) => terminal.name === task || terminal.name.endsWith(` ${task}`));
    if (enabled('failedCommand') && exitCode && !INTERRUPTED.includes(exitCode) && line && usersOwn) {
      void offer(`The command ${quoted(line)} failed with exit code ${exitCode}.`, 'Read its output with terminal_history, and tell me why.');
    }
  });
  return vscode.Disposable.from(noting, watching);
}

function watchTasks() {
  return vscode.tasks.onDidEndTaskProcess(({ execution, exitCode }) => {
    if (enabled('failedTask') && exitCode && !INTERRUPTED.includes(exitCode)) {
      void offer(`The task ${quoted(execution.task.name)} failed with exit code ${exitCode}.`, 'Read its output with terminal_history, and tell me why.');
    }
  });
}

function watchExceptions() {
  return vscode.debug.registerDebugAdapterTrackerFactory('*', {
    createDebugAdapterTracker: (session) => ({
      onDidSendMessage({ event, body }) {
        if (event === 'stopped' && body?.reason === 'exception' && enabled('exception')) {
          void offer(`The debug session ${quoted(session.name)} stopped on an exception.`, 'Look at it with debug_state, and tell me why.');
        }
      },
    }),
  });
}

/**
 * @param {vscode.Uri} uri
 * @returns {string[]} its errors, without their places, which move as the user types
 */
function errorsIn(uri) {
  return vscode.languages.getDiagnostics(uri).flatMap(({ severity, message }) => (severity === vscode.DiagnosticSeverity.Error ? message : []));
}

/** Errors appear while the user types, so new means since the file was last in step with the disk. */
function watchSaves() {
  /** @type {WeakMap<vscode.TextDocument, string[]>} */
  const known = new WeakMap();
  /** @type {WeakMap<vscode.TextDocument, object>} */
  const latestSave = new WeakMap();
  return vscode.Disposable.from(
    vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
      if (enabled('newErrors') && contentChanges.length > 0 && !known.has(document)) {
        known.set(document, errorsIn(document.uri));
      }
    }),
    vscode.workspace.onDidSaveTextDocument(async (document) => {
      const before = known.get(document);
      const save = {};
      latestSave.set(document, save);
      for (let waited = 0; before && waited < SAVE_WINDOW_MS; waited += LOOK_EVERY_MS) {
        await sleep(LOOK_EVERY_MS);
        if (document.isDirty || latestSave.get(document) !== save) {
          return;
        }
        const fresh = errorsIn(document.uri).filter((message) => !before.includes(message)).length;
        if (fresh > 0) {
          const file = quoted(vscode.workspace.asRelativePath(document.uri));
          void offer(`${file} was saved with ${fresh} new error${fresh > 1 ? 's' : ''}.`, 'Look with diagnostics_get, and suggest a fix.');
          break;
        }
      }
      known.delete(document);
    }),
  );
}

/** @returns {vscode.Disposable[]} */
function watchForTrouble() {
  return [watchCommands(), watchTasks(), watchExceptions(), watchSaves()];
}

module.exports = { watchForTrouble };
