/** @param {Element} element */
function clips(element) {
  const { overflowX, overflowY, display } = getComputedStyle(element);
  // The root's overflow applies to the viewport, and so does the body's if the root has none.
  const forViewport =
    element === document.documentElement ||
    (element === document.body && getComputedStyle(document.documentElement).overflow === "visible");
  return !forViewport && (overflowX !== "visible" || overflowY !== "visible") && !/^(inline|contents)$/.test(display);
}

/**
 * The ancestors that clip an element, innermost first. A positioned element escapes those below its containing block.
 * @param {Element} element
 * @returns {{clippers: Element[], fixed: boolean}} `fixed` says that it does not scroll with the page.
 */
function clippersOf(element) {
  const clippers = [];
  let { position } = getComputedStyle(element);
  for (const outer of ancestry(element).slice(1)) {
    const style = getComputedStyle(outer);
    const containsAll =
      style.transform !== "none" || style.filter !== "none" || /paint|layout|strict|content/.test(style.contain);
    if (!containsAll && (position === "fixed" || (position === "absolute" && style.position === "static"))) continue;
    if (clips(outer)) clippers.push(outer);
    position = style.position;
  }
  return { clippers, fixed: position === "fixed" };
}

/**
 * The area in which an element shows its content.
 * @param {Element} element
 * @returns {Box}
 */
function windowOf(element) {
  if (element === document.scrollingElement)
    return { x: 0, y: 0, width: element.clientWidth, height: element.clientHeight };
  const outer = element.getBoundingClientRect();
  const scale = (element instanceof HTMLElement && outer.width / element.offsetWidth) || 1;
  const { clientLeft, clientTop, clientWidth, clientHeight } = element;
  return {
    x: outer.x + clientLeft * scale,
    y: outer.y + clientTop * scale,
    width: clientWidth * scale,
    height: clientHeight * scale,
  };
}

/**
 * How much of the top of a box lies under a sticky or fixed element that is no part of the subject.
 * @param {Box} box
 */
function headerOver({ x, y, width }) {
  const hit = document.elementFromPoint(x + width / 2, y + 1);
  const header = ancestry(hit).find((each) => /^(sticky|fixed)$/.test(getComputedStyle(each).position));
  return header && !header.contains(subject) && !subject.contains(header)
    ? header.getBoundingClientRect().bottom - y
    : 0;
}

/**
 * Scrolls an element, as far as a user could, and returns by how much.
 * @param {Element} scroller
 * @param {number} left
 * @param {number} top
 */
function scrollWithin(scroller, left, top) {
  const [x, y] = [scroller.scrollLeft, scroller.scrollTop];
  scroller.scrollBy({ left, top, behavior: "instant" });
  return { x: scroller.scrollLeft - x, y: scroller.scrollTop - y };
}

/** @param {Element} element */
function hiddenHeight(element) {
  return /auto|scroll/.test(getComputedStyle(element).overflowY) && clips(element)
    ? element.scrollHeight - element.clientHeight
    : 0;
}

