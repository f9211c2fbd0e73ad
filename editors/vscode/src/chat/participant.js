'use strict';

// @claude.

const vscode = require('vscode');
const { folders, uriOf } = require('../paths');
const { currentFolder } = require('../program');
const { attachmentsOf } = require('./attachments');
const { Pool } = require('./pool');
const { Working } = require('./working');

/** @typedef {import('./client').Choice} Choice */

const ID = 'bridge.claude';

/** @returns {Choice} a new conversation, as the settings have it */
function defaultChoice() {
  const settings = vscode.workspace.getConfiguration('bridge.chat');
  return { folder: currentFolder(), model: settings.get('model', ''), mode: settings.get('permissionMode', 'default') };
}

/** @param {string} text */
function literally(text) {
  return text.replace(/[\\`*_{}[\]()#+!~<>&|$]/g, '\\$&');
}

class Participant {
  #pool = new Pool();
  #working = new Working();
  /** @type {Choice | undefined} what the user has picked for the next new chat */
  picked;
  /** @type {{prompt: string, choice: Choice} | undefined} VS Code may drop the result of a cancelled turn. */
  #latest;
  #registration;

  /** @param {() => void} onMessage */
  constructor(onMessage) {
    this.#registration = vscode.chat.createChatParticipant(ID, (...args) => {
      onMessage();
      return this.#answer(...args);
    });
    this.#registration.iconPath = new vscode.ThemeIcon('sparkle');
  }

  /**
   * @param {vscode.ChatContext['history']} history
   * @returns {Choice} the conversation that the chat has had so far, or else a new one
   */
  #choiceFor(history) {
    for (const turn of history.toReversed()) {
      if (turn instanceof vscode.ChatResponseTurn && turn.result.metadata?.choice) {
        return turn.result.metadata.choice;
      } else if (turn instanceof vscode.ChatRequestTurn && turn.prompt === this.#latest?.prompt) {
        return this.#latest.choice;
      }
    }
    const choice = this.picked ?? defaultChoice();
    this.picked = undefined;
    return choice;
  }

  /**
   * @param {vscode.ChatRequest} request
   * @param {vscode.ChatContext} context
   * @param {vscode.ChatResponseStream} stream
   * @param {vscode.CancellationToken} token
   * @returns {Promise<vscode.ChatResult>}
   */
  async #answer({ prompt, references }, { history }, stream, token) {
    const obstacle = obstacleTo(prompt);
    if (obstacle) {
      return { errorDetails: { message: obstacle } };
    }
    const { attachments, skipped } = attachmentsOf(references);
    /** @type {Set<string>} */
    const edited = new Set();
    /** @type {Record<string, (text: string) => void>} */
    const show = {
      said: (text) => stream.markdown(text),
      working: (text) => stream.progress(literally(text)),
      noted: (text) => stream.markdown(`\n\n*${literally(text)}*\n\n`),
      edited: (file) => edited.add(file),
    };
    if (skipped > 0) {
      show.noted('Only files and text can be attached, so the rest was left out.');
    }
    const { title, ...choice } = this.#choiceFor(history);
    if (title) {
      show.noted(`Resumed: ${title}`);
    }
    const client = await this.#pool.take(choice);
    this.#latest = { prompt, choice: client.choice };
    const { result: failure, stopped } = await this.#working.during(token, (stop) =>
      client.turn({ prompt, attachments }, ({ type, text }) => show[type]?.(text), stop),
    );
    this.#pool.rest(client);
    if (stopped) {
      show.noted('Stopped.');
    }
    listEdits(stream, [...edited]);
    return { metadata: { choice: { ...client.choice } }, errorDetails: failure ? { message: literally(failure) } : undefined };
  }

  dispose() {
    vscode.Disposable.from(this.#registration, this.#working, this.#pool).dispose();
  }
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
  return prompt.trim() ? undefined : 'Type a request after @claude.';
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

module.exports = { Participant, defaultChoice };
