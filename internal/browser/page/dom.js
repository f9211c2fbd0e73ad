// The scripts in this folder run in a page, in a world that the page's own scripts can't reach.
// Each call sends one function, made of this file and the file that has the operation.

/**
 * @typedef {{x: number, y: number}} Point
 * @typedef {{x: number, y: number, width: number, height: number}} Box
 * @typedef {{label?: string, wait?: string, refuse?: string}} Readiness
 *   `wait` is why the element can't be used yet, `refuse` why it never can.
 */

/** The node to work on. Operations on a whole frame ignore it. */
let node = /** @type {Node} */ (this instanceof Node ? this : document.documentElement);
/** A text node stands for its parent. */
let subject = /** @type {HTMLElement} */ (node instanceof Element ? node : node && parentOf(node));
const controls = "a[href], button, input, select, textarea, summary, [role], [tabindex], [contenteditable], [onclick]";
const fields = "input:not([type=hidden]), textarea, [contenteditable]:not([contenteditable=false])";
const textless = /^(checkbox|radio|file|button|submit|reset|image)$/;

// A form's fields hide its members of the same name, so these come from the prototypes.
const is = (/** @type {Element} */ element, /** @type {string} */ selector) =>
  Element.prototype.matches.call(element, selector);
const shadowOf = (/** @type {Element} */ element) => Reflect.get(Element.prototype, "shadowRoot", element);

/**
 * The parent as drawn: through slots and out of shadow roots.
 * @param {Node} child
 * @returns {Element | null}
 */
