'use strict';

// Takes the messages that name no participant, which is Copilot's job where it
// is installed. Only a proposed API allows that, so the user must enable it.

const vscode = require('vscode');

/**
 * @param {vscode.ChatContext['history'][number]} turn
 * @returns {vscode.LanguageModelChatMessage}
 */
function messageOf(turn) {
  if (turn instanceof vscode.ChatRequestTurn) {
    return vscode.LanguageModelChatMessage.User(turn.prompt);
  }
  return vscode.LanguageModelChatMessage.Assistant(turn.response.map((part) => (part instanceof vscode.ChatResponseMarkdownPart ? part.value.value : '')).join(''));
}

/**
 * @param {vscode.ChatRequest} request
 * @param {vscode.ChatContext} context
 * @param {vscode.ChatResponseStream} stream
 * @param {vscode.CancellationToken} token
 */
async function answer({ prompt, model }, { history }, stream, token) {
  const response = await model.sendRequest([...history.map(messageOf), vscode.LanguageModelChatMessage.User(prompt)], {}, token);
  for await (const piece of response.text) {
    stream.markdown(piece);
  }
}

/** @returns {vscode.Disposable[]} */
function registerPlainChat() {
  if (vscode.extensions.getExtension('github.copilot-chat')) {
    return [];
  }
  return [Object.assign(vscode.chat.createChatParticipant('bridge.plain', answer), { iconPath: new vscode.ThemeIcon('sparkle') })];
}

module.exports = { registerPlainChat };
