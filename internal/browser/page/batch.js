/** Work on many elements in one call. It builds on search.js and forms.js. */
const batch = {
  /**
   * Finds and checks the fields of a form. A field that is not one ready control gets no plan, and a stand-in element.
   * @param {{steps: {selector?: string, text?: string}[], values: string[], isText: boolean}[]} wanted
   */
  check(wanted) {
    const root = document.documentElement;
    const checked = wanted.map(({ steps, values, isText }) => {
      node = subject = root;
      const found = steps.length > 0 && search.query(steps);
      if (!found || found.length !== 1) return { control: root, plan: {} };
      node = subject = /** @type {HTMLElement} */ (found[0]);
      node = subject = /** @type {HTMLElement} */ (forms.control(values, isText));
      return { control: subject, plan: forms.check(values, isText) };
    });
    return listOf(
      checked.map((each) => each.control),
      { plans: checked.map((each) => each.plan) },
    );
  },
};
