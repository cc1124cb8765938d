// The one way to load: a hook that asks the service, asks again from time to time, and never passes old for new.

import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { RequestError } from "../logic/errors.js";
import { get, lastWrite } from "./http.js";
import { session, useAccess } from "./session.js";

/** @import { Camera, Value } from "../types.js" */

/**
 * @template T
 * @typedef {object} Loaded
 * @property {T | null} value What holds now. It is null while that is not known, so figures and pictures come from it.
 * @property {T | null} last The last that was loaded, under any key. Names, lists and forms come from it.
 * @property {Error | null} error Why the last try failed.
 */

/**
 * @template T
 * @typedef {object} Plan
 * @property {number} [everyMs] Without it, it is loaded once. With it, it is also loaded after each write.
 * @property {number} [patienceMs]
 * @property {boolean} [evenHidden] Without it, polling rests while the page is hidden.
 * @property {(options: { signal: AbortSignal }) => Promise<T>} [load] By default, the key is a path to get.
 */

// With a second or two between turns, figures go within 10 s of the service's last word.
const POLL_PATIENCE_MS = 7000;
export const LONG_PATIENCE_MS = 60_000;
const RETRY_MS = 1000;
const SHORTEST_PAUSE_MS = 20;

/**
 * Loads anew whenever `key` changes, and nothing while it is null.
 * @template [T=Value]
 * @param {string | null} key
 * @param {Plan<T>} plan
 * @returns {Loaded<T>}
 */
export function useLoad(
  key,
  { everyMs, patienceMs = everyMs ? POLL_PATIENCE_MS : LONG_PATIENCE_MS, evenHidden, load } = {},
) {
  const [state, setState] = useState(/** @type {Loaded<T> & { key: string | null }} */ (NOTHING));
  const loader = useRef(load);
  loader.current = load;

  useLayoutEffect(() => {
    if (key === null) return;
    const ended = new AbortController();
    /** @type {Show<T>} */
    const show = (value, error = null) => setState(({ last }) => ({ key, value, error, last: value ?? last }));
    const fetchIt = () => {
      const options = { signal: AbortSignal.any([ended.signal, AbortSignal.timeout(patienceMs)]) };
      return loader.current ? loader.current(options) : get(key, options);
    };
    poll({ path: loader.current ? null : key, everyMs, evenHidden, fetchIt, show, signal: ended.signal });
    return () => {
      ended.abort();
      show(null);
    };
  }, [key, everyMs, patienceMs, evenHidden]);

  return state.key === key ? state : { value: null, error: null, last: state.last };
}

const NOTHING = { key: null, value: null, last: null, error: null };

/** @template T @typedef {(value: T | null, error?: Error | null) => void} Show */

/**
 * @template T
 * @param {{ path: string | null, everyMs?: number, evenHidden?: boolean, fetchIt: () => Promise<T>, show: Show<T>, signal: AbortSignal }} job
 */
async function poll({ path, everyMs, evenHidden, fetchIt, show, signal }) {
  const isPaused = () => session.value.locked || Boolean(everyMs && !evenHidden && document.hidden);
  let wake = () => {};
  // A reply that crossed a write, a sign-in or a pause may be out of date already.
  let interruptions = 0;
  function interrupt() {
    interruptions++;
    if (everyMs && isPaused()) show(null);
    wake();
  }
  const subscriptions = [
    session.subscribe(interrupt),
    lastWrite.subscribe((write) => {
      if (!everyMs) return;
      if (write.path === path && write.value) show(/** @type {T} */ (write.value));
      interrupt();
    }),
  ];
  addEventListener("visibilitychange", interrupt, { signal });
  signal.addEventListener("abort", () => wake());

  while (!signal.aborted) {
    const [startedMs, before] = [performance.now(), interruptions];
    const { value, error } = isPaused() ? NOTHING : await settled(fetchIt());
    if (signal.aborted) break;
    if (interruptions !== before) continue;
    show(value, error);
    if (!everyMs && !isPaused() && (!error || (error instanceof RequestError && error.isRefusal))) break;
    const pauseMs = error || !everyMs ? RETRY_MS : startedMs + everyMs - performance.now();
    await new Promise((go) => {
      wake = () => go(null);
      setTimeout(wake, Math.max(SHORTEST_PAUSE_MS, pauseMs));
    });
  }
  for (const end of subscriptions) end();
}

/** @type {<T>(loading: Promise<T>) => Promise<{ value: T | null, error: Error | null }>} */
const settled = (loading) =>
  loading.then(
    (value) => ({ value, error: null }),
    (error) => ({ value: null, error }),
  );

/**
 * The items of one of the service's lists, such as "cameras".
 * @template [T=Value]
 * @param {string | null} path
 * @param {Omit<Plan<T>, "load">} [plan]
 * @returns {Loaded<T[]>}
 */
export function useList(path, plan) {
  const { value, last, error } = useLoad(path, plan);
  return { value: value?.items ?? null, last: last?.items ?? null, error };
}

/** @type {(id: string) => Loaded<Camera>} */
export const useCamera = (id) => useLoad(`cameras/${id}`, { everyMs: 1000 });

/**
 * How a camera's pictures may be shown now: "off" for as they are, "blur", or null for not at all, which also holds
 * while its settings are not known. Put it into the key of whatever loads a picture, and the picture goes with it.
 * @param {Camera | null} camera
 */
export function usePictureMode(camera) {
  const { pictures } = useAccess();
  return pictures && camera && camera.privacy !== "no_pictures" ? camera.privacy : null;
}
