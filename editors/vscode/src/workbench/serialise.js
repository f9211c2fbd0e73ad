'use strict';

const { types } = require('node:util');
const vscode = require('vscode');
const { pathOf } = require('../paths');

const MAX_DEPTH = 8;
const MAX_ENTRIES = 500;

/**
 * VS Code's types keep their state in underscored fields behind getters, which JSON.stringify would lose.
 * @param {object} object
 * @returns {string[]}
 */
function publicKeys(object) {
  const keys = Object.keys(object);
  let type = Object.getPrototypeOf(object);
  if (!type || !Object.getPrototypeOf(type)) {
    return keys;
  }
  for (; Object.getPrototypeOf(type); type = Object.getPrototypeOf(type)) {
    keys.push(...Object.entries(Object.getOwnPropertyDescriptors(type)).flatMap(([key, { get }]) => (get ? key : [])));
  }
  return [...new Set(keys)].filter((key) => !key.startsWith('_'));
}

/** Makes one value of any kind into JSON of a bounded size. */
class Serialiser {
  /** @type {Set<string>} the files of the documents that the value holds */
  files = new Set();
  truncated = false;
  #budget;
  /** @type {object[]} */
  #ancestors = [];

  /** @param {number} budget in characters, roughly */
  constructor(budget) {
    this.#budget = budget;
  }

  /**
   * @param {() => unknown} get may throw, as getters and proxies do
   * @returns {unknown}
   */
  read(get) {
    this.#budget -= 4;
    try {
      return this.#convert(get());
    } catch (error) {
      return this.#text(`[threw ${error instanceof Error ? error.message.slice(0, 100) : 'a value'}]`);
    }
  }

  /** @param {any} value */
  #convert(value) {
    switch (typeof value) {
      case 'undefined':
      case 'boolean':
        return value;
      case 'number':
        this.#budget -= String(value).length;
        return Number.isFinite(value) ? value : String(value);
      case 'function':
        return this.#text(`[function ${value.name}]`);
      case 'object':
        return value && this.#object(value);
      default:
        return this.#text(String(value));
    }
  }

  /** @param {string} text */
  #text(text) {
    const kept = text.slice(0, Math.max(this.#budget, 40));
    this.#budget -= JSON.stringify(kept).length;
    return kept.length < text.length ? kept + this.#cut(`${text.length - kept.length} more characters`) : text;
  }

  /** @param {string} what */
  #cut(what) {
    this.truncated = true;
    this.#budget -= what.length;
    return `[… ${what}]`;
  }

  /** @param {any} object */
  #object(object) {
    if (this.#ancestors.includes(object)) {
      return this.#text('[circular]');
    }
    const view = this.#view(object);
    if (typeof view === 'string') {
      return this.#text(view);
    }
    if (this.#ancestors.length >= MAX_DEPTH) {
      return this.#cut('nested deeper');
    }
    this.#ancestors.push(object);
    try {
      return Array.isArray(view) ? this.#list(view) : this.#record(view);
    } finally {
      this.#ancestors.pop();
    }
  }

  /**
   * @param {any} object
   * @returns {any} what is worth showing of it
   */
  #view(object) {
    if (object instanceof vscode.Uri) {
      return object.scheme === 'file' ? object.fsPath : object.toString(true);
    } else if (types.isDate(object) || types.isRegExp(object)) {
      return types.isDate(object) ? (object.toJSON() ?? 'Invalid Date') : String(object);
    } else if (types.isNativeError(object)) {
      return `[${object.name}: ${object.message}]`;
    } else if (ArrayBuffer.isView(object) || types.isAnyArrayBuffer(object)) {
      return `[${object.byteLength} bytes]`;
    } else if (types.isPromise(object)) {
      return '[promise]';
    } else if (types.isMap(object) || types.isSet(object)) {
      return [...object];
    } else if ('uri' in object && ('lineAt' in object || 'cellAt' in object)) {
      const { uri, languageId, notebookType, version, isDirty, lineCount } = object;
      this.files.add(pathOf(uri.scheme === 'vscode-notebook-cell' ? vscode.Uri.file(uri.path) : uri) ?? '');
      return { uri, languageId, notebookType, version, isDirty, lineCount };
    } else if ('packageJSON' in object && 'isActive' in object) {
      return { id: object.id, version: object.packageJSON.version, isActive: object.isActive };
    }
    return object;
  }

  /** @param {unknown[]} items */
  #list(items) {
    const list = [];
    for (let i = 0; i < items.length; i++) {
      if (this.#budget <= 0 || i === MAX_ENTRIES) {
        return [...list, this.#cut(`${items.length - i} more items`)];
      }
      list.push(this.read(() => items[i]));
    }
    return list;
  }

  /** @param {any} object */
  #record(object) {
    const record = Object.create(null);
    const keys = publicKeys(object);
    // The document comes first, so that no cut hides which file the rest is about.
    for (const [i, key] of keys.toSorted((a, b) => Number(b === 'document') - Number(a === 'document')).entries()) {
      if (this.#budget <= 0 || i === MAX_ENTRIES) {
        record['…'] = this.#cut(`${keys.length - i} more keys`);
        break;
      }
      record[this.#text(key)] = this.read(() => object[key]);
    }
    return record;
  }
}

/**
 * @param {unknown} value
 * @param {number} budget in characters, roughly
 * @returns {{json: string, truncated: boolean, files: string[]}}
 */
function serialise(value, budget) {
  const serialiser = new Serialiser(budget);
  const json = JSON.stringify(serialiser.read(() => value) ?? null);
  return { json, truncated: serialiser.truncated, files: [...serialiser.files].filter(Boolean) };
}

module.exports = { serialise };
