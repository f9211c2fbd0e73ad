'use strict';

const { Client } = require('./client');

/** VS Code doesn't say when a chat is closed, so idle clients are bounded in number and in time. */
const MAX_IDLE = 2;
const IDLE_MS = 30 * 60 * 1000;

/** The window's running conversations. One that has been dropped is resumed from its transcript. */
class Pool {
  /** @type {Map<Client, NodeJS.Timeout | undefined>} each with its expiry, the longest unused first */
  #clients = new Map();

  /**
   * @param {import('./choices').Choice} choice
   * @returns {Promise<Client>} to be given back with rest
   */
  async take(choice) {
    const known = [...this.#clients.keys()].find((client) => choice.id && client.choice.id === choice.id);
    if (known?.alive && known.choice.model === choice.model && known.choice.mode === choice.mode) {
      clearTimeout(this.#clients.get(known));
      return known;
    }
    if (known) {
      await this.#drop(known);
    }
    const client = new Client(choice);
    this.#clients.set(client, undefined);
    return client;
  }

  /** @param {Client} client whose turn has ended */
  rest(client) {
    clearTimeout(this.#clients.get(client));
    this.#clients.delete(client);
    if (client.alive) {
      this.#clients.set(client, setTimeout(() => client.turns === 0 && this.#drop(client), IDLE_MS));
    }
    for (const surplus of [...this.#clients.keys()].filter(({ turns }) => turns === 0).slice(0, -MAX_IDLE)) {
      void this.#drop(surplus);
    }
  }

  /** @param {Client} client */
  #drop(client) {
    clearTimeout(this.#clients.get(client));
    this.#clients.delete(client);
    return client.close();
  }

  dispose() {
    for (const client of this.#clients.keys()) {
      void this.#drop(client);
    }
  }
}

module.exports = { Pool };
