'use strict';

// The entry Claude in the model picker. VS Code passes a message to no
// participant until there is a model, and without Copilot there is none.

const vscode = require('vscode');
const { defaultChoice } = require('./choices');
const { Client } = require('./client');

const MODEL = {
  id: 'claude',
  name: 'Claude',
  family: 'claude',
  version: '1',
  tooltip: 'Plain chat through Claude Code. Start a message with @claude to give it tools.',
  maxInputTokens: 160_000,
  maxOutputTokens: 32_000,
  // The picker hides a model that claims none. Tools that VS Code offers are ignored.
  capabilities: { toolCalling: true },
  isUserSelectable: true,
};

/** @param {vscode.LanguageModelChatMessage} message */
function textOf({ content }) {
  return content.map((part) => (part instanceof vscode.LanguageModelTextPart ? part.value : '')).join('');
}

/**
 * Each request brings the whole conversation, so it is quoted to a new client.
 * @param {readonly vscode.LanguageModelChatMessage[]} messages
 */
function promptOf(messages) {
  const { User, Assistant } = vscode.LanguageModelChatMessageRole;
  const roles = { [User]: 'user', [Assistant]: 'assistant' };
  const turns = messages.map((message) => ({ role: roles[message.role] ?? 'instructions', text: textOf(message) })).filter(({ text }) => text);
  // Escaped, an @ can't make Claude Code read the file that follows it.
  return `Write the assistant's next message in this conversation, and nothing else.\n${JSON.stringify(turns).replaceAll('@', '\\u0040')}`;
}

let announcements = 0;

/** Has VS Code list the model afresh, with a difference that nobody sees. */
async function announceModel() {
  announcements++;
  await vscode.lm?.selectChatModels({ vendor: 'bridge' });
}

const provider = {
  provideLanguageModelChatInformation: () => [{ ...MODEL, tooltip: MODEL.tooltip + ' '.repeat(announcements % 2) }],

  /**
   * @param {unknown} _model
   * @param {readonly vscode.LanguageModelChatMessage[]} messages
   * @param {unknown} _options
   * @param {vscode.Progress<vscode.LanguageModelTextPart>} progress
   * @param {vscode.CancellationToken} token
   */
  async provideLanguageModelChatResponse(_model, messages, _options, progress, token) {
    const client = new Client({ ...defaultChoice(), plain: true });
    /** @param {import('./client').ChatEvent} event */
    const show = ({ type, text }) => type === 'said' && progress.report(new vscode.LanguageModelTextPart(text));
    const failure = await client.turn({ prompt: promptOf(messages) }, show, token);
    void client.close();
    if (failure) {
      throw new Error(failure);
    }
  },

  /**
   * An estimate, at four characters a token.
   * @param {unknown} _model
   * @param {string | vscode.LanguageModelChatMessage} counted
   */
  provideTokenCount: async (_model, counted) => Math.ceil((typeof counted === 'string' ? counted : textOf(counted)).length / 4),
};

/** @returns {vscode.Disposable[]} nothing before VS Code 1.104, which brought the API */
function registerModel() {
  /** @type {typeof vscode.lm & {registerLanguageModelChatProvider?: (vendor: string, models: typeof provider) => vscode.Disposable}} */
  const lm = vscode.lm;
  if (!lm?.registerLanguageModelChatProvider) {
    return [];
  }
  const registration = lm.registerLanguageModelChatProvider('bridge', provider);
  // The picker stays empty until somebody asks for the vendor's models.
  void announceModel();
  return [registration];
}

module.exports = { announceModel, registerModel };
