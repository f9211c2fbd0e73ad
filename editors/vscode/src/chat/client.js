'use strict';

const readline = require('node:readline');
const { start } = require('../program');

/**
 * @typedef {import('./choices').Choice} Choice
 * @typedef {{file: string, startLine?: number, endLine?: number} | {name: string, text: string}} Attachment
 * @typedef {{type: string, text: string, error?: {code: string, message: string, hint: string}}} ChatEvent see internal/chat
 */

/** How long a cancelled turn has to stop before its process is ended. */
const CANCEL_TIMEOUT_MS = 5000;

/** One `bridge extension chat`, and the Claude Code under it. It ends with this process. */
class Client {
  #running;
  #events;
  /** @type {Promise<unknown>} */
  #previous = Promise.resolve();
  alive = true;
  /** The turns that run or wait. */
  turns = 0;

  /** @param {Choice} choice */
  constructor(choice) {
    const { folder, model, mode, id = '', fresh = false, plain = false } = choice;
    this.choice = { ...choice };
    this.#running = start(['extension', 'chat', `--model=${model}`, `--mode=${mode}`, `--${fresh ? 'begin' : 'resume'}=${id}`, `--plain=${plain}`], folder);
    const lines = readline.createInterface({ input: this.#running.child.stdout });
    this.#events = lines[Symbol.asyncIterator]();
    void this.#running.ended.then(() => {
      this.alive = false;
      lines.close();
    });
  }

  /**
   * Runs a turn, after any that is still stopping.
   * @param {{prompt: string, attachments?: Attachment[]}} request
   * @param {(event: ChatEvent) => void} show
   * @param {import('vscode').CancellationToken} token
   * @returns {Promise<string>} what went wrong, or ''
   */
  turn(request, show, token) {
    this.turns++;
    const turn = this.#previous.then(() => (token.isCancellationRequested ? '' : this.#run(request, show, token))).finally(() => this.turns--);
    this.#previous = turn.catch(() => this.close());
    return turn;
  }

  /** @type {Client['turn']} */
  async #run(request, show, token) {
    const { stdin } = this.#running.child;
    /** @type {NodeJS.Timeout | undefined} */
    let overdue;
    stdin.write(`${JSON.stringify(request)}\n`);
    const cancelling = token.onCancellationRequested(() => {
      stdin.write('{"cancel":true}\n');
      overdue = setTimeout(() => this.close(), CANCEL_TIMEOUT_MS);
    });
    try {
      for (let line = await this.#events.next(); !line.done; line = await this.#events.next()) {
        /** @type {ChatEvent} */
        const event = JSON.parse(line.value);
        if (event.type === 'done') {
          if (event.error?.code === 'denied') {
            await this.close(); // A new process picks up a new sign-in.
          }
          return event.error ? `${event.error.message}\n\n${event.error.hint}` : '';
        }
        if (event.type === 'started') {
          this.choice.id = event.text;
        }
        show(event);
      }
      return (await this.#running.ended) || (token.isCancellationRequested ? '' : 'The conversation was stopped. Send the message again.');
    } finally {
      cancelling.dispose();
      clearTimeout(overdue);
    }
  }

  async close() {
    this.alive = false;
    this.#running.child.stdin.end();
    await this.#running.ended;
  }
}

module.exports = { Client };
