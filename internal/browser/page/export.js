/**
 * Encodes the result of browser_evaluate as JSON, whatever it holds. A function
 * without parameters is called first, since other tools have taught models to pass one.
 *
 * @this {unknown}
 * @param {boolean} running False in a paused page, where no promise settles.
 * @returns {string | Promise<string>}
 */
function exportValue(running) {
  let budget = 1_000_000;

  /**
   * @param {any} value
   * @param {unknown[]} above
   * @returns {unknown}
   */
  function plain(value, above) {
    if (["bigint", "symbol", "function"].includes(typeof value)) return String(value).slice(0, 200);
    if (value === null || typeof value !== "object") return value;
    if (above.includes(value)) return "[circular]";
    if (above.length > 20 || --budget < 0 || value.window === value) return "[cut]";
    if (value instanceof Error) return value.stack ?? String(value);
    if (value instanceof Node)
      return (value instanceof Element ? value.outerHTML : (value.textContent ?? value.nodeName)).slice(0, 500);
    if (typeof value.toJSON === "function") return value.toJSON();
    const inner = (/** @type {unknown} */ each) => plain(each, [...above, value]);
    if (Symbol.iterator in value) return Array.from(value, inner);
    return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, inner(each)]));
  }

  const encode = (/** @type {unknown} */ value) => JSON.stringify(plain(value, [])) ?? "undefined";
  const value = typeof this === "function" && this.length === 0 ? this() : this;
  return running ? Promise.resolve(value).then(encode) : encode(value);
}
