/**
 * A custom element or a label stands for the one control that it wraps.
 * @param {string} selector
 */
function controlOf(selector) {
  // A label may point at a group, which HTML does not count as its control.
  const root = /** @type {Document | ShadowRoot} */ (subject.getRootNode());
  const labelled = subject instanceof HTMLLabelElement && (subject.control ?? root.getElementById(subject.htmlFor));
  const own = labelled || subject;
  const inner = own.matches(selector) || own.isContentEditable ? [] : deepQuery(own, selector);
  return /** @type {HTMLElement} */ (inner.length === 1 ? inner[0] : own);
}

function focusedElement() {
  let active = document.activeElement ?? document.documentElement;
  while (active.shadowRoot?.activeElement) active = active.shadowRoot.activeElement;
  return active;
}

/** @param {Element} control */
function dispatchChange(control) {
  control.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  control.dispatchEvent(new Event("change", { bubbles: true }));
}

const toggles = "input[type=checkbox], [role=checkbox], [role=switch], [role=menuitemcheckbox], [aria-pressed]";
const radios = "input[type=radio], [role=radio]";
const dropdowns = ":is([role=combobox], [aria-haspopup=listbox]):not(input, textarea, select)";
const pickers = /^(date|time|datetime-local|month|week|color|range)$/;

/**
 * The text of a rich editor, with one line for each block. innerText would put an empty line between paragraphs.
 * @param {Node} editor
 */
function richText(editor) {
  const lines = [""];
  /** Whether the last line has begun, so that a block's edge ends it. */
  let open = false;
  const endLine = () => {
    lines.push("");
    open = false;
  };
  const visit = (/** @type {Node} */ part) => {
    if (part instanceof Text) {
      const drawn = part.data.trim() !== "" || contentsOf(part).getClientRects().length > 0;
      if (drawn) lines[lines.length - 1] += part.data;
      open ||= drawn && part.data !== "";
    } else if (part instanceof HTMLBRElement) {
      endLine();
    } else if (part instanceof Element && !is(part, "[data-slate-placeholder]")) {
      const { display } = getComputedStyle(part);
      const block = !/^(inline|contents|none)/.test(display);
      if (block && open) endLine();
      if (display !== "none") part.childNodes.forEach(visit);
      if (block && open) endLine();
    }
  };
  editor.childNodes.forEach(visit);
  return (open ? lines : lines.slice(0, -1))
    .join("\n")
    .replaceAll("\u00a0", " ")
    .replace(/[\u200b\ufeff]/g, "");
}

/**
 * Says why a date, colour or range field does not take a value, or "" if it does.
 * @param {HTMLInputElement} field
 * @param {string} value
 */
function pickerProblem(field, value) {
  const trial = Object.assign(/** @type {HTMLInputElement} */ (field.cloneNode()), { value });
  if (trial.value.toLowerCase() === value.toLowerCase()) return "";
  /** @type {Record<string, string>} */
  const examples = {
    date: "2026-01-31",
    time: "13:30",
    "datetime-local": "2026-01-31T13:30",
    month: "2026-01",
    week: "2026-W05",
    color: "#00aa55",
    range: `${field.min || 0} to ${field.max || 100}, in steps of ${field.step || 1}`,
  };
  return `${describe(field)} is a ${field.type} field, and does not take that value; it takes one like ${examples[field.type]}`;
}

/**
 * The radio buttons that an element stands for: those of its group if it is one, else those inside it.
 * @param {Element} element
 */
function radiosOf(element) {
  if (!is(element, radios)) return deepQuery(element, radios);
  if (!(element instanceof HTMLInputElement) || !element.name)
    return deepQuery(element.closest("[role=radiogroup]") ?? element, radios);
  const all = /** @type {HTMLInputElement[]} */ ([
    .../** @type {ParentNode} */ (element.getRootNode()).querySelectorAll("input[type=radio]"),
  ]);
  return all.filter((each) => each.name === element.name && each.form === element.form);
}

/**
 * Finds a choice by its value, else by its label, else by its label in any letter case.
 * @template {Element} T
 * @param {T[]} choices
 * @param {string} wanted
 * @param {(choice: T) => string} labelOf
 */
function choiceOf(choices, wanted, labelOf) {
  return (
    choices.find((each) => (each instanceof HTMLOptionElement ? each.value : each.getAttribute("value")) === wanted) ??
    choices.find((each) => labelOf(each) === wanted) ??
    choices.find((each) => labelOf(each).toLowerCase() === collapseSpaces(wanted).toLowerCase())
  );
}

/** @param {string} value */
function asBoolean(value) {
  if (/^(true|on|yes|checked|1)$/i.test(value)) return true;
  return /^(false|off|no|unchecked|0)$/i.test(value) ? false : undefined;
}

/** @param {Element} control */
function isOn(control) {
  return /^(checked|pressed)/.test(stateOf(control));
}

