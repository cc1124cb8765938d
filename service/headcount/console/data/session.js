// Who is signed in at this tab, and what their role allows. A user's session is a cookie that no script can read.

import { reaches } from "../logic/roles.js";
import { Store, useStore } from "./store.js";

/** @import { Access } from "../types.js" */

const TOKEN = "headcount-token";

/**
 * `access` is null until the service has said what is allowed. While `locked`, the console asks for a password if the
 * service `hasUsers`, and else for a token.
 */
export const session = new Store({
  access: /** @type {Access | null} */ (null),
  locked: false,
  refused: false,
  hasUsers: false,
});

/** @param {string} token or a key */
export const keepToken = (token) => sessionStorage.setItem(TOKEN, token);

export const forgetToken = () => sessionStorage.removeItem(TOKEN);

/** @param {Access} access */
export const unlock = (access) => session.set({ ...session.value, access, locked: false, refused: false });

export function lock(hasUsers = session.value.hasUsers) {
  if (session.value.locked) return;
  const refused = sessionStorage.getItem(TOKEN) !== null;
  forgetToken();
  session.set({ ...session.value, locked: true, refused, hasUsers });
}

/**
 * The headers that every request needs. With the first, a 401 brings up no password box of the browser's own.
 * @returns {Record<string, string>}
 */
export function authorization() {
  // A header takes bytes, one to a character.
  const token = String.fromCharCode(...new TextEncoder().encode(sessionStorage.getItem(TOKEN) ?? ""));
  return { "X-Requested-With": "headcount-console", ...(token && { Authorization: `Bearer ${token}` }) };
}

/** What the role allows. A camera or an area of the config file cannot be changed with any. */
export function useAccess() {
  const role = useStore(session).access?.role;
  const write = reaches(role, "admin");
  /** @param {{ read_only: boolean }} item */
  const mayChange = (item) => write && !item.read_only;
  return { write, operate: reaches(role, "operator"), pictures: reaches(role, "viewer"), mayChange };
}
