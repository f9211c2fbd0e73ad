/**
 * The entries that the browser has kept since the page began to load.
 * @param {string} type
 * @returns {any[]}
 */
function entriesOf(type) {
  const observer = new PerformanceObserver(() => {});
  observer.observe({ type, buffered: true });
  const entries = observer.takeRecords();
  observer.disconnect();
  return entries;
}

/**
 * Cumulative Layout Shift: the worst burst of shifts, which ends after a second's pause or five in all.
 * @param {{startTime: number, value: number}[]} shifts
 */
function cumulativeShift(shifts) {
  let [worst, sum, first, last] = [0, 0, -Infinity, -Infinity];
  for (const { startTime, value } of shifts) {
    if (startTime - last > 1000 || startTime - first > 5000) [sum, first] = [0, startTime];
    [sum, last] = [sum + value, startTime];
    worst = Math.max(worst, sum);
  }
  return worst;
}

/** How the page loaded. */
const vitals = {
  load() {
    const [navigation] = entriesOf("navigation");
    const largest = entriesOf("largest-contentful-paint").at(-1);
    const shifts = entriesOf("layout-shift").filter((shift) => !shift.hadRecentInput);
    const label = (/** @type {Node | null | undefined} */ part) => {
      const element = part instanceof Element ? part : part && parentOf(part);
      return element ? describe(element) : "";
    };
    return {
      firstByteMs: navigation?.responseStart ?? 0,
      firstPaintMs: entriesOf("paint").find((paint) => paint.name === "first-contentful-paint")?.startTime ?? 0,
      largestPaintMs: largest?.startTime ?? 0,
      largestElement: label(largest?.element),
      domContentLoadedMs: navigation?.domContentLoadedEventEnd ?? 0,
      loadMs: navigation?.loadEventEnd ?? 0,
      layoutShift: cumulativeShift(shifts),
      shifts: shifts
        .filter((shift) => shift.value >= 0.005)
        .toSorted((a, b) => b.value - a.value)
        .slice(0, 3)
        .map((shift) => ({ atMs: shift.startTime, score: shift.value, element: label(shift.sources[0]?.node) })),
    };
  },
};
