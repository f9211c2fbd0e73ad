'use strict';

const vscode = require('vscode');
const { withoutMarkup } = require('../notices');
const { folders, uriOf } = require('../paths');
const { attachmentsOf } = require('./attachments');
const { Pool } = require('./pool');
const { Working } = require('./working');

/** Answers the panel's messages with turns of Claude Code, for @claude and the session picker alike. */
class Turns {
  #pool = new Pool();
  #working = new Working();
  #onMessage;

  /** @param {() => void} onMessage */
  constructor(onMessage) {
    this.#onMessage = onMessage;
  }

  /**
   * @param {import('./choices').Choice} choice gets the conversation's id as soon as there is one
   * @param {vscode.ChatRequest} request
   * @param {vscode.ChatResponseStream} stream
   * @param {vscode.CancellationToken} token
   * @returns {Promise<vscode.ChatErrorDetails | undefined>}
   */
  async answer(choice, request, stream, token) {
    const { prompt } = request;
    this.#onMessage();
    const obstacle = obstacleTo(prompt);
    if (obstacle) {
      return { message: obstacle };
    }
    const { attachments, skipped } = await attachmentsOf(request, choice.folder);
    /** @type {Set<string>} */
    const edited = new Set();
    /** @type {Record<string, (text: string) => void>} */
    const show = {
      started: (id) => Object.assign(choice, { id, fresh: false }),
      said: (text) => stream.markdown(text),
      working: (text) => stream.progress(withoutMarkup(text)),
      noted: (text) => note(stream, text),
      edited: (file) => edited.add(file),
    };
    if (skipped > 0) {
      note(stream, 'Only files and text can be attached, so the rest was left out.');
    }
    const client = await this.#pool.take(choice);
    const { result: failure, stopped } = await this.#working
      .during(token, (stop) => client.turn({ prompt, attachments }, ({ type, text }) => show[type]?.(text), stop))
      .finally(() => this.#pool.rest(client));
    if (stopped) {
      note(stream, 'Stopped.');
    }
    listEdits(stream, [...edited]);
    return failure ? { message: withoutMarkup(failure) } : undefined;
  }

  dispose() {
    vscode.Disposable.from(this.#working, this.#pool).dispose();
  }
}

/**
 * Adds a line of ours to a reply.
 * @param {vscode.ChatResponseStream} stream
 * @param {string} text
 */
function note(stream, text) {
  stream.markdown(`\n\n*${withoutMarkup(text)}*\n\n`);
}

/**
 * @param {string} prompt
 * @returns {string | undefined} why no turn can run
 */
function obstacleTo(prompt) {
  if (!vscode.workspace.isTrusted) {
    // Without a terminal, Claude Code runs a project's hooks and servers unasked.
    return 'Trust this workspace first, with the command Workspaces: Manage Workspace Trust.';
  } else if (folders().length === 0) {
    return 'Open a folder first. Claude Code works in one.';
  }
  return prompt.trim() ? undefined : 'Type a request for Claude.';
}

/**
 * @param {vscode.ChatResponseStream} stream
 * @param {string[]} files
 */
function listEdits(stream, files) {
  files.forEach((file, index) => {
    stream.markdown(index === 0 ? '\n\nEdited: ' : ', ');
    stream.anchor(uriOf(file));
    stream.reference(uriOf(file));
  });
}

module.exports = { Turns, note };
