'use strict';

// Starts, watches and ends the window's debug sessions. bridge speaks the debug adapter protocol through debug/request.

const vscode = require('vscode');
const { folders } = require('../paths');
const { Fault } = require('../server');
const { until } = require('../wait');
const { Tracked, now } = require('./sessions');

const KEPT_ENDED = 30;

/** @type {Map<string, Tracked>} */
const tracked = new Map();

/** @returns {Tracked[]} */
function liveSessions() {
  return [...tracked.values()].filter(({ ended }) => !ended);
}

/** @param {string} id */
function find(id) {
  const found = tracked.get(id);
  if (!found || found.ended) {
    throw new Fault('not_found', 'the debug session has ended', 'debug_state lists those that run.');
  }
  return found.session;
}

/** @param {string} real */
function folderAt(real) {
  const folder = folders().find((candidate) => candidate.real === real);
  return folder && vscode.workspace.getWorkspaceFolder(folder.uri);
}

/** @param {import('.').Bench} bench */
function register({ server, subscriptions, feed }) {
  /** @type {(name: string, data: string) => void} */
  const publish = (name, data) => feed.publish('debug', { source: 'debug', name, data });
  subscriptions.push(
    vscode.debug.registerDebugAdapterTrackerFactory('*', {
      createDebugAdapterTracker(session) {
        const forgotten = [...tracked.values()].filter(({ root }) => root.ended).slice(0, -KEPT_ENDED);
        forgotten.forEach((old) => tracked.delete(old.session.id));
        const tracker = new Tracked(session, tracked.get(session.parentSession?.id ?? ''), publish);
        tracked.set(session.id, tracker);
        return tracker;
      },
    }),
    vscode.debug.onDidTerminateDebugSession(({ id }) => tracked.get(id)?.end()),
  );

  server.handle('debug/sessions', () => ({ now: now(), sessions: [...tracked.values()].map((session) => session.describe()) }));

  server.handle('debug/choices', ({ folder }) => {
    const launch = vscode.workspace.getConfiguration('launch', folderAt(folder));
    const named = /** @type {{name: string}[]} */ ([...launch.get('configurations', []), ...launch.get('compounds', [])]);
    const debuggers = vscode.extensions.all.flatMap(({ packageJSON }) => packageJSON.contributes?.debuggers ?? []);
    return { names: named.map(({ name }) => name), types: debuggers.map(({ type }) => type).filter((type) => type !== '*') };
  });

  server.handle('debug/start', async ({ folder, config, waitMs, quiet }, { signal }) => {
    if (!vscode.workspace.isTrusted) {
      throw new Fault('denied', 'VS Code debugs nothing in a workspace that is not trusted', 'Ask the user to trust it.');
    }
    const since = now();
    // suppressSaveBeforeStart is not in the typings. Should it go, the result still names what was saved.
    const options = { suppressSaveBeforeStart: true, suppressDebugView: quiet };
    /** @type {{state: 'pending' | 'started' | 'refused', reason?: string}} */
    let outcome = { state: 'pending' };
    vscode.debug.startDebugging(folderAt(folder), config, options).then(
      (started) => (outcome = { state: started ? 'started' : 'refused' }),
      (error) => (outcome = { state: 'refused', reason: error?.message }),
    );
    // After a failure the promise waits until the user has closed a dialog.
    const failed = () => [...tracked.values()].find(({ started, failure }) => started > since && failure);
    await until(() => outcome.state !== 'pending' || failed() || signal.aborted, waitMs);
    return failed() ? { since, state: 'refused', reason: failed()?.failure } : { since, ...outcome };
  });

  server.handle('debug/request', ({ session, command, args }) => find(session).customRequest(command, args));
  server.handle('debug/stop', ({ session }) => vscode.debug.stopDebugging(find(session)));
}

module.exports = { liveSessions, register };
