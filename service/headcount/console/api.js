// Calls the service, with the token if one is set.

const TOKEN = "headcount-token";
const PATIENCE_MS = 60_000;
// With a second or two between turns, figures go within 10 s of the service's last word.
const WATCH_PATIENCE_MS = 7000;

/** What the token allows. Signing in sets it. */
export const access = { token: false, write: false };
export const keepToken = (token) => sessionStorage.setItem(TOKEN, token);
export const forgetToken = () => sessionStorage.removeItem(TOKEN);
export const hasToken = () => Boolean(sessionStorage.getItem(TOKEN));

/** A camera or area of the config file cannot be changed with any token. */
export const mayChange = (item) => access.write && !item.read_only;

export function authorization() {
  // A header takes bytes, one to a character.
  const token = String.fromCharCode(...new TextEncoder().encode(sessionStorage.getItem(TOKEN) ?? ""));
  return token ? { Authorization: `Bearer ${token}` } : {};
}

/** `status` is 0 if no answer came. `problems` are the service's objections to single fields. */
export class Refusal extends Error {
  constructor(status, detail = "The service does not answer.") {
    super(Array.isArray(detail) ? detail.map(({ msg }) => msg).join("; ") : detail);
    Object.assign(this, { status, problems: Array.isArray(detail) ? detail : [] });
  }
}

let writes = 0;

/** Gives the reply's headers, and its whole body as a blob. */
export async function request(path, { method = "GET", body, headers, signal = AbortSignal.timeout(PATIENCE_MS) } = {}) {
  headers = { "Content-Type": "application/json", ...authorization(), ...headers };
  // Without credentials, a 401 brings up no password box of the browser's own.
  const options = { method, headers, signal, body: JSON.stringify(body), credentials: "omit", cache: "no-store" };
  let reply, blob;
  try {
    reply = await fetch(`v1/${path}`, options);
    blob = await reply.blob();
  } catch {
    throw new Refusal(0);
  }
  if (method !== "GET") writes++;
  if (reply.ok) return { headers: reply.headers, blob };
  if (reply.status === 401) dispatchEvent(new Event("locked"));
  // What is not JSON comes from a proxy in front of the service.
  const { detail } = await parsed(blob).catch(() => ({ detail: `The service answers with error ${reply.status}.` }));
  throw new Refusal(reply.status, detail);
}

const parsed = async (blob) => JSON.parse(await blob.text());

export const call = async (path, options) => parsed((await request(path, options)).blob);

export const list = async (path, options) => (await call(path, options)).items;

/** Changes a camera or an area. `changesTo` is asked again if someone else's change comes in between. */
export async function change(path, changesTo, tries = 4) {
  const { headers, blob } = await request(path);
  const body = changesTo(await parsed(blob));
  try {
    return await call(path, { method: "PATCH", body, headers: { "If-Match": headers.get("ETag") ?? "*" } });
  } catch (error) {
    if (error.status !== 412 || tries === 1) throw error;
    return change(path, changesTo, tries - 1);
  }
}

/**
 * Every `everyMs`, hands what `load` gives to `show`, until `signal` aborts. `load` gets options for its calls.
 * So that nothing old looks live, `show` gets null while the tab is hidden, and null and the error on a failure.
 */
export async function watch(signal, everyMs, load, show, patienceMs = WATCH_PATIENCE_MS) {
  let wake;
  addEventListener("visibilitychange", () => (document.hidden ? show(null) : wake?.()), { signal });
  while (!signal.aborted) {
    const [started, before] = [performance.now(), writes];
    let shown = [null];
    if (!document.hidden) {
      const options = { signal: AbortSignal.any([signal, AbortSignal.timeout(patienceMs)]) };
      shown = await load(options).then((value) => [value], (error) => [null, error]);
    }
    if (signal.aborted) return;
    // A reply that crossed a change of ours may not have it yet.
    if (writes !== before && shown[0]) continue;
    try {
      show(...(document.hidden ? [null] : shown));
    } catch (fault) {
      reportError(fault);
    }
    const waitMs = shown[1] ? Math.min(1000, 5 * everyMs) : started + everyMs - performance.now();
    await new Promise((go) => setTimeout((wake = go), Math.max(20, waitMs)));
  }
}
