'use strict';

const { setTimeout: sleep } = require('node:timers/promises');

/**
 * Waits for something of which VS Code gives no signal.
 * @param {() => unknown} condition may be asynchronous
 * @param {number} patienceMs
 * @returns {Promise<boolean>} whether it came to hold
 */
async function until(condition, patienceMs) {
  const deadline = Date.now() + patienceMs;
  while (!(await condition())) {
    if (Date.now() >= deadline) {
      return false;
    }
    await sleep(20);
  }
  return true;
}

module.exports = { until };
