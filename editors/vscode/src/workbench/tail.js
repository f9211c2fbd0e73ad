'use strict';

/** The end of a stream of text. Offsets count from the stream's start, in UTF-16 units. */
class Tail {
  #text = '';
  #capacity;
  length = 0;

  /** @param {number} capacity how much is kept at least */
  constructor(capacity) {
    this.#capacity = capacity;
  }

  /** @param {string} text */
  append(text) {
    this.length += text.length;
    this.#text += text;
    if (this.#text.length > 2 * this.#capacity) {
      // A plain slice would keep the whole of the longer string alive.
      this.#text = Buffer.from(this.#text.slice(-this.#capacity), 'utf16le').toString('utf16le');
    }
  }

  /**
   * Cuts at line breaks where it can, since those are outside escape sequences.
   * @param {number} limit
   * @param {number} [after] where to start; without it, the last lines are read
   * @returns {{text: string, from: number, to: number}}
   */
  read(limit, after) {
    const oldest = this.length - this.#text.length;
    let from = Math.min(Math.max(after ?? this.length - limit, oldest), this.length);
    let text = this.#text.slice(from - oldest, from - oldest + limit);
    if (from > (after ?? 0)) {
      const partial = text.slice(0, limit / 4).indexOf('\n') + 1;
      from += partial;
      text = text.slice(partial);
    }
    if (from + text.length < this.length) {
      text = text.slice(0, text.lastIndexOf('\n') + 1 || text.length);
    }
    return { text, from, to: from + text.length };
  }
}

module.exports = { Tail };
