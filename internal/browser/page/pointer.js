/** Aiming the mouse. */
const pointer = {
  /**
   * Scrolls the element into view and finds a point where input reaches it.
   * @param {boolean} enabled Whether it must be enabled.
   * @param {boolean} centre Whether to scroll even if it is in view within its own frame.
   * @param {boolean} confirmLater Whether `confirm` follows. Its wait for a frame then overlaps with the mouse's.
   * @returns {Promise<Readiness & Partial<Point> & {state?: string}>}
   */
  async point(enabled, centre, confirmLater) {
    const label = describe(subject);
    if (subject instanceof HTMLOptionElement && boxesOf(subject).length === 0)
      return { refuse: `${label} is in a closed list; use browser_select` };
    const replaced = { wait: `${label} is still being replaced by the page` };
    if (!node.isConnected) return replaced;
    const drawn = drawnSubject();
    if (!drawn) return { wait: `${label} is still hidden` };
    if (enabled && disabled(subject)) return { wait: `${label} is still disabled` };
    downloadRequests().length = 0;
    scrollToReach(drawn, centre);
    const place = () => JSON.stringify(drawn.getBoundingClientRect());
    await nextFrame();
    const before = place();
    const stillness = nextFrame().then(() => {
      if (!node.isConnected) return replaced;
      return place() === before ? null : { wait: `${label} is still moving` };
    });
    // This world has its own wrapper of the element, so the page sees no new property.
    Reflect.set(subject, "stillness", stillness);
    const unsettled = !node.isConnected || ancestry(drawn).some((each) => each.getAnimations?.().length > 0);
    const unready = (!confirmLater || unsettled) && (await stillness);
    if (unready) return unready;
    const spot = aim(drawn);
    if (spot instanceof Element) return blockedBy(spot);
    return spot ? { label, ...onScreen(spot), state: pointer.state() } : { wait: `${label} is still out of view` };
  },

  /**
   * Checks that the element has stayed still since `point`, and that nothing covers it there now.
   * @param {Point} point
   * @returns {Promise<Readiness>}
   */
  async confirm(point) {
    const unready = await Reflect.get(subject, "stillness");
    if (unready) return unready;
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
    return {
      ...onScreen(point),
      width: width * scale,
      height: height * scale,
      wait: cover ? `its frame is still covered by ${describe(cover)}` : "",
    };
  },

  /** The state of the control that a click on the element works, or "" if it has none or has left the page. */
  state() {
    const around = ancestry(subject).find((each) => is(each, "label, a[href], button, input, summary, [role]"));
    const inner = subject.localName.includes("-") ? deepQuery(subject, "input, button, [role]") : [];
    const control = around instanceof HTMLLabelElement ? around.control : around;
    return (
      (node.isConnected &&
        (stateOf(subject) || (inner.length === 1 && stateOf(inner[0])) || (control && stateOf(control)))) ||
      ""
    );
  },
};
