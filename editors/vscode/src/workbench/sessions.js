'use strict';

const { Tail } = require('./tail');

const RESUMING = new Set(['continue', 'next', 'stepIn', 'stepOut', 'stepBack', 'reverseContinue', 'restartFrame', 'goto']);

/** Marks the configuration by which bridge attaches to its own browser. */
const BROWSER_KEY = 'bridgeBrowser';

let clock = 0;

/** @returns {number} a number that orders the starts and stops of all sessions */
const now = () => clock;

/** What the messages between VS Code and a debug adapter say about one session. It is the session's tracker. */
class Tracked {
  started = ++clock;
  ended = false;
  /** Whether the adapter has its breakpoints. */
  configured = false;
  /** Why the adapter refused to launch or attach. */
  failure = '';
  /** @type {number | undefined} */
  exitCode;
  /** @type {{at: number, reason: string, description?: string, text?: string, threadId?: number} | undefined} */
  stop;
  /** Kept on the root, for all its sessions. */
  output = new Tail(4000);
  /** @type {Tracked} */
  root;
  #publish;

  /**
   * @param {import('vscode').DebugSession} session
   * @param {Tracked | undefined} parent
   * @param {(name: string, data: string) => void} publish
   */
  constructor(session, parent, publish) {
    this.session = session;
    this.root = parent?.root ?? this;
    this.#publish = publish;
  }

  /** @param {any} message */
  onWillReceiveMessage({ command }) {
    if (RESUMING.has(command)) {
      [this.#resumed, this.stop] = [this.stop, undefined];
    }
  }

  /** @type {Tracked['stop']} the stop that holds again if the adapter refuses to leave it */
  #resumed;

  /** @param {any} message */
  onDidSendMessage({ type, event, command, success, message, body }) {
    if (type === 'response') {
      this.configured ||= command === 'configurationDone';
      if (!success && RESUMING.has(command)) {
        this.stop ??= this.#resumed;
      } else if (!success && (command === 'launch' || command === 'attach')) {
        this.failure = body?.error?.format ?? message ?? 'no reason given';
        this.end();
      }
    } else if (event === 'stopped') {
      this.stop = { at: ++clock, reason: body.reason, description: body.description, text: body.text, threadId: body.threadId };
      this.#publish('debug.stopped', `${this.session.name}: ${body.reason}`);
    } else if (event === 'continued' && (body.allThreadsContinued !== false || body.threadId === this.stop?.threadId)) {
      this.stop = undefined;
    } else if (event === 'exited') {
      this.root.exitCode = body.exitCode;
    } else if (event === 'output' && body.category !== 'telemetry' && body.output) {
      this.root.output.append(body.output);
      // The browser's console is a source of events already.
      if (!this.root.session.configuration[BROWSER_KEY]) {
        this.#publish(`debug.${body.category ?? 'console'}`, body.output);
      }
    }
  }

  /** @param {Error} error */
  onError(error) {
    if (!this.configured) {
      this.failure ||= error.message;
      this.end();
    }
  }

  end() {
    if (!this.ended && this.root === this) {
      this.#publish('debug.ended', this.session.name);
    }
    this.ended = true;
    this.stop = undefined;
  }

  describe() {
    const { id, name, type, configuration } = this.session;
    const { started, ended, configured, failure, exitCode, stop } = this;
    return {
      id, name, type, started, ended, configured, failure, exitCode, stop,
      root: this.root.session.id,
      output: this.output.read(4000).text,
      port: Number(configuration.port) || 0,
      browser: configuration[BROWSER_KEY],
    };
  }
}

module.exports = { Tracked, now };
