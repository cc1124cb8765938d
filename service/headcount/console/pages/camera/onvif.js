// Asks the camera of a form for its streams, and lets the user choose one.

import { useState } from "preact/hooks";
import { send } from "../../data/http.js";
import { InputError, RequestError } from "../../logic/errors.js";
import { joined, sentence } from "../../logic/words.js";
import { html } from "../../ui/html.js";

/** @import { FormState } from "../../logic/form-state.js" */
/**
 * @typedef {{
 *   name: string, url: string, width: number | null, height: number | null, error: string | null,
 *   head_px: number | null, suggested: boolean
 * }} Stream
 */

/**
 * Whether an address is only a host, which is asked over ONVIF.
 * @param {string | null} address
 */
export const isHost = (address) => /^[^/@]+\/?$/.test(address ?? "");

/** @param {FormState} form */
export function useStreams(form) {
  // The host stays known while the address is one of its streams.
  const [{ host, items }, setFound] = useState({ host: "", items: /** @type {Stream[]} */ ([]) });
  const [untrustedUrl, setUntrustedUrl] = useState(null);
  const streams = items.some(({ url }) => url === form.get("url")) ? items : [];

  async function find() {
    const { url, username, password, tls_verify } = form.values;
    if (!url) throw new InputError({ url: "Give the camera's host, such as 192.168.1.20." });
    const asked = streams.length ? host : url.replace(/^rtsps?:\/\/(\[.*?\]|[^:/]*).*/i, "$1");
    form.tell("Asking the camera…");
    const reply = await send("POST", "onvif", { host: asked, username, password, tls_verify }).catch((error) => {
      const objection = error instanceof RequestError && error.objections[0];
      throw objection ? new InputError({ url: sentence(`this ${objection.msg}`) }) : error;
    });
    setUntrustedUrl(reply.untrusted ? url : null);
    if (reply.error)
      throw new InputError({ [/\b401\b/.test(reply.error) ? "password" : "url"]: sentence(reply.error) });
    setFound({ host: asked, items: reply.items });
    form.set("url", (reply.items.find((/** @type {Stream} */ each) => each.suggested) ?? reply.items[0]).url);
    return "Check the chosen stream, and press Add.";
  }
  return { find, streams, untrustedUrl };
}

/** @param {{ form: FormState, streams: Stream[] }} props */
export function StreamChoice({ form, streams }) {
  if (!streams.length) return null;
  const chosen = streams.findIndex(({ url }) => url === form.get("url"));
  const rows = streams.map(({ name, url, width, height, error, head_px, suggested }, n) => {
    const about = [name, width && `${width}×${height}`, head_px && `heads of ${Math.round(head_px)} px`];
    return html`
      <label class="check">
        <input type="radio" name="stream" checked=${n === chosen} onChange=${() => form.set("url", url)} />
        <span>${joined(about)} ${suggested && html`<b class="good">Suggested</b>`} ${error && html`<span class="problem">${sentence(error)}</span>`}</span>
      </label>
    `;
  });
  const hint = streams.some(({ head_px }) => head_px)
    ? "The suggestion is the smallest stream in which the heads that are in view now are large enough, or as large as they get."
    : "No head could be measured. Find the streams again while someone is in view, as a smaller one may do.";
  return html`<fieldset><legend>Streams</legend>${rows}<p class="hint">${hint}</p></fieldset>`;
}
