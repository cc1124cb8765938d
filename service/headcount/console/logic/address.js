// The login inside a camera's address.

const MASK = "***";
const HOST = /^(\[[\da-f:.]+\]|[\w.-]+)(:\d+)?([/?]|$)/i;

/**
 * Splits a pasted address into the address proper and its login. The login ends at the last "@", so a password
 * may hold "@" and "#". Where a "/" or "?" allows a second reading, or there is no login, it gives null.
 * @param {string} address
 */
export function splitLogin(address) {
  const [, scheme, login, rest] = address.trim().match(/^(\w+:\/\/)(.*)@(.*)$/) ?? [];
  if (!scheme || login.endsWith(MASK)) return null;
  // That "@" is in the path or the query.
  if (HOST.test(login) && /[/?]/.test(login)) return null;
  const hasEarlierHost = [...login.matchAll(/@([^@]*[/?])/g)].some(([, after]) => HOST.test(after));
  if (hasEarlierHost || !HOST.test(rest)) return null;
  const [user, ...secret] = login.split(":");
  const [username, password] = decoded([user, secret.join(":")]);
  return { url: scheme + rest, username, password };
}

/**
 * A login that holds what percent-encoding would have hidden is meant as it stands.
 * @param {string[]} parts
 */
function decoded(parts) {
  try {
    return parts.some((part) => /[@#/?]/.test(part)) ? parts : parts.map(decodeURIComponent);
  } catch {
    return parts;
  }
}

/**
 * An edited address that asks the service to keep the login of the stored one, which is never shown.
 * @param {string} address
 */
export const keepingLogin = (address) => address.replace(/^(\w+:\/\/)(?!.*@)/, `$1${MASK}@`);
