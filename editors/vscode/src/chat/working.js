'use strict';

const vscode = require('vscode');

/** Shows in the status bar that turns run, and stops them on a click. The panel hides its own button while its input holds @claude. */
class Working {
  /** @type {Set<vscode.CancellationTokenSource>} */
  #turns = new Set();
  #item = Object.assign(vscode.window.createStatusBarItem('working', vscode.StatusBarAlignment.Right, 1), {
    name: 'Claude is working',
    text: '$(loading~spin) Stop Claude',
    command: 'bridge.stop',
  });
  #command = vscode.commands.registerCommand('bridge.stop', () => this.#turns.forEach((turn) => turn.cancel()));

  /**
   * @template T
   * @param {vscode.CancellationToken} panels the token with which the panel cancels
   * @param {(token: vscode.CancellationToken) => Promise<T>} run
   * @returns {Promise<{result: T, stopped: boolean}>}
   */
  async during(panels, run) {
    const turn = new vscode.CancellationTokenSource();
    const following = panels.onCancellationRequested(() => turn.cancel());
    this.#turns.add(turn);
    this.#item.show();
    try {
      return { result: await run(turn.token), stopped: turn.token.isCancellationRequested };
    } finally {
      following.dispose();
      this.#turns.delete(turn);
      if (this.#turns.size === 0) {
        this.#item.hide();
      }
    }
  }

  dispose() {
    vscode.Disposable.from(this.#item, this.#command).dispose();
  }
}

module.exports = { Working };
