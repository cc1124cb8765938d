// Requests to the service. Paths are those after `/v1/`, and relative, so they work under a proxy's path.

import { RequestError } from "../logic/errors.js";
import { authorization, lock, session } from "./session.js";
import { Store } from "./store.js";

/** @import { Value } from "../types.js" */
/** @typedef {{ method?: string, body?: unknown, headers?: Record<string, string>, signal?: AbortSignal }} Options */

const PATIENCE_MS = 60_000;

/** The last write. If its reply is the thing that it changed, that is the `value`. Whatever polls follows this. */
export const lastWrite = new Store(/** @type {{ path: string, value?: unknown }} */ ({ path: "" }));

/**
 * The reply's headers and its whole body. A failure is a `RequestError`.
 * @param {string} path
 * @param {Options} options
 */
export async function request(path, { method = "GET", body, headers, signal = AbortSignal.timeout(PATIENCE_MS) } = {}) {
  const [login, asked] = [authorization(), session.value];
  const isForm = body instanceof FormData;
  let reply;
  let blob;
  try {
    reply = await fetch(`v1/${path}`, {
      method,
      signal,
      headers: { ...(!isForm && { "Content-Type": "application/json" }), ...login, ...headers },
      body: isForm ? body : JSON.stringify(body),
      cache: "no-store",
    });
    blob = await reply.blob();
  } catch {
    throw new RequestError(0);
  }
  if (reply.ok) return { headers: reply.headers, blob };
  // A late refusal of an earlier sign-in says nothing of the present one.
  const isCurrent = asked === session.value && login.Authorization === authorization().Authorization;
  if (reply.status === 401 && isCurrent) lock(reply.headers.get("X-Headcount-Sign-In") === "password");
  // What is not JSON comes from a proxy in front of the service.
  const { detail } = await parsed(blob).catch(() => ({}));
  throw new RequestError(reply.status, detail ?? `The service answers with error ${reply.status}.`);
}

/** @type {(blob: Blob) => Promise<Value>} */
export const parsed = async (blob) => JSON.parse(await blob.text());

/** @type {(path: string, options?: Options) => Promise<Value>} */
export const get = async (path, options) => parsed((await request(path, options)).blob);

/** @type {(path: string, options?: Options) => Promise<Value[]>} */
export const list = async (path, options) => (await get(path, options)).items;

/**
 * Like `get`, but a refusal with one of these statuses gives null.
 * @type {(path: string, statuses: number[], options?: Options) => Promise<Value>}
 */
export const getUnless = (path, statuses, options) =>
  get(path, options).catch((error) => (statuses.includes(error.status) ? null : Promise.reject(error)));

/**
 * Sends a write, and gives the reply, or null if that is empty. Every page then catches up with it.
 * @param {"POST" | "PUT" | "PATCH" | "DELETE"} method
 * @param {string} path
 * @param {unknown} [body]
 * @param {Record<string, string>} [headers]
 * @returns {Promise<Value>}
 */
export async function send(method, path, body, headers) {
  const { blob } = await request(path, { method, body, headers });
  const value = blob.size ? await parsed(blob) : null;
  lastWrite.set({ path, value: method === "PATCH" || method === "PUT" ? value : undefined });
  return value;
}

/**
 * @param {Blob} blob
 * @param {string} name
 */
export function saveFile(blob, name) {
  const href = URL.createObjectURL(blob);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  URL.revokeObjectURL(href);
}

/** @param {string} path of history or a report, with its query */
export async function downloadCsv(path) {
  const { headers, blob } = await request(`${path}&format=csv`);
  saveFile(blob, headers.get("Content-Disposition")?.split('"')[1] ?? "headcount.csv");
}
