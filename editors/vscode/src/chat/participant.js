'use strict';

const vscode = require('vscode');
const { defaultChoice } = require('./choices');
const { note } = require('./turns');

/** @typedef {import('./choices').Choice} Choice */

/** Is @claude, and knows which conversation each chat has with it. */
class Participant {
  /** @type {{choice: Choice, title?: string} | undefined} what the user has picked for the next new chat */
  picked;
  /** @type {{prompt: string, choice: Choice} | undefined} VS Code may drop the result of a cancelled turn. */
  #latest;
  #registration;

  /** @param {import('./turns').Turns} turns */
  constructor(turns) {
    this.#registration = vscode.chat.createChatParticipant('bridge.claude', async (request, { history }, stream, token) => {
      const choice = this.#continued(history) ?? this.#begin(stream);
      this.#latest = { prompt: request.prompt, choice };
      const errorDetails = await turns.answer(choice, request, stream, token);
      return { errorDetails, metadata: { choice: { ...choice } } };
    });
    this.#registration.iconPath = new vscode.ThemeIcon('sparkle');
  }

  /**
   * @param {vscode.ChatContext['history']} history
   * @returns {Choice | undefined} the conversation that the chat has had so far
   */
  #continued(history) {
    for (const turn of history.toReversed()) {
      if (turn instanceof vscode.ChatResponseTurn && turn.result.metadata?.choice) {
        return { ...turn.result.metadata.choice };
      } else if (turn instanceof vscode.ChatRequestTurn && turn.prompt === this.#latest?.prompt) {
        return this.#latest.choice;
      }
    }
    return undefined;
  }

  /** @param {vscode.ChatResponseStream} stream */
  #begin(stream) {
    const { choice, title } = this.picked ?? { choice: defaultChoice() };
    this.picked = undefined;
    if (title) {
      note(stream, `Resumed: ${title}`);
    }
    return choice;
  }

  dispose() {
    this.#registration.dispose();
  }
}

module.exports = { Participant };
