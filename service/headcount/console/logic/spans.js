// The parts of a recording that someone has watched, as [from, to] in seconds.

/** @typedef {[number, number]} Span */

// The service takes no more.
const MOST = 1000;

/**
 * The same times as few spans, in order. If there are too many, the narrowest gaps are closed.
 * @param {Span[]} spans
 * @returns {Span[]}
 */
export function united(spans, gapS = 0) {
  /** @type {Span[]} */
  const joined = [];
  for (const [from, to] of spans.toSorted((one, other) => one[0] - other[0])) {
    const last = joined.at(-1);
    if (last && from <= last[1] + gapS) last[1] = Math.max(last[1], to);
    else joined.push([from, to]);
  }
  return joined.length > MOST ? united(joined, 2 * gapS + 0.1) : joined;
}

/**
 * What a stored tally covers. One that names no spans covers all up to its `until`, once it is begun.
 * @param {import("../types.js").Tally} tally
 * @param {number} lengthS
 * @returns {Span[]}
 */
export function spansOf({ watched, until, finished, crossings }, lengthS) {
  if (watched) return watched;
  return until !== null || finished || crossings.length ? [[0, until ?? lengthS]] : [];
}