function parentOf(child) {
  const slot =
    child instanceof HTMLFormElement
      ? Reflect.get(Element.prototype, "assignedSlot", child)
      : /** @type {Element} */ (child).assignedSlot;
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

/** @param {string} words */
function collapseSpaces(words) {
  return words.replace(/\s+/g, " ").trim();
}

/**
 * The text of a label or of a control's content, as a screen reader would say it.
 * @param {Node} part
 * @param {Element} named The element that is being named, which its own label leaves out.
 * @returns {string}
 */
function spokenText(part, named) {
  if (part instanceof Text) return part.data;
  if (!(part instanceof Element) || is(part, fields + ", select, script, style")) return "";
  const own = part === named ? "" : part.getAttribute("aria-label") || part.getAttribute("alt");
  const slotted = part instanceof HTMLSlotElement ? part.assignedNodes() : [];
  let words = own ?? "";
  for (const child of own ? [] : slotted.length > 0 ? slotted : (shadowOf(part) ?? part).childNodes) {
    if (words.length > 1000) break;
    const silent =
      child instanceof Element && (is(child, "[aria-hidden=true]") || getComputedStyle(child).display === "none");
    if (!silent) words += spokenText(child, named);
  }
  return getComputedStyle(part).display === "inline" && !is(part, "br, img, svg") ? words : ` ${words} `;
}

/**
 * The name that an element is given by something other than its content.
 * @param {Element} element
 */
function givenName(element) {
  const root = /** @type {Document | ShadowRoot} */ (element.getRootNode());
  const spoken = (/** @type {(Element | null)[]} */ parts) =>
    collapseSpaces(parts.map((part) => (part ? spokenText(part, element) : "")).join(" "));
  const ids = element.getAttribute("aria-labelledby")?.split(/\s+/) ?? [];
  const input = /** @type {HTMLInputElement} */ (element);
  return (
    (element.isConnected && spoken(ids.map((id) => root.getElementById(id)))) ||
    element.getAttribute("aria-label") ||
    (is(element, "input, select, textarea, button") && spoken([...(input.labels ?? [])])) ||
    (is(element, "fieldset") && spoken([element.querySelector(":scope > legend")])) ||
    (is(element, "input:is([type=submit], [type=button], [type=reset])") && input.value) ||
    element.getAttribute("alt") ||
    ""
  );
}

/**
 * The accessible name, by the usual cases of its rules. What a field holds is never part of it.
 * @param {Element} element
 */
function nameOf(element) {
  const name = givenName(element) || collapseSpaces(spokenText(element, element));
  return name || element.getAttribute("title") || element.getAttribute("placeholder") || "";
}

/** @param {Element} element */
function selectorOf(element) {
  const [id, name] = [element.getAttribute("id"), element.getAttribute("name")];
  const mark = id
    ? "#" + id
    : name
      ? `[name=${name}]`
      : [...element.classList]
          .slice(0, 2)
          .map((each) => "." + each)
          .join("");
  return (element.localName + mark).slice(0, 80);
}

/** @param {Element} element */
function describe(element) {
  const words = collapseSpaces(nameOf(element).slice(0, 300)).slice(0, 50);
  return selectorOf(element) + (words && " " + JSON.stringify(words));
}

/**
 * @param {Element} element
 * @returns {DOMRect[]} The boxes that it is seen in, if any.
 */
function boxesOf(element) {
  const { visibility, display } = getComputedStyle(element);
  if (visibility !== "visible" || (display !== "contents" && !element.checkVisibility())) return [];
  const solid = (/** @type {Range | Element} */ shape) =>
    [...shape.getClientRects()].filter((box) => box.width > 0 && box.height > 0);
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
  if (
    root instanceof ShadowRoot &&
    root.host.contains(hit) &&
    element.querySelector("slot") &&
    root.elementsFromPoint(x, y).includes(element)
  )
    return null;
  for (
    let inner;
    (inner = hit?.shadowRoot?.elementFromPoint(x, y)) && inner !== hit && inner.getRootNode() === hit?.shadowRoot;
  )
    hit = inner;
  // A styled slider or switch clips its real input away, inside the box that is drawn for it.
  const clipped =
    element instanceof HTMLInputElement &&
    hit === parentOf(element) &&
    getComputedStyle(element).position === "absolute";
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
    for (const [across, down] of [
      [0.5, 0.5],
      [0.15, 0.15],
      [0.85, 0.85],
      [0.85, 0.15],
      [0.15, 0.85],
    ]) {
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
  const labels = /** @type {HTMLInputElement} */ (subject).labels ?? [];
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

/**
 * Scrolls an element until input reaches it, if it can.
 * @param {Element} drawn
 * @param {boolean} centre Whether to scroll even if it is in view within its own frame.
 */
function scrollToReach(drawn, centre) {
  for (const block of /** @type {const} */ (["center", "end", "start"])) {
    const spot = aim(drawn);
    if (!centre && spot && !(spot instanceof Element)) break;
    drawn.scrollIntoView({ block, inline: "center", behavior: "instant" });
    centre = false;
  }
}

/**
 * The states that a click on a control can change, such as "checked" or "collapsed".
 * @param {Element} control
 */
function stateOf(control) {
  if (control instanceof HTMLInputElement && /^(checkbox|radio)$/.test(control.type)) {
    return control.indeterminate ? "mixed" : control.checked ? "checked" : "unchecked";
  }
  if (is(control, "details > summary")) return control.parentElement?.hasAttribute("open") ? "expanded" : "collapsed";
  const opposites = { checked: "unchecked", pressed: "not pressed", selected: "not selected", expanded: "collapsed" };
  const states = Object.entries(opposites).map(([state, opposite]) => {
    const value = control.getAttribute("aria-" + state);
    return value === "true" ? state : value === "false" ? opposite : value === "mixed" ? value : "";
  });
  return states.filter(Boolean).join(", ");
}

/**
 * A list of elements that carries notes about them, so that one reply holds both.
 * @param {Element[]} elements
 * @param {object} notes
 */
function listOf(elements, notes) {
  return Object.assign(elements, { notes: JSON.stringify(notes) });
}

/**
 * The page's requests for a download since the first call. The protocol reports none until the server has answered.
 * @returns {Event[]}
 */
function downloadRequests() {
  const key = Symbol.for("downloadRequests");
  if (!(key in globalThis)) {
    Reflect.set(globalThis, key, []);
    Reflect.get(globalThis, "navigation")?.addEventListener("navigate", (/** @type {Event} */ event) => {
      if (typeof Reflect.get(event, "downloadRequest") === "string") downloadRequests().push(event);
    });
  }
  return Reflect.get(globalThis, key);
}