/** What a screenshot needs to know. */
const layout = {
  density: () => devicePixelRatio,

  /**
   * Returns the box of the element from an offset down, with the size of the whole. An element that
   * scrolls is as tall as its content, and is scrolled to the offset; `scrolledFrom` is where it was.
   * @param {number} offset
   * @returns {Readiness & Partial<Box> & {from?: number, total?: number, totalWidth?: number, cutBy?: string, scrolledFrom?: number}}
   */
  extent(offset) {
    const label = describe(subject);
    if (boxesOf(subject).length === 0) return { wait: `${label} is still hidden` };
    const hidden = hiddenHeight(subject) > 1 ? hiddenHeight(subject) : 0;
    const scrolledFrom = hidden ? subject.scrollTop : undefined;
    // A list that grows upwards counts its scroll position from the bottom.
    if (hidden) scrollWithin(subject, 0, -subject.scrollHeight);
    const skipped = offset - (hidden ? scrollWithin(subject, 0, offset).y : 0);
    const boxes = boxesOf(subject);
    const [x, y] = [Math.min(...boxes.map((box) => box.left)), Math.min(...boxes.map((box) => box.top))];
    const [right, bottom] = [Math.max(...boxes.map((box) => box.right)), Math.max(...boxes.map((box) => box.bottom))];
    const hiddenWidth =
      /auto|scroll/.test(getComputedStyle(subject).overflowX) && clips(subject)
        ? subject.scrollWidth - subject.clientWidth
        : 0;
    return {
      label,
      x,
      y: y + skipped,
      width: right - x,
      height: bottom - y - skipped,
      from: offset,
      total: bottom - y + hidden,
      totalWidth: right - x + hiddenWidth,
      cutBy: hidden || hiddenWidth > 1 ? "its own scrolling" : "",
      scrolledFrom,
    };
  },

  /** @param {number} top */
  scrollBack: (top) => subject.scrollTo({ top, behavior: "instant" }),

  /**
   * Scrolls all that is around the element until a box on it shows from its top, and returns the part that shows.
   * The page's own viewport cuts only what is fixed, since a screenshot can reach beyond it.
   * @param {Box} box
   * @returns {Promise<Box & {from: number, cutBy: string}>} `from` is what can't be shown of the top.
   */
  async reveal({ x, y, width, height }) {
    const { clippers, fixed } = clippersOf(subject);
    const viewport = document.scrollingElement ?? document.documentElement;
    let [skipped, cutBy, scrolled] = [0, "", false];
    for (const scroller of [...clippers, viewport]) {
      const view = windowOf(scroller);
      const move = (/** @type {number} */ left, /** @type {number} */ top) => {
        const by = scroller === viewport && fixed ? { x: 0, y: 0 } : scrollWithin(scroller, left, top);
        [x, y, scrolled] = [x - by.x, y - by.y, scrolled || by.x !== 0 || by.y !== 0];
      };
      // As little as shows all of it, or else its start.
      const nearest = (/** @type {number} */ start, /** @type {number} */ excess) =>
        start < 0 ? start : Math.min(start, Math.max(0, start + excess));
      move(nearest(x - view.x, width - view.width), nearest(y - view.y, height - view.height));
      const covered = headerOver({ x, y, width: Math.min(width, view.width), height });
      if (covered < view.height / 2) move(0, -covered);
      if (scroller === viewport && window === window.top && !fixed) break;
      const [left, top] = [Math.max(x, view.x), Math.max(y, view.y)];
      const [right, bottom] = [Math.min(x + width, view.x + view.width), Math.min(y + height, view.y + view.height)];
      if (right - left < width - 1 || bottom - top < height - 1) {
        cutBy ||= scroller !== viewport ? selectorOf(scroller) : window === window.top ? "the viewport" : "its frame";
        skipped += top - y;
        [x, y, width, height] = [left, top, right - left, bottom - top];
      }
    }
    // A list may draw its rows only once it has been scrolled to them.
    if (scrolled || hiddenHeight(subject) > 1) await nextFrame().then(nextFrame);
    return { x, y, width, height, from: skipped, cutBy };
  },

  /** Resolves once this frame shows its content. The third frame begins only when the first has been painted. */
  drawn: () => nextFrame().then(nextFrame).then(nextFrame),

  /** The elements that hide the most content behind their own scroll bars, with a note of their heights. */
  scrollers() {
    const hiding = deepQuery(document, "*").filter(
      (each) => each.scrollHeight > each.clientHeight + 16 && hiddenHeight(each) > 0,
    );
    const visible = hiding.filter((each) => boxesOf(each).length > 0);
    const largest = visible
      .sort((a, b) => hiddenHeight(b) * b.clientWidth - hiddenHeight(a) * a.clientWidth)
      .slice(0, 3);
    const root = document.scrollingElement;
    if (root && window !== window.top && innerHeight > 16 && root.scrollHeight > root.clientHeight + 16)
      largest.unshift(root);
    const notes = largest.map(
      (each) => `${selectorOf(each)} shows ${each.clientHeight} of its ${each.scrollHeight} px`,
    );
    return listOf(largest, { texts: notes });
  },

  /** Says how the page is wider than its viewport, and which element makes it so, or "" if it is not. */
  overflow() {
    const { clientWidth, scrollWidth } = document.scrollingElement ?? document.documentElement;
    const scale = visualViewport?.scale ?? 1;
    const zoom = scale < 0.99 ? `, so it is zoomed out to ${Math.round(scale * 100)}%` : "";
    if (scrollWidth <= clientWidth + 1) {
      const reason = document.querySelector("meta[name=viewport]")
        ? "by its viewport meta tag"
        : "for want of a viewport meta tag";
      return zoom && `The page is laid out ${clientWidth} px wide ${reason}${zoom}.`;
    }
    const rtl = getComputedStyle(document.body ?? document.documentElement).direction === "rtl";
    /** How far an element, or text that spills out of it, reaches from the side where the page starts. */
    const reach = (/** @type {Element} */ each) => {
      const { left, right, width } = each.getBoundingClientRect();
      const spill =
        each.childElementCount === 0 && each.scrollWidth > width && !clips(each) ? each.scrollWidth - width : 0;
      return Math.round((rtl ? clientWidth - left - scrollX : right + scrollX) + spill);
    };
    let [culprit, furthest] = /** @type {[Element | null, number]} */ ([null, clientWidth + 1]);
    for (const each of deepQuery(document, "*")) {
      if (reach(each) <= furthest) continue;
      const { clippers, fixed } = clippersOf(each);
      if (clippers.length === 0 && !fixed) [culprit, furthest] = [each, reach(each)];
    }
    const cause = culprit
      ? ` ${describe(culprit)} is ${Math.round(culprit.getBoundingClientRect().width)} px wide, and reaches to ${furthest} px.`
      : "";
    return `The page overflows: it is ${scrollWidth} px wide in a viewport of ${clientWidth}${zoom}.${cause}`;
  },
};
