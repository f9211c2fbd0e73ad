/** What every kind of call asks of an element or a frame. */
const basics = {
  attached: () => node.isConnected,
  describe: () => describe(subject) + (boxesOf(subject).length > 0 ? "" : " (hidden)"),

  change: () =>
    new Promise((resolve) => {
      const observer = new MutationObserver(done);
      function done() {
        observer.disconnect();
        resolve(nextFrame().then(() => true));
      }
      for (const root of rootsOf(document))
        observer.observe(root, { subtree: true, childList: true, attributes: true, characterData: true });
      AbortSignal.timeout(100).addEventListener("abort", done);
    }),

  /**
   * Resolves once the tasks queued so far have run, and if asked after a frame too.
   * The result is the number of downloads that the page has newly asked for.
   * @param {boolean} drawn
   */
  async flush(drawn) {
    if (drawn) await nextFrame();
    await new Promise((resolve) => AbortSignal.timeout(0).addEventListener("abort", resolve));
    const requests = downloadRequests().splice(0);
    return requests.filter((request) => !request.defaultPrevented).length;
  },
};
