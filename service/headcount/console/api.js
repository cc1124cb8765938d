// Calls the service, with the token if one is set.

const TOKEN = "headcount-token";

export const keepToken = (token) => sessionStorage.setItem(TOKEN, token);
export const hasToken = () => Boolean(sessionStorage.getItem(TOKEN));
export const timezone = Intl.DateTimeFormat().resolvedOptions().timeZone;

export async function request(path, method = "GET", body = undefined) {
  const headers = { "Content-Type": "application/json" };
  // A header takes bytes, one to a character.
  const token = String.fromCharCode(...new TextEncoder().encode(sessionStorage.getItem(TOKEN) ?? ""));
  if (token) headers.Authorization = `Bearer ${token}`;
  // Without credentials, a 401 brings up no password box of the browser's own.
  const options = { method, headers, body: JSON.stringify(body), credentials: "omit" };
  const reply = await fetch(`v1/${path}`, options).catch(() => {
    throw new Error("The service does not answer.");
  });
  if (reply.ok) return reply;
  if (reply.status === 401) dispatchEvent(new Event("locked"));
  const { detail } = await reply.json().catch(() => ({ detail: `Error ${reply.status}` }));
  const worded = ({ loc, msg }) => [loc.slice(1).join("."), msg].filter(Boolean).join(": ");
  throw new Error(Array.isArray(detail) ? detail.map(worded).join("; ") : detail);
}

export const call = async (...what) => (await request(...what)).json();

/** Runs `work` at once and then every `ms`, while the tab shows and until `signal` aborts. */
export async function repeat(signal, ms, work, failed = () => {}) {
  while (!signal.aborted) {
    const started = performance.now();
    if (!document.hidden) await work().catch(failed);
    await new Promise((go) => setTimeout(go, Math.max(20, started + ms - performance.now())));
  }
}
