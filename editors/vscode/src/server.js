'use strict';

const fs = require('node:fs');
const net = require('node:net');
const readline = require('node:readline');

/**
 * @typedef {object} Caller
 * @property {AbortSignal} signal aborts when the caller hangs up
 * @property {(method: string, params: unknown) => void} notify sends the caller a notification
 *
 * @typedef {(params: any, caller: Caller) => unknown} Handler its result must survive JSON.stringify
 */

const METHOD_NOT_FOUND = -32601;
const REQUEST_FAILED = -32803;

/** A failure that reaches the user with one of bridge's error codes. */
class Fault extends Error {
  /**
   * @param {string} code
   * @param {string} message
   * @param {string} hint what to do next
   */
  constructor(code, message, hint) {
    super(message);
    this.data = { code, message, hint };
  }
}

/** JSON-RPC 2.0 on a unix socket, one message a line. Requests run side by side. */
class Server {
  /** @type {Map<string, Handler>} */
  #handlers = new Map();
  #listener = net.createServer((socket) => this.#serve(socket));

  /**
   * @param {string} method
   * @param {Handler} handler
   */
  handle(method, handler) {
    this.#handlers.set(method, handler);
  }

  /** @param {string} path */
  async listen(path) {
    this.#listener.close();
    await new Promise((resolve, reject) => this.#listener.once('error', reject).listen(path, () => resolve(undefined)));
    fs.chmodSync(path, 0o600);
  }

  dispose() {
    this.#listener.close();
  }

  /** @param {net.Socket} socket */
  #serve(socket) {
    const hangUp = new AbortController();
    /** @param {object} message */
    const send = (message) => socket.writable && socket.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
    /** @type {Caller} */
    const caller = { signal: hangUp.signal, notify: (method, params) => send({ method, params }) };
    socket.on('close', () => hangUp.abort());
    const lines = readline.createInterface({ input: socket });
    lines.on('error', () => socket.destroy());
    lines.on('line', async (line) => {
      let id = null;
      try {
        const request = JSON.parse(line);
        id = request.id;
        const handler = this.#handlers.get(request.method);
        send(
          handler
            ? { id, result: (await handler(request.params, caller)) ?? null }
            : { id, error: { code: METHOD_NOT_FOUND, message: `there is no method ${request.method}` } },
        );
      } catch (error) {
        const message = error instanceof Error ? error.message : String(error);
        send({ id, error: { code: REQUEST_FAILED, message, data: error instanceof Fault ? error.data : undefined } });
      }
    });
  }
}

module.exports = { Fault, Server };
