/**
 * How alike two words are, from 0 to 1, by the letters and pairs of letters they share.
 * @param {string} a
 * @param {string} b
 */
function similarity(a, b) {
  const parts = (/** @type {string} */ word) =>
    new Set([...word].flatMap((letter, i) => [letter, word.slice(i, i + 2)]));
  const [mine, theirs] = [parts(a), parts(b)];
  return (2 * [...mine].filter((part) => theirs.has(part)).length) / (mine.size + theirs.size);
}

const widgetRoles =
  "button link checkbox radio switch tab menuitem menuitemcheckbox menuitemradio option treeitem textbox searchbox combobox listbox slider spinbutton";
const widgets =
  `a[href], button, select, summary, ${fields}, ` +
  widgetRoles
    .split(" ")
    .map((role) => `[role=${role}]`)
    .join(", ");

/** @param {string} words */
function comparable(words) {
  return collapseSpaces(words).normalize().toLowerCase();
}

/**
 * The innermost elements that hold a text, whatever its spacing.
 * @param {ParentNode} root
 * @param {string} wanted In comparable form.
 */
function holdersOf(root, wanted) {
  const dense = (/** @type {string} */ words) => comparable(words).replaceAll(" ", "");
  const needle = dense(wanted);
  const holdersIn = (/** @type {ParentNode} */ parent) =>
    [...Reflect.get(Node.prototype, "childNodes", parent)].flatMap((child) =>
      child instanceof Element &&
      !is(child, "head, script, style, noscript, textarea") &&
      dense(child.textContent).includes(needle)
        ? [child]
        : [],
    );
  const found = [];
  const queue = rootsOf(root);
  for (const parent of queue) {
    const inner = holdersIn(parent);
    const own = [...parent.childNodes].some((child) => child instanceof Text && dense(child.data).includes(needle));
    if (parent instanceof Element && (own || (inner.length === 0 && parent !== root))) found.push(parent);
    else if (parent instanceof ShadowRoot && own) found.push(parent.host);
    for (const child of inner) queue.push(child);
  }
  return found;
}

/**
 * Finds elements by a label, and ranks them: 0 for a control of that name, 1 for an element with
 * that text, 2 for a group or image of that name, and 3 more for what a user can't see or reach.
 * @param {ParentNode} root
 * @param {string} label
 * @returns {[Element, number][]}
 */
function byText(root, label) {
  const wanted = comparable(label);
  // A label's asterisk or colon is no part of its name.
  const says = (/** @type {string | null} */ words) =>
    [comparable(words ?? ""), comparable(words ?? "").replace(/[\s*:]+$/, "")].includes(wanted);
  const named = (/** @type {Element} */ each) => says(nameOf(each)) || says(each.getAttribute("placeholder"));
  const written = (/** @type {Element} */ each) =>
    says(each instanceof HTMLElement ? each.innerText : each.textContent) ||
    [...each.childNodes].some((child) => child instanceof Text && says(child.data));
  const modal = document.querySelector("dialog:modal");
  const usable = (/** @type {Element} */ each) => {
    const around = ancestry(each);
    const drawn = [each, ...(each instanceof HTMLInputElement ? (each.labels ?? []) : [])].some(
      (part) => boxesOf(part).length > 0,
    );
    return (
      drawn && !around.some((outer) => is(outer, "[inert]")) && (!modal || around.some((outer) => is(outer, ":modal")))
    );
  };
  const controlsNamed = deepQuery(root, widgets).filter(named);
  // A link around a button is one control, and so is a tab around a link.
  const outer = new Set(controlsNamed.flatMap((each) => ancestry(parentOf(each))));
  const kinds = [
    controlsNamed.filter((each) => !outer.has(each)),
    holdersOf(root, wanted).filter(written),
    deepQuery(root, "[aria-label], [aria-labelledby], [alt], [title], fieldset").filter((each) =>
      says(givenName(each) || each.getAttribute("title")),
    ),
  ];
  return kinds.flatMap((kind, rank) =>
    kind.map((each) => /** @type {[Element, number]} */ ([each, usable(each) ? rank : rank + 3])),
  );
}

/**
 * Describes an element, and the component that hides it in a shadow root.
 * @param {Element} element
 */
function describeWithHost(element) {
  const root = element.getRootNode();
  return describe(element) + (root instanceof ShadowRoot ? ` inside ${root.host.localName}` : "");
}

