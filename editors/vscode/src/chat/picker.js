'use strict';

// Claude (Bridge) in the panel's session picker, and the workspace's conversations in its
// session list. This is the proposed API chatSessionsProvider, as VS Code 1.114 has it.

const { randomUUID } = require('node:crypto');
const vscode = require('vscode');
const { folders } = require('../paths');
const { query } = require('../program');
const { MODELS, MODES, defaultChoice, usualFirst } = require('./choices');

/**
 * @typedef {import('./choices').Choice} Choice
 * @typedef {readonly {optionId: string, value?: string}[]} Picks
 */

/** The sessions' type in the manifest, the scheme of their URIs and the id of their participant. */
const TYPE = 'bridge-claude';

/** The id of the option that leaves the model to Claude Code, since an id can't be empty. */
const UNSET = 'unset';

/** The typings have no proposed API. */
const proposed = /** @type {any} */ (vscode);

/** @param {string} id a conversation's */
const resourceOf = (id) => vscode.Uri.from({ scheme: TYPE, path: `/${id}` });

/**
 * @param {Choice} choice
 * @param {Picks} picks
 */
function applyPicks(choice, picks) {
  for (const { optionId, value } of picks) {
    if (value && (optionId === 'model' || optionId === 'mode')) {
      choice[optionId] = value === UNSET ? '' : value;
    }
  }
  return choice;
}

/**
 * @param {Choice} choice
 * @returns {Promise<unknown[]>} the conversation's latest turns
 */
async function historyOf({ id, folder, fresh }) {
  /** @type {{prompt: string, reply: string}[]} */
  const exchanges = id && !fresh ? await query(['extension', 'history', id], folder) : [];
  return exchanges.flatMap(({ prompt, reply }) => [
    new proposed.ChatRequestTurn(prompt, undefined, [], TYPE, []),
    new proposed.ChatResponseTurn([new vscode.ChatResponseMarkdownPart(reply)], {}, TYPE),
  ]);
}

class Picker {
  /** @type {Map<string, Choice>} by the path of the session's URI */
  #choices = new Map();
  /** @type {Map<string, string>} the folder of each listed conversation, by its id */
  #homes = new Map();
  /** @type {Map<string, unknown>} the items of conversations that have no transcript yet, by id */
  #unwritten = new Map();
  #list = proposed.chat.createChatSessionItemController(TYPE, () => (this.#refreshed = this.#refresh()));
  #refreshed = Promise.resolve();
  #registrations;

  /** @param {import('./turns').Turns} turns */
  constructor(turns) {
    const participant = vscode.chat.createChatParticipant(TYPE, async (request, /** @type {any} */ context, stream, token) => {
      const choice = await this.#choiceOf(context.chatSessionContext.chatSessionItem.resource);
      const errorDetails = await turns.answer(choice, request, stream, token);
      this.#refreshed = this.#refresh();
      return { errorDetails };
    });
    participant.iconPath = new vscode.ThemeIcon('sparkle');
    this.#list.newChatSessionItemHandler = (/** @type {{request: {prompt: string}, sessionOptions: Picks}} */ { request, sessionOptions }) => {
      const id = randomUUID();
      this.#choices.set(resourceOf(id).path, applyPicks({ ...defaultChoice(), id, fresh: true }, sessionOptions));
      const item = this.#item({ id, title: request.prompt.slice(0, 100), updated: new Date().toISOString() });
      this.#unwritten.set(id, item);
      this.#list.items.add(item);
      return item;
    };
    this.#registrations = vscode.Disposable.from(this.#list, participant, proposed.chat.registerChatSessionContentProvider(TYPE, this, participant));
  }

  /** @param {{id: string, title: string, updated: string}} conversation */
  #item({ id, title, updated }) {
    const time = Date.parse(updated);
    return Object.assign(this.#list.createChatSessionItem(resourceOf(id), title), { timing: { created: time, lastRequestEnded: time } });
  }

  /** Never fails: VS Code would then start no session, in which the next message says what is wrong. */
  async #refresh() {
    const items = [];
    for (const { real } of folders()) {
      for (const conversation of await query(['extension', 'conversations'], real).catch(() => [])) {
        this.#homes.set(conversation.id, real);
        this.#unwritten.delete(conversation.id);
        items.push(this.#item(conversation));
      }
    }
    this.#list.items.replace([...this.#unwritten.values(), ...items]);
  }

  /**
   * @param {vscode.Uri} resource
   * @returns {Promise<Choice>} the same object each time
   */
  async #choiceOf({ path }) {
    const id = path.startsWith('/untitled-') ? undefined : path.slice(1);
    // After a reload VS Code restores a session before the list is there.
    if (id && !this.#homes.has(id) && !this.#choices.has(path)) {
      await this.#refreshed;
    }
    const usual = defaultChoice();
    const choice = this.#choices.get(path) ?? { ...usual, id, folder: this.#homes.get(id ?? '') ?? usual.folder };
    this.#choices.set(path, choice);
    return choice;
  }

  /** @param {vscode.Uri} resource */
  async provideChatSessionContent(resource) {
    const choice = await this.#choiceOf(resource);
    return { history: await historyOf(choice), options: { model: choice.model || UNSET, mode: choice.mode } };
  }

  provideChatSessionProviderOptions() {
    const usual = defaultChoice();
    /** @type {(id: string, name: string, options: import('./choices').Option[]) => object} */
    const group = (id, name, options) => ({ id, name, items: options.map(({ value, label, description }) => ({ id: value || UNSET, name: label, description })) });
    return { optionGroups: [group('model', 'Model', usualFirst(MODELS, usual.model)), group('mode', 'Permission mode', usualFirst(MODES, usual.mode))] };
  }

  /**
   * @param {vscode.Uri} resource
   * @param {Picks} picks
   */
  async provideHandleOptionsChange(resource, picks) {
    applyPicks(await this.#choiceOf(resource), picks);
  }

  dispose() {
    this.#registrations.dispose();
  }
}

module.exports = { Picker };
