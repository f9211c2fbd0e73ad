'use strict';

// Which extensions answer for a file, and when they are ready to.

const vscode = require('vscode');
const { open } = require('../files');
const { provided } = require('../lsp');
const { TSSERVER_COMMAND, TYPESCRIPT, inProject, isScript } = require('../typescript');
const { until } = require('../wait');

const FORMAT_COMMAND = 'bridge.format';

/** How long an extension that has just woken may take to give its first symbol. */
const WAKE_TIMEOUT_MS = 5000;

const FEATURES = ['definition', 'references', 'implementation', 'hover', 'documentSymbol', 'workspaceSymbol', 'callHierarchy', 'codeAction', 'rename', 'documentFormatting'];

/** @type {Map<string, boolean>} for each language that has had its time to wake, whether it has ever given a symbol */
const answered = new Map();

/**
 * @param {string} language
 * @returns {vscode.Extension<unknown>[]} those with code that starts for the language
 */
function extensionsFor(language) {
  return vscode.extensions.all.filter(({ packageJSON: { main, activationEvents = [], contributes } }) => {
    /** @type {{id: string}[]} */
    const languages = contributes?.languages ?? [];
    return main && (activationEvents.includes(`onLanguage:${language}`) || languages.some(({ id }) => id === language));
  });
}

/**
 * Describes VS Code's providers for a file as one language server.
 * @param {string} path
 */
async function describe(path) {
  const document = await open(path);
  const language = document.languageId;
  const extensions = extensionsFor(language);
  const typescript = isScript(language) && extensions.find(({ id }) => id === TYPESCRIPT);
  if (typescript) {
    await typescript.activate();
    await inProject(document.uri);
  }
  if (!answered.get(language)) {
    const answers = async () => (await provided('executeDocumentSymbolProvider', document.uri)).length > 0;
    const waking = extensions.length > 0 && !answered.has(language);
    answered.set(language, await until(answers, waking ? WAKE_TIMEOUT_MS : 0));
  }
  if (!answered.get(language) && extensions.length === 0) {
    return null;
  }
  /** @type {Record<string, unknown>} */
  const capabilities = Object.fromEntries(FEATURES.map((feature) => [`${feature}Provider`, true]));
  capabilities.codeActionProvider = { resolveProvider: true };
  capabilities.executeCommandProvider = { commands: typescript ? [TSSERVER_COMMAND] : [] };
  const formatter = vscode.extensions.getExtension(vscode.workspace.getConfiguration('editor', document).get('defaultFormatter') ?? '');
  return {
    name: typescript ? TYPESCRIPT : extensions.map(({ id }) => id).join(', ') || 'an extension',
    unit: 'utf-16',
    capabilities,
    undeclared: !typescript,
    silent: !typescript && !answered.get(language),
    formatter: formatter?.id ?? 'the first formatter that VS Code has for it (editor.defaultFormatter is not set)',
    // Asking the providers for edits ignores the user's choice among them.
    formatCommand: formatter && { command: FORMAT_COMMAND },
  };
}

/** @param {import('../server').Server} server */
function register(server) {
  server.handle('languages/server', ({ path }) => describe(path));
}

module.exports = { FORMAT_COMMAND, register };
