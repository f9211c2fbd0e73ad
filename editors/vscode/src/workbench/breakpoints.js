'use strict';

// The editor's own breakpoints. Lines count from 1.

const vscode = require('vscode');
const { pathOf, uriOf } = require('../paths');
const { until } = require('../wait');
const { liveSessions } = require('./debug');

/** @typedef {{file: string, line?: number, condition?: string, hitCondition?: string, logMessage?: string}} Wanted */

function inSource() {
  return vscode.debug.breakpoints.filter((breakpoint) => breakpoint instanceof vscode.SourceBreakpoint);
}

/**
 * @param {vscode.SourceBreakpoint} breakpoint
 * @param {Wanted} place without a line, the whole file
 */
function isAt({ location }, { file, line }) {
  return pathOf(location.uri) === file && (!line || location.range.start.line + 1 === line);
}

/**
 * @param {vscode.SourceBreakpoint} breakpoint
 * @returns {Promise<boolean | undefined>} nothing while no debugger runs
 */
async function isBound(breakpoint) {
  const asked = await Promise.allSettled(liveSessions().map(({ session }) => session.getDebugProtocolBreakpoint(breakpoint)));
  return asked.length === 0 ? undefined : asked.some((answer) => answer.status === 'fulfilled' && /** @type {any} */ (answer.value)?.verified === true);
}

/** @param {import('.').Bench} bench */
function register({ server }) {
  server.handle('breakpoints/change', (/** @type {{add: Wanted[], remove: Wanted[]}} */ { add, remove }) => {
    vscode.debug.removeBreakpoints(inSource().filter((breakpoint) => [...add, ...remove].some((place) => isAt(breakpoint, place))));
    vscode.debug.addBreakpoints(add.map(({ file, line = 1, condition, hitCondition, logMessage }) =>
      new vscode.SourceBreakpoint(new vscode.Location(uriOf(file), new vscode.Position(line - 1, 0)), true, condition, hitCondition, logMessage)));
  });

  server.handle('breakpoints/list', async (/** @type {{awaited: Wanted[] | null, waitMs: number}} */ { awaited, waitMs }) => {
    const fresh = inSource().filter((breakpoint) => awaited?.some((place) => isAt(breakpoint, place)));
    await until(async () => !(await Promise.all(fresh.map(isBound))).includes(false), waitMs);
    return Promise.all(inSource().map(async (breakpoint) => {
      const { location, enabled, condition, hitCondition, logMessage } = breakpoint;
      return { file: pathOf(location.uri), line: location.range.start.line + 1, enabled, condition, hitCondition, logMessage, bound: await isBound(breakpoint) };
    }));
  });
}

module.exports = { register };
