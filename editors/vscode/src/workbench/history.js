'use strict';

const { Fault } = require('../server');
const { until } = require('../wait');

/** @typedef {import('./run').Run} Run */

const KEPT_RUNS = 100;

/** The window's recent commands and tasks, and the requests that read and stop them. */
class History {
  /** @type {Map<Run, number>} each with its number, oldest first */
  #runs = new Map();
  #count = 0;
  #feed;

  /**
   * @param {import('../server').Server} server
   * @param {import('./feed').Feed} feed
   */
  constructor(server, feed) {
    this.#feed = feed;
    server.handle('runs/list', ({ after, limit, excerpt }) => {
      const newer = [...this.#runs].filter(([, number]) => number > after).map(([run]) => run);
      const runs = newer.filter((run, i) => run.running || i >= newer.length - limit);
      return { runs: runs.map((run) => ({ ...run.describe(), ...run.output.read(excerpt) })), older: newer.length - runs.length, cursor: this.#count };
    });
    server.handle('runs/read', async ({ id, after, limit, waitMs, wakeOnOutput }, { signal }) => {
      const run = this.#find(id);
      await until(() => !run.running || signal.aborted || (wakeOnOutput && run.output.length > after), waitMs);
      return { ...run.describe(), ...run.output.read(limit, after ?? undefined) };
    });
    server.handle('runs/stop', async ({ id }) => {
      const run = this.#find(id);
      if (run.running) {
        if (!run.stop) {
          throw new Fault('denied', `the user started ${id}`, 'Ask them to stop it.');
        }
        run.stopped = true;
        await run.stop();
      }
    });
  }

  /** @param {Run} run */
  add(run) {
    this.#runs.set(run, ++this.#count);
    run.onEnd = () => this.#announce(run);
    const oldest = this.#runs.size > KEPT_RUNS && this.all().find((candidate) => !candidate.running);
    if (oldest) {
      this.#runs.delete(oldest);
    }
    return run;
  }

  /** @param {Run} run */
  remove(run) {
    this.#runs.delete(run);
  }

  all() {
    return [...this.#runs.keys()];
  }

  /** @param {string} id */
  #find(id) {
    const run = this.all().find((candidate) => candidate.id === id);
    if (!run) {
      throw new Fault('not_found', `this window knows no command or task ${JSON.stringify(id.slice(0, 40))}`,
        `terminal_history lists them. It keeps the last ${KEPT_RUNS}, until the window reloads.`);
    }
    return run;
  }

  /** @param {Run} run */
  #announce({ id, kind, command, exitCode, stopped, owner }) {
    if (owner) {
      const data = JSON.stringify({ id, exitCode: exitCode ?? null, stopped, command: command.slice(0, 200) });
      this.#feed.publish(owner, { source: 'terminal', name: `terminal.${kind}Ended`, data });
    }
  }
}

module.exports = { History };