/** Finding elements. */
const search = {
  /**
   * Returns the best-ranked matches, null for none, or false for a bad selector.
   * @param {{selector?: string, text?: string}[]} steps
   */
  query(steps) {
    try {
      for (const { selector, text } of steps) if (!text) new DocumentFragment().querySelector(selector ?? "");
    } catch {
      return false;
    }
    /** @type {{element: Element, stepsLeft: number, rank: number}[]} */
    const found = [];
    /** @type {ParentNode[]} */
    let roots = [document];
    for (const [i, { selector, text }] of steps.entries()) {
      /** @type {[Element, number][]} */
      const ranked = roots.flatMap((root) =>
        text
          ? byText(root, text)
          : deepQuery(root, selector ?? "").map((each) => /** @type {[Element, number]} */ ([each, 0])),
      );
      const stepsLeft = steps.length - 1 - i;
      const best = ranked.reduce((least, [, rank]) => Math.min(least, rank), Infinity);
      roots = [];
      for (const element of new Set(
        ranked.filter(([, rank]) => stepsLeft > 0 || rank === best).map(([each]) => each),
      )) {
        if (stepsLeft === 0 || is(element, "iframe, frame")) found.push({ element, stepsLeft, rank: best });
        else roots.push(element);
      }
    }
    if (found.length > 20) {
      // The list is cut, and a wait must still find a visible match among hidden ones.
      const hidden = new Set(found.filter((each) => boxesOf(each.element).length === 0));
      found.sort((a, b) => Number(hidden.has(a)) - Number(hidden.has(b)));
    }
    const kept = found.slice(0, 20);
    const notes = {
      stepsLeft: kept.map((each) => each.stepsLeft),
      omitted: found.slice(20).filter((each) => each.stepsLeft === 0).length,
      rank: found.find((each) => each.stepsLeft === 0)?.rank ?? 0,
    };
    return found.length > 0
      ? listOf(
          kept.map((each) => each.element),
          notes,
        )
      : null;
  },

  /** @param {string} query */
  similar(query) {
    const split = (/** @type {string} */ words) => words.toLowerCase().match(/[\p{L}\p{N}]{2,}/gu) ?? [];
    const wanted = split(query).slice(-8);
    const roughName = (/** @type {Element} */ each) =>
      (is(each, controls) ? nameOf(each) : each.textContent).slice(0, 100);
    /** @type {Map<string, number[]>} */
    const known = new Map();
    const candidates = deepQuery(document, controls + ", [id], [class], [data-testid], h1, h2, h3, legend");
    const until = performance.now() + 500; // On a huge page, a quick error is worth more than the best suggestion.
    const ranked = candidates.flatMap((element, index) => {
      if (index > 200 && performance.now() > until) return [];
      const names = ["id", "class", "name", "type", "role", "data-testid"].map(
        (name) => element.getAttribute(name) ?? "",
      );
      const words = split([...names, element.childElementCount < 3 ? roughName(element) : ""].join(" "));
      for (const word of words)
        if (!known.has(word))
          known.set(
            word,
            wanted.map((each) => similarity(each, word)),
          );
      const best = wanted.map((each, i) =>
        Math.max(each === element.localName ? 0.6 : 0, ...words.map((word) => known.get(word)?.[i] ?? 0)),
      );
      return { element, score: best.filter((each) => each >= 0.6).reduce((sum, each) => sum + each, 0) };
    });
    const top = ranked
      .filter((each) => each.score > 0 || each.element.matches(controls))
      .sort((a, b) => b.score - a.score)
      .slice(0, 5);
    return listOf(
      top.map((each) => each.element),
      { scores: top.map((each) => each.score) },
    );
  },

  /** Describes the element if it is visible. */
  visible: () => (boxesOf(subject).length > 0 ? describeWithHost(subject) : ""),

  /**
   * Describes the innermost element that shows a text, if any does.
   * @param {string} text
   */
  showing(text) {
    const wanted = comparable(text);
    const shown = (/** @type {Node} */ part) => {
      if (part instanceof HTMLElement)
        return part === document.documentElement || boxesOf(part).length > 0 ? part.innerText : "";
      return part instanceof Text && contentsOf(part).getClientRects().length > 0 ? part.data : "";
    };
    const shows = (/** @type {Node[]} */ parts) => comparable(parts.map(shown).join(" ")).includes(wanted);
    const roots = rootsOf(document);
    const root = roots.find((each) => shows([...each.childNodes]));
    // A text can also run across several roots.
    if (!root)
      return roots.length > 1 && shows(roots.flatMap((each) => [...each.childNodes])) ? "several components" : "";
    let holder = root;
    for (let inner; (inner = [...holder.childNodes].find((child) => child instanceof Element && shows([child])));) {
      holder = /** @type {Element} */ (inner);
    }
    return describeWithHost(holder instanceof ShadowRoot ? holder.host : /** @type {Element} */ (holder));
  },
};
