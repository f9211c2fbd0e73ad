'use strict';

// Terminals, tasks, tests, the debugger and the raw API.

const { Feed } = require('./feed');
const { History } = require('./history');

/**
 * What the workbench's requests share.
 * @typedef {object} Bench
 * @property {import('../server').Server} server
 * @property {import('vscode').Disposable[]} subscriptions
 * @property {Feed} feed
 * @property {History} history
 */

const parts = [
  require('./saves'),
  require('./terminals'),
  require('./tasks'),
  require('./tests'),
  require('./debug'),
  require('./breakpoints'),
  require('./api'),
];

/**
 * @param {import('../server').Server} server
 * @param {import('vscode').ExtensionContext} context
 */
function register(server, { subscriptions }) {
  const feed = new Feed(server);
  const bench = { server, subscriptions, feed, history: new History(server, feed) };
  parts.forEach((part) => part.register(bench));
}

module.exports = { register };
