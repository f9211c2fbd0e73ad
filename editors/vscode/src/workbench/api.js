'use strict';

// The raw API: commands, code, events, and the names that there are.

const { format } = require('node:util');
const vm = require('node:vm');
const vscode = require('vscode');
const { uriOf } = require('../paths');
const { Fault } = require('../server');
const { serialise } = require('./serialise');
const { Tail } = require('./tail');

const RESULT_BUDGET = 20000;
const EVENT_BUDGET = 3000;

/** Every extension waits while code runs without awaiting. */
const BLOCKING_LIMIT_MS = 5000;

/**
 * @template T
 * @param {() => T} work
 * @returns {T}
 */
function withoutBlocking(work) {
  try {
    return vm.runInNewContext('work()', { work }, { timeout: BLOCKING_LIMIT_MS });
  } catch (error) {
    if (/** @type {{code?: string}} */ (error)?.code === 'ERR_SCRIPT_EXECUTION_TIMEOUT') {
      throw new Fault('timeout', `the code blocked the editor for ${BLOCKING_LIMIT_MS / 1000} s and was ended`, 'Do less at a time.');
    }
    throw error;
  }
}

/**
 * @param {string} code an expression, or the body of an async function
 * @returns {Function}
 */
function compile(code) {
  /** @param {string} body */
  const wrap = (body) => vm.runInThisContext(`(async (vscode, require, console) => {${body}\n})`, { filename: 'vscode_eval' });
  try {
    return wrap(`return (${code.replace(/[;\s]+$/, '')}\n)`);
  } catch {
    try {
      return wrap(`{${code}\n}`);
    } catch (error) {
      throw new Fault('invalid_argument', `the code does not parse: ${error}`, 'Give a JavaScript expression, or statements with a return.');
    }
  }
}

/**
 * @param {any} value a command's argument
 * @returns {unknown} the same, with the API's objects in place of their JSON forms
 */
function revive(value) {
  if (Array.isArray(value)) {
    return value.map(revive);
  } else if (!value || typeof value !== 'object') {
    return value;
  } else if (typeof value.$uri === 'string') {
    return value.$uri.startsWith('/') ? uriOf(value.$uri) : vscode.Uri.parse(value.$uri, true);
  } else if (value.$position) {
    return new vscode.Position(value.$position[0], value.$position[1]);
  } else if (value.$range) {
    return new vscode.Range(value.$range[0], value.$range[1], value.$range[2], value.$range[3]);
  }
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, revive(inner)]));
}

/**
 * Reads no getter below the top, since some warn or throw.
 * @returns {{name: string, kind: string}[]} the live API's members
 */
function members() {
  /** @type {(prefix: string, object: object) => {name: string, kind: string}[]} */
  const below = (prefix, object) =>
    Object.entries(Object.getOwnPropertyDescriptors(object))
      .filter(([key]) => !/^(_|-?\d|(constructor|prototype|length|name|arguments|caller)$)/.test(key) || (key === 'name' && typeof object !== 'function'))
      .map(([key, { value }]) => ({
        name: `${prefix}.${key}`,
        kind: /^on(Did|Will)/.test(key) ? 'event' : typeof value === 'function' ? 'function' : typeof value === 'number' ? `= ${value}` : 'property',
      }));
  return Object.entries(vscode).flatMap(([name, value]) => {
    if (typeof value === 'function') {
      return [{ name, kind: 'class' }, ...below(name, value), ...below(name, value.prototype ?? {})];
    }
    return value && typeof value === 'object' ? [{ name, kind: /^[a-z]/.test(name) ? 'namespace' : 'enum' }, ...below(name, value)] : [{ name, kind: 'property' }];
  });
}

/** @param {import('.').Bench} bench */
function register({ server }) {
  server.handle('api/members', members);
  server.handle('api/home', () => ({ appRoot: vscode.env.appRoot, version: vscode.version }));

  server.handle('api/commands', async () => {
    const declared = vscode.extensions.all.flatMap(({ packageJSON }) => packageJSON.contributes?.commands ?? []);
    const titles = new Map(declared.map(({ command, title }) => [command, title?.value ?? title]));
    // An extension's commands are registered only once it is active.
    const ids = new Set([...(await vscode.commands.getCommands(true)), ...titles.keys()]);
    return [...ids].map((id) => ({ id, title: titles.get(id) }));
  });

  server.handle('api/execute', async ({ command, args }) =>
    serialise(await vscode.commands.executeCommand(command, ...(args ?? []).map(revive)), RESULT_BUDGET));

  server.handle('api/eval', async ({ code }) => {
    const logged = new Tail(4000);
    /** @param {unknown[]} parts */
    const log = (...parts) => logged.append(`${format(...parts)}\n`);
    const run = compile(code);
    const value = await withoutBlocking(() => run(vscode, require, { ...console, log, info: log, warn: log, error: log, debug: log }));
    return { ...withoutBlocking(() => serialise(value, RESULT_BUDGET)), logged: logged.read(4000).text };
  });

  /** @type {WeakMap<import('../server').Caller, Map<string, vscode.Disposable>>} */
  const listening = new WeakMap();
  server.handle('api/subscribe', ({ event, remove }, caller) => {
    const listeners = listening.get(caller) ?? new Map();
    if (!listening.has(caller)) {
      listening.set(caller, listeners);
      caller.signal.addEventListener('abort', () => listeners.forEach((listener) => listener.dispose()));
    }
    listeners.get(event)?.dispose();
    listeners.delete(event);
    if (!remove) {
      const [namespace, name] = event.split('.');
      listeners.set(event, /** @type {any} */ (vscode)[namespace][name]((/** @type {unknown} */ value) => {
        const { json, files } = serialise(value, EVENT_BUDGET);
        caller.notify('event', { source: 'vscode', name: event, data: json, files });
      }));
    }
    return [...listeners.keys()];
  });
}

module.exports = { register };
