'use strict';

// Runs tests in the Test Explorer. The stable API has no results; an undocumented
// return value has their states, and the proposed testObserver API also their messages.

const vscode = require('vscode');
const { pathOf, uriOf } = require('../paths');
const { Fault } = require('../server');
const { until } = require('../wait');

/**
 * @typedef {{name: string, file?: string, line?: number, state: string, durationMs?: number, message?: string}} Test
 * @typedef {{completedAt: Date, tests: Test[], hasMessages: boolean}} Results
 */

/** By VS Code's TestResultState. */
const STATES = ['unset', 'queued', 'running', 'passed', 'failed', 'skipped', 'errored'];

/**
 * Both sources are trees. A suite is listed only for a failure of its own.
 * @param {any[]} nodes
 * @param {string[]} suites
 * @returns {Test[]}
 */
function flatten(nodes, suites) {
  return nodes.flatMap((node) => {
    const { label, uri, range } = node.item ?? node;
    const attempts = /** @type {any[]} */ (node.tasks ?? node.taskStates ?? []);
    const states = attempts.map(({ state }) => STATES[state]);
    const state = ['errored', 'failed', 'running', 'queued', 'passed', 'skipped'].find((candidate) => states.includes(candidate));
    const below = flatten(node.children ?? [], uri || suites.length > 0 ? [...suites, label] : suites);
    const failedBelow = below.some((test) => test.state === 'failed' || test.state === 'errored');
    if (!state || (below.length > 0 && (failedBelow || (state !== 'failed' && state !== 'errored')))) {
      return below;
    }
    const messages = attempts.flatMap((attempt) => attempt.messages ?? []).map(({ message }) => message?.value ?? message);
    const test = {
      name: [...suites, label].join(' > '),
      file: uri && fileOf(uri),
      line: range ? (range.startLineNumber ?? range.start.line + 1) : undefined,
      state,
      durationMs: attempts.find(({ duration }) => duration !== undefined)?.duration,
      message: messages.join('\n').slice(0, 2000),
    };
    return [test, ...below];
  });
}

/** @param {vscode.Uri} uri perhaps only its parts, as the window names it */
function fileOf({ scheme, path }) {
  return scheme === 'file' || scheme === 'vscode-remote' ? pathOf(vscode.Uri.file(path)) : undefined;
}

/**
 * @param {any} run what testing.run.uri returned: a list, in which an id is the path to its test
 * @returns {Results}
 */
function fromCommand(run) {
  const nodes = new Map(/** @type {any[]} */ (run.items).map((entry) => [entry.item.extId, { ...entry, children: [] }]));
  /** @type {any[]} */
  const roots = [];
  for (const [id, node] of nodes) {
    (nodes.get(id.split('\0').slice(0, -1).join('\0'))?.children ?? roots).push(node);
  }
  return { completedAt: new Date(run.completedAt ?? Date.now()), tests: flatten(roots, []), hasMessages: false };
}

/** @returns {Results | undefined} the latest run, whoever started it, where the user has enabled testObserver */
function observed() {
  try {
    const [latest] = /** @type {any} */ (vscode.tests).testResults;
    return latest && { completedAt: new Date(latest.completedAt), tests: flatten(latest.results, []), hasMessages: true };
  } catch {
    return undefined;
  }
}

/** @param {import('.').Bench} bench */
function register({ server }) {
  let running = false;
  /** @type {Results | undefined} */
  let last;

  function report() {
    const seen = observed();
    const latest = seen && (!last || seen.completedAt >= last.completedAt) ? seen : last;
    return running ? { running } : latest;
  }

  server.handle('tests/run', async ({ path, waitMs }, { signal }) => {
    if (running) {
      throw new Fault('already_running', 'the last test run has not ended', 'test_results waits for it. The command testing.cancelRun cancels it.');
    }
    running = true;
    const ended = Promise.resolve(vscode.commands.executeCommand('testing.run.uri', uriOf(path)))
      .then((/** @type {any} */ run) => run?.items && (last = fromCommand(run)))
      .finally(() => (running = false));
    ended.catch(() => {});
    await until(() => !running || signal.aborted, waitMs);
    return running || (await ended) ? report() : undefined;
  });

  server.handle('tests/results', async ({ waitMs }, { signal }) => {
    await until(() => !running || signal.aborted, waitMs);
    return report();
  });
}

module.exports = { register };
