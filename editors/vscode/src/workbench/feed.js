'use strict';

/** A little more than bridge keeps of an event, so that it still marks the cut. */
const MAX_EVENT = 5000;

/** Sends events to the sessions that follow a topic, until they hang up. */
class Feed {
  /** @type {Map<import('../server').Caller, Set<string>>} */
  #followers = new Map();

  /** @param {import('../server').Server} server */
  constructor(server) {
    server.handle('feed/follow', ({ topic }, caller) => {
      if (!this.#followers.has(caller)) {
        this.#followers.set(caller, new Set());
        caller.signal.addEventListener('abort', () => this.#followers.delete(caller));
      }
      this.#followers.get(caller)?.add(topic);
    });
  }

  /**
   * @param {string} topic
   * @param {{source: string, name: string, data: string}} event
   */
  publish(topic, event) {
    for (const [caller, topics] of this.#followers) {
      if (topics.has(topic)) {
        caller.notify('event', { ...event, data: event.data.slice(0, MAX_EVENT) });
      }
    }
  }
}

module.exports = { Feed };
