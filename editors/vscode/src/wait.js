'use strict';

const { setTimeout: sleep } = require('node:timers/promises');

/**
 * Waits for something of which VS Code gives no signal.
 * @param {() => unknown} condition may be asynchronous
 * @param {number} timeoutMs
 * @returns {Promise<boolean>} whether it came to hold
 */
async function until(condition, timeoutMs) {
  const deadline = Date.now() + timeoutMs;
  while (!(await condition())) {
    if (Date.now() >= deadline) {
      return false;
    }
    await sleep(20);
  }
  return true;
}

module.exports = { until };
