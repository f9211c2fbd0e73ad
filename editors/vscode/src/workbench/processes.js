'use strict';

// What the operating system knows of a terminal's processes.

const { execFile, spawn } = require('node:child_process');
const fs = require('node:fs/promises');
const { promisify } = require('node:util');

/**
 * @param {string} program
 * @param {...(string | number)} args
 * @returns {Promise<string>} what it prints, or '' if it fails
 */
function outputOf(program, ...args) {
  return promisify(execFile)(program, args.map(String)).then(({ stdout }) => stdout, () => '');
}

/**
 * @param {number} pid
 * @returns {Promise<string | undefined>} the real path of its working folder
 */
async function folderOf(pid) {
  if (process.platform === 'linux') {
    return fs.readlink(`/proc/${pid}/cwd`).catch(() => undefined);
  }
  return /^n(.*)$/m.exec(await outputOf('lsof', '-a', '-d', 'cwd', '-Fn', '-p', pid))?.[1];
}

/**
 * @param {number} pid
 * @returns {Promise<boolean>} also true if that can't be told
 */
async function hasChildren(pid) {
  const parents = await outputOf('ps', '-A', '-o', 'ppid=');
  return !parents || parents.split('\n').map(Number).includes(pid);
}

/**
 * @param {number} pid a shell's
 * @returns {Promise<number>} the process group that has its terminal, or 0
 */
async function foregroundOf(pid) {
  return Number(await outputOf('ps', '-o', 'tpgid=', '-p', pid));
}

/**
 * @param {number | undefined} group
 * @param {NodeJS.Signals} signal
 */
function signalGroup(group, signal) {
  try {
    if (group && group > 1) {
      process.kill(-group, signal);
    }
  } catch {
    // It has ended meanwhile.
  }
}

/**
 * Has a process group killed when this process ends, however that happens.
 * @param {number} group
 * @returns {() => void} calls that off
 */
function killWithUs(group) {
  const { stdin } = spawn('/bin/sh', ['-c', `read released || kill -s KILL -- -${group}`], { detached: true, stdio: ['pipe', 'ignore', 'ignore'] }).on('error', () => {});
  stdin.on('error', () => {});
  return () => stdin.end('\n');
}

module.exports = { folderOf, foregroundOf, hasChildren, killWithUs, signalGroup };
