/* exported bridge */

/**
 * The part of the browser tools that runs in a page, in a world that the page's
 * scripts can't reach. Each call sends this function and names one operation.
 *
 * @typedef {{x: number, y: number}} Point
 * @typedef {{x: number, y: number, width: number, height: number}} Box
 * @typedef {{label?: string, wait?: string, refuse?: string}} Readiness
 *   `wait` is why the element can't be used yet, `refuse` why it never can.
 * @this {unknown} The node to work on. Operations on a whole frame ignore it.
 * @param {string} operation
 * @param {...any} args
 */
function bridge(operation, ...args) {
  const node = this instanceof Node ? this : document.documentElement;
  /** A text node stands for its parent. */
  const subject = /** @type {HTMLElement} */ (node instanceof Element ? node : node && parentOf(node));
  const controls = "a[href], button, input, select, textarea, summary, [role], [tabindex], [contenteditable], [onclick]";
  const fields = "input:not([type=hidden]), textarea, [contenteditable]:not([contenteditable=false])";
  const textless = /^(checkbox|radio|file|button|submit|reset|image)$/;

  // A form's fields hide its members of the same name, so these come from the prototypes.
  const is = (/** @type {Element} */ element, /** @type {string} */ selector) => Element.prototype.matches.call(element, selector);
  const shadowOf = (/** @type {Element} */ element) => Reflect.get(Element.prototype, "shadowRoot", element);

  /**
   * The parent as drawn: through slots and out of shadow roots.
   * @param {Node} child
   * @returns {Element | null}
   */
  function parentOf(child) {
    const slot = child instanceof HTMLFormElement ? Reflect.get(Element.prototype, "assignedSlot", child) : /** @type {Element} */ (child).assignedSlot;
    const parent = slot ?? Reflect.get(Node.prototype, "parentNode", child);
    return parent instanceof ShadowRoot ? parent.host : parent instanceof Element ? parent : null;
  }

  /**
   * @param {Element | null} inner
   * @returns {Element[]} The element and all that it is drawn inside.
   */
  function ancestry(inner) {
    const all = [];
    for (; inner; inner = parentOf(inner)) all.push(inner);
    return all;
  }

  /**
   * @param {ParentNode} root
   * @returns {ParentNode[]} The root and every open shadow root under it.
   */
  function rootsOf(root) {
    const roots = root instanceof Element && root.shadowRoot ? [root, root.shadowRoot] : [root];
    for (const each of roots) {
      for (const element of each.querySelectorAll("*")) {
        const shadow = shadowOf(element);
        if (shadow) roots.push(shadow);
      }
    }
    return roots;
  }

  /**
   * @param {ParentNode} root
   * @param {string} selector
   */
  function deepQuery(root, selector) {
    return rootsOf(root).flatMap((each) => [...each.querySelectorAll(selector)]);
  }

  /**
   * A custom element or a label stands for the one control that it wraps.
   * @param {string} selector
   */
  function controlOf(selector) {
    const own = subject instanceof HTMLLabelElement ? (subject.control ?? subject) : subject;
    const inner = own.matches(selector) || own.isContentEditable ? [] : deepQuery(own, selector);
    return /** @type {HTMLElement} */ (inner.length === 1 ? inner[0] : own);
  }

  /** @param {Element} element */
  function labelOf(element) {
    const field = /** @type {HTMLInputElement} */ (element);
    const parts = element.matches(fields + ", select")
      ? [...(field.labels?.[0]?.childNodes ?? [])].filter((child) => !child.contains(element))
      : [element, ...(element.querySelector("slot")?.assignedNodes() ?? [])];
    const content = parts.map((part) => part.textContent).join("") || field.placeholder;
    return (element.getAttribute("aria-label") || content || "").slice(0, 300).replace(/\s+/g, " ").trim().slice(0, 50);
  }

  /** @param {Element} element */
  function describe(element) {
    const [id, name] = [element.getAttribute("id"), element.getAttribute("name")];
    const mark = id ? "#" + id : name ? `[name=${name}]` : [...element.classList].slice(0, 2).map((each) => "." + each).join("");
    const words = labelOf(element);
    return (element.localName + mark).slice(0, 80) + (words && " " + JSON.stringify(words));
  }

  /**
   * @param {Element} element
   * @returns {DOMRect[]} The boxes that it is seen in, if any.
   */
  function boxesOf(element) {
    const { visibility, display } = getComputedStyle(element);
    if (visibility !== "visible" || (display !== "contents" && !element.checkVisibility())) return [];
    const solid = (/** @type {Range | Element} */ shape) => [...shape.getClientRects()].filter((box) => box.width > 0 && box.height > 0);
    if (element === subject && node instanceof Text) return solid(contentsOf(node));
    const own = solid(element);
    if (own.length > 0 || getComputedStyle(element).overflow !== "visible") return own;
    return solid(contentsOf(element.shadowRoot ?? element));
  }

  /** @param {Node} container */
  function contentsOf(container) {
    const range = new Range();
    range.selectNodeContents(container);
    return range;
  }

  /**
   * @param {Element} element
   * @param {Point} point
   * @returns {Element | null} What a click there would reach in its place.
   */
  function coverAt(element, { x, y }) {
    const root = /** @type {Document | ShadowRoot} */ (element.getRootNode());
    let hit = root.elementFromPoint(x, y);
    // Slotted content counts as its host's, though it is drawn inside the element.
    if (root instanceof ShadowRoot && root.host.contains(hit) && element.querySelector("slot") && root.elementsFromPoint(x, y).includes(element)) return null;
    for (let inner; (inner = hit?.shadowRoot?.elementFromPoint(x, y)) && inner !== hit && inner.getRootNode() === hit?.shadowRoot; ) hit = inner;
    // A styled slider or switch clips its real input away, inside the box that is drawn for it.
    const clipped = element instanceof HTMLInputElement && hit === parentOf(element) && getComputedStyle(element).position === "absolute";
    if (clipped && hit !== document.body) return null;
    const reached = ancestry(hit).some(
      (each) => each === element || (each instanceof HTMLLabelElement && each.control === element),
    );
    return reached ? null : (hit ?? document.documentElement);
  }

  /**
   * @param {Element} element
   * @returns {Point | Element | undefined} A free point on it, else what covers it, else nothing if it is out of view.
   */
  function aim(element) {
    let cover;
    for (const box of boxesOf(element)) {
      const [left, top] = [Math.max(box.left, 0), Math.max(box.top, 0)];
      const [width, height] = [Math.min(box.right, innerWidth) - left, Math.min(box.bottom, innerHeight) - top];
      if (width < 1 || height < 1) continue;
      for (const [across, down] of [[0.5, 0.5], [0.15, 0.15], [0.85, 0.85], [0.85, 0.15], [0.15, 0.85]]) {
        const point = { x: left + width * across, y: top + height * down };
        const other = coverAt(element, point);
        if (!other) return point;
        cover ??= other;
      }
    }
    return cover;
  }

  /** A styled checkbox is often invisible, and its label takes the click. */
  function drawnSubject() {
    const labels = [.../** @type {HTMLInputElement} */ (subject).labels ?? []];
    return [subject, ...labels].find((each) => boxesOf(each).some((box) => box.width > 1 && box.height > 1));
  }

  /**
   * @param {Element} cover What a click on the subject would reach.
   * @returns {Readiness}
   */
  function blockedBy(cover) {
    const label = describe(subject);
    if (ancestry(subject).some((each) => is(each, "[inert]"))) return { wait: `${label} is still inert` };
    if (getComputedStyle(subject).pointerEvents === "none") return { wait: `${label} still has pointer-events: none` };
    return { wait: `${label} is still covered by ${describe(cover)}` };
  }

  /**
   * Resolves after the next frame. A frame that is out of view draws none, and
   * a sandboxed one runs no callbacks, but a signal's timeout works in both.
   * @returns {Promise<unknown>}
   */
  function nextFrame() {
    return new Promise((resolve) => {
      requestAnimationFrame(resolve);
      AbortSignal.timeout(200).addEventListener("abort", resolve);
    });
  }

  function focusedElement() {
    let active = document.activeElement ?? document.documentElement;
    while (active.shadowRoot?.activeElement) active = active.shadowRoot.activeElement;
    return active;
  }

  /** @param {Element} element */
  function disabled(element) {
    return ancestry(element).some((each) => is(each, ":disabled:not(fieldset), [aria-disabled=true]"));
  }

  /**
   * The point, with its place in the visual viewport, which input events count from.
   * @param {Point} point
   */
  function onScreen({ x, y }) {
    return { x, y, inputX: x - (visualViewport?.offsetLeft ?? 0), inputY: y - (visualViewport?.offsetTop ?? 0) };
  }

  /** @param {Element} control */
  function dispatchChange(control) {
    control.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
    control.dispatchEvent(new Event("change", { bubbles: true }));
  }

  /**
   * @param {Element[]} elements
   * @param {object} notes
   */
  function listOf(elements, notes) {
    return Object.assign(elements, { notes: JSON.stringify(notes) });
  }

  /**
   * How alike two words are, from 0 to 1, by the letters and pairs of letters they share.
   * @param {string} a
   * @param {string} b
   */
  function similarity(a, b) {
    const parts = (/** @type {string} */ word) => new Set([...word].flatMap((letter, i) => [letter, word.slice(i, i + 2)]));
    const [mine, theirs] = [parts(a), parts(b)];
    return (2 * [...mine].filter((part) => theirs.has(part)).length) / (mine.size + theirs.size);
  }

  /** @type {Record<string, (...args: any[]) => unknown>} */
  const operations = {
    attached: () => node.isConnected,
    visible: () => boxesOf(subject).length > 0,
    describe: () => describe(subject) + (boxesOf(subject).length > 0 ? "" : " (hidden)"),

    /**
     * Returns null for no match and false for a bad selector.
     * @param {string[]} steps
     */
    query(steps) {
      try {
        for (const step of steps) new DocumentFragment().querySelector(step);
      } catch {
        return false;
      }
      /** @type {[Element, number][]} */
      const found = [];
      /** @type {ParentNode[]} */
      let roots = [document];
      for (const [i, step] of steps.entries()) {
        const matched = new Set(roots.flatMap((root) => deepQuery(root, step)));
        const stepsLeft = steps.length - 1 - i;
        roots = [];
        for (const element of matched) {
          if (stepsLeft === 0 || element.matches("iframe, frame")) found.push([element, stepsLeft]);
          else roots.push(element);
        }
      }
      const kept = found.slice(0, 20);
      const notes = { stepsLeft: kept.map((each) => each[1]), omitted: found.slice(20).filter((each) => each[1] === 0).length };
      return found.length > 0 ? listOf(kept.map((each) => each[0]), notes) : null;
    },

    /** @param {string} query */
    similar(query) {
      const split = (/** @type {string} */ words) => words.toLowerCase().match(/[\p{L}\p{N}]{2,}/gu) ?? [];
      const wanted = split(query).slice(-8);
      /** @type {Map<string, number[]>} */
      const known = new Map();
      const candidates = deepQuery(document, controls + ", [id], [class], [data-testid], h1, h2, h3");
      const until = performance.now() + 500; // On a huge page, a quick error is worth more than the best suggestion.
      const ranked = candidates.flatMap((element, index) => {
        if (index > 200 && performance.now() > until) return [];
        const names = ["id", "class", "name", "type", "role", "data-testid"].map((name) => element.getAttribute(name) ?? "");
        const words = split([...names, element.childElementCount < 3 ? labelOf(element) : ""].join(" "));
        for (const word of words) if (!known.has(word)) known.set(word, wanted.map((each) => similarity(each, word)));
        const best = wanted.map((each, i) => Math.max(each === element.localName ? 0.6 : 0, ...words.map((word) => known.get(word)?.[i] ?? 0)));
        return { element, score: best.filter((each) => each >= 0.6).reduce((sum, each) => sum + each, 0) };
      });
      const top = ranked.filter((each) => each.score > 0 || each.element.matches(controls)).sort((a, b) => b.score - a.score).slice(0, 5);
      return listOf(top.map((each) => each.element), { scores: top.map((each) => each.score) });
    },

    change: () =>
      new Promise((resolve) => {
        const observer = new MutationObserver(done);
        function done() {
          observer.disconnect();
          resolve(nextFrame().then(() => true));
        }
        for (const root of rootsOf(document)) observer.observe(root, { subtree: true, childList: true, attributes: true, characterData: true });
        AbortSignal.timeout(100).addEventListener("abort", done);
      }),

    /**
     * Resolves once the tasks queued so far have run, and if asked after a frame too.
     * @param {boolean} drawn
     */
    async flush(drawn) {
      if (drawn) await nextFrame();
      await new Promise((resolve) => AbortSignal.timeout(0).addEventListener("abort", resolve));
      return true;
    },

    /** @param {string} wanted */
    shows(wanted) {
      const plain = (/** @type {string} */ words) => words.replace(/\s+/g, " ").trim().toLowerCase();
      const tops = rootsOf(document).flatMap((root) => [...root.childNodes]);
      const shown = tops.map((top) => {
        if (top instanceof HTMLElement) return boxesOf(top).length > 0 || top === document.documentElement ? top.innerText : "";
        return top instanceof Text && contentsOf(top).getClientRects().length > 0 ? top.data : "";
      });
      return plain(shown.join(" ")).includes(plain(wanted));
    },

    /**
     * Scrolls the element into view and finds a point where input reaches it.
     * @param {boolean} enabled Whether it must be enabled.
     * @param {boolean} centre Whether to scroll even if it is in view within its own frame.
     * @returns {Promise<Readiness & Partial<Point>>}
     */
    async point(enabled, centre) {
      const label = describe(subject);
      if (subject instanceof HTMLOptionElement && boxesOf(subject).length === 0) return { refuse: `${label} is in a closed list; use browser_select` };
      const replaced = { wait: `${label} is still being replaced by the page` };
      if (!node.isConnected) return replaced;
      const drawn = drawnSubject();
      if (!drawn) return { wait: `${label} is still hidden` };
      if (enabled && disabled(subject)) return { wait: `${label} is still disabled` };
      const free = (spot = aim(drawn)) => spot && !(spot instanceof Element);
      for (const block of /** @type {const} */ (["center", "end", "start"])) {
        if (!centre && free()) break;
        drawn.scrollIntoView({ block, inline: "center", behavior: "instant" });
        centre = false;
      }
      const place = () => JSON.stringify(drawn.getBoundingClientRect());
      await nextFrame();
      const before = place();
      await nextFrame();
      if (!node.isConnected) return replaced;
      if (place() !== before) return { wait: `${label} is still moving` };
      const spot = aim(drawn);
      if (spot instanceof Element) return blockedBy(spot);
      return spot ? { label, ...onScreen(spot) } : { wait: `${label} is still out of view` };
    },

    /**
     * @param {Point} point
     * @returns {Readiness}
     */
    uncovered(point) {
      const cover = coverAt(drawnSubject() ?? subject, point);
      return cover ? blockedBy(cover) : {};
    },

    /**
     * Turns a box in this iframe's document into one in its parent's, and says if its corner is covered.
     * @param {Box} box
     */
    outward({ x, y, width, height }) {
      const [outer, style] = [subject.getBoundingClientRect(), getComputedStyle(subject)];
      const scale = outer.width / subject.offsetWidth || 1;
      const point = {
        x: outer.left + (subject.clientLeft + parseFloat(style.paddingLeft) + x) * scale,
        y: outer.top + (subject.clientTop + parseFloat(style.paddingTop) + y) * scale,
      };
      const cover = coverAt(subject, point);
      return { ...onScreen(point), width: width * scale, height: height * scale, wait: cover ? `its frame is still covered by ${describe(cover)}` : "" };
    },

    /** @returns {Readiness & Partial<Box>} */
    box() {
      if (boxesOf(subject).length === 0) return { wait: `${describe(subject)} is still hidden` };
      subject.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
      // The nearest edge is often under a sticky header.
      const { left, top, width } = subject.getBoundingClientRect();
      if (coverAt(subject, { x: left + width / 2, y: top + 1 })) subject.scrollIntoView({ block: "center", inline: "nearest", behavior: "instant" });
      const boxes = boxesOf(subject);
      const [x, y] = [Math.min(...boxes.map((box) => box.left)), Math.min(...boxes.map((box) => box.top))];
      const [right, bottom] = [Math.max(...boxes.map((box) => box.right)), Math.max(...boxes.map((box) => box.bottom))];
      return { label: describe(subject), x, y, width: right - x, height: bottom - y };
    },

    density: () => devicePixelRatio,
    field: () => controlOf(fields),

    active: focusedElement,

    /** Why the focused field is invalid. A form that refuses to be sent focuses its first such field. */
    validationError() {
      const field = /** @type {HTMLInputElement} */ (focusedElement());
      return is(field, ":user-invalid") && !field.form?.noValidate ? `${describe(field)} is invalid: ${JSON.stringify(field.validationMessage.slice(0, 200))}` : "";
    },

    /** @returns {Readiness & {kind?: "line" | "lines"}} */
    focused() {
      if (subject instanceof HTMLTextAreaElement || subject.isContentEditable) return { label: describe(subject), kind: "lines" };
      if (subject.matches("body, html")) return { label: "the page" };
      // A custom element may keep its field in a closed shadow root.
      const takesText = subject instanceof HTMLInputElement ? !textless.test(subject.type) : subject.localName.includes("-");
      return { label: describe(subject), kind: takesText ? "line" : undefined };
    },

    /**
     * Focuses the element for typing. With text to come, it selects what that replaces.
     * @param {string | null} text
     * @param {boolean} append
     * @returns {Readiness & {kind?: "line" | "lines" | "picker", filled?: boolean}}
     */
    focus(text, append) {
      const field = subject instanceof HTMLInputElement || subject instanceof HTMLTextAreaElement ? subject : null;
      const [label, type] = [describe(subject), field?.type ?? ""];
      if (text !== null && (field ? textless.test(type) : !subject.isContentEditable)) {
        return { refuse: `${label} takes no text; browser_click, browser_select or browser_upload may suit it` };
      }
      if (text !== null && field?.readOnly) return { wait: `${label} is still read-only` };
      const focusable = ancestry(subject).find((each) => {
        if (each instanceof HTMLElement) each.focus({ preventScroll: true });
        return /** @type {Document | ShadowRoot} */ (each.getRootNode()).activeElement === each;
      });
      if (text === null) return { label };
      if (!focusable) return { wait: `${label} still does not take the focus` };
      if (field && /^(date|time|datetime-local|month|week|color|range)$/.test(type)) {
        const trial = Object.assign(/** @type {HTMLInputElement} */ (field.cloneNode()), { value: text });
        return trial.value.toLowerCase() === text.toLowerCase() ? { kind: "picker" } : { refuse: `${label} is a ${type} field, and does not take that value` };
      }
      if (field) field.select();
      else getSelection()?.selectAllChildren(subject);
      if (append) getSelection()?.modify("move", "forward", "documentboundary");
      return { kind: field instanceof HTMLInputElement ? "line" : "lines", filled: Boolean(field ? field.value : subject.textContent) };
    },

    /**
     * The keys that fill a date or a slider depend on the locale and the step, so its value is set.
     * @param {string} value
     */
    pick(value) {
      /** @type {HTMLInputElement} */ (subject).value = value;
      dispatchChange(subject);
    },

    /**
     * What a field holds after typing, if a mask or a limit made it something else.
     * @param {string} typed
     */
    altered(typed) {
      const plain = subject instanceof HTMLTextAreaElement || (subject instanceof HTMLInputElement && subject.type !== "password");
      return plain && !subject.value.endsWith(typed) ? subject.value.slice(0, 200) : null;
    },

    list: () => controlOf("select"),

    /**
     * Chooses options by value or by label, or only checks that it could.
     * @param {string[]} wanted
     * @param {boolean} apply
     * @returns {Readiness & {missing?: string, options?: string[]}}
     */
    choose(wanted, apply) {
      const label = describe(subject);
      if (!(subject instanceof HTMLSelectElement)) return { refuse: `${label} is no <select>; open a custom list with browser_click, then click its option` };
      if (wanted.length > 1 && !subject.multiple) return { refuse: `${label} takes one option` };
      const options = [...subject.options].filter((option) => !option.matches(":disabled"));
      const chosen = wanted.map((name) => options.find((option) => option.value === name) ?? options.find((option) => option.label === name));
      if (chosen.includes(undefined)) return { label, missing: wanted[chosen.indexOf(undefined)], options: options.map((option) => option.label) };
      if (apply) {
        subject.focus();
        for (const option of subject.options) option.selected = chosen.includes(option);
        dispatchChange(subject);
      }
      return { label, options: chosen.map((option) => option?.label ?? "") };
    },

    fileInput: () => controlOf("input[type=file]"),

    /**
     * @param {number} count
     * @returns {Readiness & {direct?: boolean}}
     */
    takesFiles(count) {
      const label = describe(subject);
      if (!(subject instanceof HTMLInputElement) || subject.type !== "file") return { label };
      if (count > 1 && !subject.multiple) return { refuse: `${label} takes one file` };
      return subject.disabled ? { wait: `${label} is still disabled` } : { label, direct: true };
    },
  };
  return operations[operation](...args);
}
