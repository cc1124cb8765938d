// Values that live outside any component, and the hooks by which components follow them.

import { useLayoutEffect, useMemo, useReducer } from "preact/hooks";

/** @template T */
export class Store {
  /** @type {Set<(value: T) => void>} */
  #listeners = new Set();

  /** @param {T} value */
  constructor(value) {
    this.value = value;
  }

  /** @param {T} value */
  set(value) {
    this.value = value;
    for (const listener of [...this.#listeners]) listener(value);
  }

  /**
   * Gives a function that ends the subscription.
   * @param {(value: T) => void} listener
   */
  subscribe(listener) {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }
}

/** A function that renders the component again. */
export function useRerender() {
  const [, dispatch] = useReducer((/** @type {number} */ count) => count + 1, 0);
  return /** @type {() => void} */ (dispatch);
}

/**
 * The store's value. The component renders again when it is set.
 * @template T
 * @param {Store<T>} store
 */
export function useStore(store) {
  const rerender = useRerender();
  useLayoutEffect(() => store.subscribe(rerender), [store, rerender]);
  return store.value;
}

/**
 * An object that lasts until `key` changes, and that calls `changed` to have it rendered again.
 * @template T
 * @param {(changed: () => void) => T} make
 * @param {unknown} [key]
 */
export function useInstance(make, key) {
  const rerender = useRerender();
  return useMemo(() => make(rerender), [key]);
}
