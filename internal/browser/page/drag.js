/**
 * Where an element is, in terms that outlast it: frameworks draw a moved element anew.
 * @typedef {{tag: string, words: string, within: string, x: number, y: number}} Placement
 */

/**
 * @param {Element} element
 * @returns {Placement}
 */
function placementOf(element) {
  const around = ancestry(element);
  const container = around
    .slice(1)
    .find((each) => is(each, "[id], [aria-label], [aria-labelledby], [data-testid], section, ul, ol, body"));
  const item = around.find((each) => parentOf(each) === container);
  const siblings = [...(container?.children ?? [])].filter(
    (each) => each.localName === item?.localName && boxesOf(each).length > 0,
  );
  const order = item && siblings.length > 1 ? `, ${siblings.indexOf(item) + 1} of ${siblings.length}` : "";
  const { x, y } = element.getBoundingClientRect();
  return {
    tag: element.localName,
    words: nameOf(element),
    within: container ? describe(container) + order : "",
    x: Math.round(around.slice(1).reduce((sum, each) => sum + each.scrollLeft, x)),
    y: Math.round(around.slice(1).reduce((sum, each) => sum + each.scrollTop, y)),
  };
}

/** The isolated world's own global object, which keeps a value from one call to the next. */
const memory = /** @type {{bridgeDropped?: boolean}} */ (globalThis);

/** Dragging. */
const drag = {
  placement: () => placementOf(subject),

  /**
   * Scrolls the destination into view and returns the middle of what is visible. It does not
   * ask what covers it, since that is often the dragged element. It also watches for a drop.
   * @returns {Readiness & Partial<Point>}
   */
  destination() {
    if (boxesOf(subject).length === 0) return { wait: `${describe(subject)} was hidden or replaced` };
    const { left, top, right, bottom } = subject.getBoundingClientRect();
    const middle = document.elementsFromPoint((left + right) / 2, (top + bottom) / 2);
    if (!middle.includes(subject)) subject.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
    const box = subject.getBoundingClientRect();
    memory.bridgeDropped = false;
    addEventListener("drop", () => (memory.bridgeDropped = true), { capture: true, once: true });
    return onScreen({
      x: (Math.max(box.left, 0) + Math.min(box.right, innerWidth)) / 2,
      y: (Math.max(box.top, 0) + Math.min(box.bottom, innerHeight)) / 2,
    });
  },

  dropped: () => memory.bridgeDropped === true,

  /**
   * Waits for a drop's animation. Then it finds the dragged element, or the one that has taken its place.
   * @param {Placement} before
   * @returns {Promise<Placement | null>}
   */
  async landed(before) {
    const ending = document.getAnimations().filter((each) => Number(each.effect?.getComputedTiming().endTime) <= 1000);
    const limit = new Promise((resolve) => AbortSignal.timeout(1000).addEventListener("abort", resolve));
    await Promise.race([Promise.allSettled(ending.map((each) => each.finished)), limit]);
    await nextFrame();
    if (node.isConnected && nameOf(subject) === before.words) return placementOf(subject);
    const same = (/** @type {Element} */ each) => each.className === subject.className && nameOf(each) === before.words;
    const successors = deepQuery(document, CSS.escape(before.tag)).filter(
      (each) => same(each) && boxesOf(each).length > 0,
    );
    if (successors.length === 1) return placementOf(successors[0]);
    return node.isConnected ? placementOf(subject) : null;
  },
};