/** Reading and setting fields. */
const forms = {
  field: () => controlOf(fields),
  list: () => controlOf("select"),
  fileInput: () => controlOf("input[type=file]"),
  active: focusedElement,

  /**
   * The control that takes a value in the element's place. For a group of radio buttons, that is the one which the value names.
   * @param {string[]} values
   * @param {boolean} isText Whether the value was given as text, and so may name a radio button.
   */
  control([value], isText) {
    const own =
      subject instanceof HTMLLegendElement
        ? (subject.parentElement ?? subject)
        : controlOf(`${fields}, select, ${toggles}, ${radios}`);
    return (isText && !own.isContentEditable && choiceOf(radiosOf(own), value, nameOf)) || own;
  },

  /**
   * Says how the control is given this value, or why it can't be.
   * @param {string[]} values
   * @param {boolean} isText
   * @returns {Readiness & {kind?: string, missing?: string, options?: string[], on?: boolean}}
   */
  plan(values, isText) {
    if (!node.isConnected) return { wait: "the field is still being replaced by the page" };
    const [label, value] = [describe(subject), values[0] ?? ""];
    const input = subject instanceof HTMLInputElement ? subject : null;
    let result;
    if (subject instanceof HTMLSelectElement) {
      result = { ...forms.choose(values, false), kind: "select" };
    } else if (values.length !== 1) {
      return { refuse: `${label} takes one value, not a list` };
    } else if (is(subject, radios) && ((isText && choiceOf([subject], value, nameOf)) || asBoolean(value))) {
      result = { kind: "toggle", on: true };
    } else if (is(subject, radios) && asBoolean(value) === false) {
      if (isOn(subject)) return { refuse: `${label} is a radio button, which is cleared by choosing another` };
      result = { kind: "toggle", on: false };
    } else if (is(subject, toggles)) {
      if (asBoolean(value) === undefined) return { refuse: `${label} takes true or false` };
      result = { kind: "toggle", on: asBoolean(value) };
    } else if (input && pickers.test(input.type)) {
      result = { kind: "picker", refuse: pickerProblem(input, value) };
    } else if (
      input ? !textless.test(input.type) : subject instanceof HTMLTextAreaElement || subject.isContentEditable
    ) {
      if (input?.type === "number" && !Number.isFinite(Number(value))) return { refuse: `${label} takes a number` };
      result = { kind: "text" };
    } else if (is(subject, dropdowns)) {
      result = { kind: "dropdown" };
    } else if (radiosOf(subject).length > 0) {
      return { label, missing: value, options: radiosOf(subject).map(nameOf) };
    } else {
      return { refuse: `${label} is no field; browser_click or browser_upload may suit it` };
    }
    if (result.refuse) return result;
    if (!drawnSubject()) return { wait: `${label} is still hidden` };
    if (disabled(subject)) return { wait: `${label} is still disabled` };
    if (result.kind !== "toggle" && is(subject, ":is(input, textarea)[readonly]"))
      return { wait: `${label} is still read-only` };
    return { label, ...result };
  },

  /**
   * Is plan, but also checks that nothing covers the control. It changes only the scroll position.
   * @param {string[]} values
   * @param {boolean} isText
   */
  check(values, isText) {
    const [plan, drawn] = [forms.plan(values, isText), drawnSubject()];
    if (!plan.kind || plan.refuse || !drawn) return plan;
    scrollToReach(drawn, false);
    const spot = aim(drawn);
    return spot instanceof Element ? blockedBy(spot) : plan;
  },

  /**
   * Is plan, and then carries it out as far as a script can. Text is still to be typed into the focused field.
   * @param {string[]} values
   * @param {boolean} isText
   * @returns {Readiness & {kind?: string, done?: boolean, focused?: object}}
   */
  set(values, isText) {
    const plan = forms.plan(values, isText);
    if (!plan.kind || plan.refuse || plan.missing !== undefined) return plan;
    if (plan.kind === "toggle") return { ...plan, done: forms.toggle(Boolean(plan.on)) };
    if (plan.kind === "select") return { ...plan, ...forms.choose(values, true), done: true };
    if (plan.kind === "dropdown") return plan;
    return { ...plan, focused: forms.focus(values[0], false) };
  },

  /**
   * Brings a checkbox or radio button into a state. It returns false for a custom one, which needs a real click.
   * @param {boolean} on
   */
  toggle(on) {
    if (!(subject instanceof HTMLInputElement)) return isOn(subject) === on;
    subject.focus({ preventScroll: true });
    // The first click on a mixed checkbox may give either state.
    if (subject.indeterminate) subject.click();
    if (subject.checked !== on) subject.click();
    return true;
  },

  /**
   * What a field holds now.
   * @returns {{value: string, secret?: boolean, on?: boolean, options?: string[]} | null}
   */
  content() {
    if (!node.isConnected) return null;
    if (is(subject, radios))
      return { value: `${JSON.stringify(nameOf(subject).slice(0, 100))} ${stateOf(subject)}`, on: isOn(subject) };
    if (is(subject, toggles)) return { value: stateOf(subject), on: isOn(subject) };
    if (subject instanceof HTMLSelectElement)
      return { value: "", options: [...subject.selectedOptions].map((each) => each.label) };
    if (subject.isContentEditable) return { value: richText(subject) };
    if (is(subject, dropdowns)) return { value: collapseSpaces(subject.innerText) };
    if (!(subject instanceof HTMLInputElement || subject instanceof HTMLTextAreaElement)) return null;
    return {
      value: subject.value,
      secret: is(subject, "[type=password], [autocomplete*=password], [name*=password i]"),
    };
  },

  /** The labels of the options that a list of the page's own making shows now. */
  openOptions: () =>
    deepQuery(document, "[role=option]")
      .filter((each) => boxesOf(each).length > 0)
      .map(nameOf),

  /**
   * The fields of a form that the page itself has marked as invalid, each with its message.
   * @param {boolean} wholeForm False to look only at the focused field.
   */
  markedInvalid(wholeForm) {
    const form = ancestry(subject).find((each) => is(each, "form, dialog, [role=dialog]")) ?? document;
    const candidates = wholeForm ? deepQuery(form, "[aria-invalid]") : [focusedElement()];
    const marked = candidates.filter((each) => is(each, "[aria-invalid=true]") && boxesOf(each).length > 0);
    return marked.slice(0, 5).map((field) => {
      // Where a field has both a help text and an error, the error comes last.
      const ids = field.getAttribute("aria-errormessage") ?? field.getAttribute("aria-describedby") ?? "";
      const root = /** @type {Document | ShadowRoot} */ (field.getRootNode());
      const texts = ids.split(/\s+/).map((id) => collapseSpaces(root.getElementById(id)?.textContent ?? ""));
      const message = texts.findLast(Boolean);
      return `${describe(field)} as invalid${message ? ": " + JSON.stringify(message.slice(0, 200)) : "."}`;
    });
  },

  /** Leaves a field, which is when it sends its change event. */
  blur: () => subject.blur(),

  /** The button that sends the field's form, or null. */
  submitButton() {
    const form = /** @type {HTMLInputElement} */ (subject).form ?? ancestry(subject).find((each) => is(each, "form"));
    const buttons = /** @type {HTMLButtonElement[]} */ (form ? deepQuery(document, "button, input") : []);
    const senders = buttons.filter((each) => each.form === form && /^(submit|image)$/.test(each.type));
    return senders.find((each) => boxesOf(each).length > 0) ?? null;
  },

  /** The field itself if Enter in it can send a form, else null. */
  submitField: () =>
    subject instanceof HTMLInputElement && subject.form && !textless.test(subject.type) ? subject : null,

  /** Why the focused field is invalid. A form that refuses to be sent focuses its first such field. */
  validationError() {
    const field = /** @type {HTMLInputElement} */ (focusedElement());
    return is(field, ":user-invalid") && !field.form?.noValidate
      ? `${describe(field)} is invalid: ${JSON.stringify(field.validationMessage.slice(0, 200))}`
      : "";
  },

  /** @returns {Readiness & {kind?: "line" | "lines" | "rich"}} */
  focused() {
    if (subject.isContentEditable) return { label: describe(subject), kind: "rich" };
    if (subject instanceof HTMLTextAreaElement) return { label: describe(subject), kind: "lines" };
    if (subject.matches("body, html")) return { label: "the page" };
    // A custom element may keep its field in a closed shadow root.
    const takesText =
      subject instanceof HTMLInputElement ? !textless.test(subject.type) : subject.localName.includes("-");
    return { label: describe(subject), kind: takesText ? "line" : undefined };
  },

  /**
   * Focuses the element for typing. With text to come, it selects what that replaces.
   * @param {string | null} text
   * @param {boolean} append
   * @returns {Readiness & {kind?: "line" | "lines" | "rich" | "picker", filled?: boolean}}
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
    if (field instanceof HTMLInputElement && pickers.test(type))
      return { kind: "picker", refuse: pickerProblem(field, text) };
    if (field) field.select();
    else getSelection()?.selectAllChildren(subject);
    if (append) getSelection()?.modify("move", "forward", "documentboundary");
    return {
      kind: field instanceof HTMLInputElement ? "line" : field ? "lines" : "rich",
      filled: Boolean(field ? field.value : subject.textContent),
    };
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
   * Chooses options by value or by label, or only checks that it could.
   * @param {string[]} wanted
   * @param {boolean} apply
   * @returns {Readiness & {missing?: string, options?: string[]}}
   */
  choose(wanted, apply) {
    const label = describe(subject);
    if (!(subject instanceof HTMLSelectElement))
      return { refuse: `${label} is no <select>; open a custom list with browser_click, then click its option` };
    if (wanted.length > 1 && !subject.multiple) return { refuse: `${label} takes one option` };
    const options = [...subject.options].filter((option) => !option.matches(":disabled"));
    const chosen = wanted.map((name) => choiceOf(options, name, (option) => option.label));
    if (chosen.includes(undefined))
      return { label, missing: wanted[chosen.indexOf(undefined)], options: options.map((option) => option.label) };
    if (apply) {
      subject.focus();
      for (const option of subject.options) option.selected = chosen.includes(option);
      dispatchChange(subject);
    }
    return { label, options: options.filter((option) => chosen.includes(option)).map((option) => option.label) };
  },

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
