// Sums, groups and comparisons of plain data.

/** @type {<T>(items: T[], numberOf: (item: T) => number) => number} */
export const total = (items, numberOf) => items.reduce((sum, item) => sum + numberOf(item), 0);

/**
 * `Map.groupBy`, which Node 20 lacks.
 * @template T, K
 * @param {T[]} items
 * @param {(item: T) => K} keyOf
 */
export function groupBy(items, keyOf) {
  /** @type {Map<K, T[]>} */
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}

/**
 * Equality as JSON, in which an absent value is null.
 * @type {(one: unknown, other: unknown) => boolean}
 */
export const same = (one, other) => JSON.stringify(one ?? null) === JSON.stringify(other ?? null);

/** @param {import("../types.js").Values} values */
export const withoutNulls = (values) =>
  Object.fromEntries(Object.entries(values).filter(([, value]) => (value ?? null) !== null));

/** @type {(value: number, least: number, most: number) => number} */
export const clamp = (value, least, most) => Math.min(most, Math.max(least, value));
