'use strict';

const crypto = require('node:crypto');
const { Tail } = require('./tail');

const KEPT_OUTPUT = 256 * 1024;

// Shell integration brackets a command's output with these.
const OUTPUT_STARTS = '\x1b]633;C';
const OUTPUT_ENDS = '\x1b]633;D';

/** One command or task, whoever started it. */
class Run {
  /** Random, so that an id from before a reload names nothing. */
  id = `t${crypto.randomBytes(3).toString('hex')}`;
  output = new Tail(KEPT_OUTPUT);
  startedAt = Date.now();
  /** @type {number | undefined} */
  endedAt;
  /** @type {number | undefined} */
  exitCode;
  /** @type {'all' | 'partial' | 'none'} */
  captured = 'all';
  stopped = false;
  note = '';
  /** @type {import('vscode').Terminal | undefined} */
  terminal;
  /** @type {(() => Promise<unknown>) | undefined} only what bridge started can be stopped */
  stop;
  /** @type {Run | undefined} the task that gets a copy of the output */
  parent;
  /** @type {(run: Run) => void} */
  onEnd = () => {};

  /**
   * @param {'command' | 'task'} kind
   * @param {string} command the command line, or the task's name
   * @param {{cwd?: string, owner?: string}} origin owner names the bridge process that started it
   */
  constructor(kind, command, { cwd, owner }) {
    this.kind = kind;
    this.command = command;
    this.cwd = cwd;
    this.owner = owner;
  }

  get running() {
    return this.endedAt === undefined;
  }

  /** @param {string} text */
  append(text) {
    this.output.append(text);
    this.parent?.append(text);
  }

  /**
   * Reads a shell's output. VS Code drops what a command prints before the
   * reader is in place, which shows in that the opening mark is missing. It can
   * also fail to report the end, so the closing mark counts as that.
   * @param {import('vscode').TerminalShellExecution} execution
   */
  async capture(execution) {
    /** @type {string | undefined} */
    let closing;
    this.captured = 'none';
    for await (let chunk of execution.read()) {
      if (this.captured === 'none') {
        const mark = chunk.indexOf(OUTPUT_STARTS);
        this.captured = mark < 0 ? 'partial' : 'all';
        chunk = chunk.slice(Math.max(mark, 0));
      }
      if (closing === undefined) {
        const mark = chunk.indexOf(OUTPUT_ENDS);
        closing = mark < 0 ? undefined : chunk.slice(mark + OUTPUT_ENDS.length);
        this.append(mark < 0 ? chunk : chunk.slice(0, mark));
        const exitCode = closing?.match(/^;(\d+)\D/)?.[1];
        if (exitCode) {
          this.end(Number(exitCode));
        }
      }
    }
  }

  /** @param {number | undefined} exitCode */
  end(exitCode) {
    if (this.running) {
      this.endedAt = Date.now();
      this.exitCode = exitCode;
      this.onEnd(this);
    }
  }

  describe() {
    const { id, kind, command, cwd, running, exitCode, stopped, captured, note } = this;
    return {
      id, kind, command: command.slice(0, 2000), cwd, running, exitCode, stopped, captured, note,
      by: this.owner ? 'bridge' : 'user',
      terminal: this.terminal?.name,
      startedAt: new Date(this.startedAt).toISOString(),
      durationMs: (this.endedAt ?? Date.now()) - this.startedAt,
      length: this.output.length,
    };
  }
}

module.exports = { Run };
