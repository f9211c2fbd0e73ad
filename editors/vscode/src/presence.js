'use strict';

const crypto = require('node:crypto');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const vscode = require('vscode');
const { folders } = require('./paths');

/** Raised when a request changes in a way that an older bridge can't follow. */
const PROTOCOL = 1;

/** The longest socket path that both Linux and macOS take. */
const MAX_SOCKET_PATH = 100;

/** Tells bridge whether this process is one of its own machine, even after that has been renamed. */
function thisProcess() {
  const known = { pid: process.pid, platform: process.platform };
  try {
    const boot = fs.readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim();
    return { ...known, boot, namespace: fs.readlinkSync('/proc/self/ns/pid') };
  } catch {
    return known; // Only Linux has the other two.
  }
}

/** The record in bridge's state folder by which sessions find this window. */
class Presence {
  #folder = path.resolve(process.env.BRIDGE_DIR || path.join(os.homedir(), '.claude', 'session-bridge'), 'editors');
  #id = `vscode-${crypto.randomBytes(4).toString('hex')}`;
  #record = path.join(this.#folder, `${this.#id}.json`);
  #socket = path.join(this.#folder, `${this.#id}.sock`);
  #server;
  #version;
  /** @type {vscode.Disposable[]} */
  #listeners = [];

  /**
   * @param {import('./server').Server} server
   * @param {string} version the extension's
   */
  constructor(server, version) {
    this.#server = server;
    this.#version = version;
  }

  /** Has the server listen, and keeps the record true from then on. */
  async announce() {
    this.#listeners.push(
      vscode.workspace.onDidChangeWorkspaceFolders(() => this.#renew()),
      vscode.window.onDidChangeWindowState((state) => state.focused && this.#renew()),
    );
    await this.#renew();
  }

  /** Also recovers from the state folder having been deleted. */
  async #renew() {
    fs.mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
    if (Buffer.byteLength(this.#socket) > MAX_SOCKET_PATH) {
      this.#socket = path.join(fs.mkdtempSync('/tmp/bridge-'), `${this.#id}.sock`);
    }
    if (!fs.existsSync(this.#socket)) {
      await this.#server.listen(this.#socket);
    }
    this.#write();
  }

  #write() {
    const record = {
      protocol: PROTOCOL,
      name: vscode.env.appName,
      version: this.#version,
      host: os.hostname(),
      ...thisProcess(),
      socket: this.#socket,
      folders: folders().map((folder) => folder.real),
      used: Date.now(),
    };
    fs.writeFileSync(`${this.#record}.new`, JSON.stringify(record), { mode: 0o600 });
    fs.renameSync(`${this.#record}.new`, this.#record);
  }

  dispose() {
    vscode.Disposable.from(...this.#listeners).dispose();
    fs.rmSync(this.#record, { force: true });
    const ownFolder = path.dirname(this.#socket) !== this.#folder;
    fs.rmSync(ownFolder ? path.dirname(this.#socket) : this.#socket, { force: true, recursive: ownFolder });
  }
}

module.exports = { Presence };
