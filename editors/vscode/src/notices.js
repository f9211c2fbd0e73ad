'use strict';

const vscode = require('vscode');

/**
 * @param {string} text somebody else's
 * @returns {string} the text for a notification, where [a link](command:…) would otherwise be live
 */
function withoutLinks(text) {
  return text.replaceAll('](', '] (');
}

/**
 * @param {string} text somebody else's
 * @returns {string} the text for a quick pick, where $(name) would otherwise become an icon
 */
function withoutIcons(text) {
  return text.replace(/\$\([\w~-]+\)/g, '\\$&');
}

/**
 * @param {string} text
 * @returns {string} Markdown that shows it as it is
 */
function withoutMarkup(text) {
  return text.replace(/[\\`*_{}[\]()#+!~<>&|$]/g, '\\$&');
}

/**
 * Registers a command whose failure is shown as it is worded.
 * @param {string} id
 * @param {() => unknown} action
 */
function command(id, action) {
  return vscode.commands.registerCommand(id, async () => {
    try {
      await action();
    } catch (error) {
      void vscode.window.showErrorMessage(withoutLinks(error instanceof Error ? error.message.replaceAll('\n', ' — ') : String(error)));
    }
  });
}

module.exports = { command, withoutIcons, withoutLinks, withoutMarkup };
