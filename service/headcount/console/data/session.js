// The token of this tab, and what it allows.

import { Store, useStore } from "./store.js";

/** @import { Access } from "../types.js" */

const TOKEN = "headcount-token";

/** `access` is null until the service has said what is allowed. While `locked`, the console asks for a token. */
export const session = new Store({ access: /** @type {Access | null} */ (null), locked: false, refused: false });

/** @param {string} token */
export const keepToken = (token) => sessionStorage.setItem(TOKEN, token);

export const forgetToken = () => sessionStorage.removeItem(TOKEN);

/** @param {Access} access */
export const unlock = (access) => session.set({ access, locked: false, refused: false });

export function lock() {
  if (session.value.locked) return;
  const refused = sessionStorage.getItem(TOKEN) !== null;
  forgetToken();
  session.set({ ...session.value, locked: true, refused });
}

/** @returns {Record<string, string>} */
export function authorization() {
  // A header takes bytes, one to a character.
  const token = String.fromCharCode(...new TextEncoder().encode(sessionStorage.getItem(TOKEN) ?? ""));
  return token ? { Authorization: `Bearer ${token}` } : {};
}

/** What the token allows. A camera or an area of the config file cannot be changed with any. */
export function useAccess() {
  const write = useStore(session).access?.write ?? false;
  /** @param {{ read_only: boolean }} item */
  const mayChange = (item) => write && !item.read_only;
  return { write, pictures: write, mayChange };
}
