// The fields of a camera's settings, which adding a camera, changing one and trying a change share.

import { useState } from "preact/hooks";
import { send } from "../../data/http.js";
import { useList } from "../../data/load.js";
import { keepingLogin, splitLogin } from "../../logic/address.js";
import { InputError } from "../../logic/errors.js";
import { moment, sentence } from "../../logic/words.js";
import { Choice, NumberField, TextField, Toggle } from "../../ui/fields.js";
import { Action } from "../../ui/form.js";
import { html } from "../../ui/html.js";

/** @import { Model, Values } from "../../types.js" */
/** @import { FormState } from "../../logic/form-state.js" */

/** @param {Record<string, string>} texts by value */
const options = (texts) => Object.entries(texts);
const TRANSPORTS = options({ tcp: "TCP", udp: "UDP" });
const PRIVACY = options({ off: "As they are", blur: "With people blurred", no_pictures: "Never shown" });
const COUNTERS = options({ points: "Heads", density: "Density", auto: "Density in a crush" });
const TURNS = ["Not at all", "90° clockwise", "180°", "90° anticlockwise"].map((text, n) => [90 * n, text]);

/** @param {{ form: FormState, isStored?: boolean }} props */
export function ConnectionFields({ form, isStored }) {
  // In the address, a pasted login would be on show, and would not replace a stored one.
  function moveLogin() {
    const split = splitLogin(form.get("url") ?? "");
    if (!split) return;
    form.set("url", split.url);
    form.set("username", split.username || null);
    if (split.password) form.set("password", split.password);
  }
  return html`
    <${TextField} label="Address" name="url" required placeholder="rtsp://192.168.1.20:554/stream" inputmode="url"
      hint=${isStored ? null : "Or give only its host, such as 192.168.1.20, and the camera is asked for its streams."}
      spellcheck=${false} onLeave=${moveLogin} />
    <div class="fields">
      <${TextField} label="User" name="username" maxlength="200" autocapitalize="none" />
      <${TextField} label="Password" name="password" type="password" maxlength="200" autocomplete="new-password"
        placeholder=${isStored ? "unchanged" : ""} />
    </div>
  `;
}

/**
 * The button that tries a form's connection, and the offer to trust a certificate that was refused.
 * @param {{ form: FormState, path: string, body: () => Values, isStored?: boolean }} props
 */
export function ConnectionTest({ form, path, body, isStored }) {
  const [untrustedUrl, setUntrustedUrl] = useState(null);

  async function test(changes = body()) {
    if (!form.get("url")) throw new InputError({ url: "Fill this in." });
    form.tell("Connecting…");
    const { error, untrusted, width, height } = await send("POST", path, changes);
    setUntrustedUrl(untrusted ? form.get("url") : null);
    if (error) throw new InputError({ [/\b40[13]\b/.test(error) ? "password" : "url"]: sentence(error) });
    return `Connected: ${width}×${height}.`;
  }
  // The service sends a stored password to another host only if it is asked to.
  const lacksLogin = isStored && form.problems.password && form.edits.url && !form.edits.password;
  const withStoredLogin = () => test({ ...body(), url: keepingLogin(form.get("url")) });
  return html`
    <${Action} run=${test}>Test connection<//>
    ${lacksLogin && html`<${Action} run=${withStoredLogin}>Use the stored login<//>`}
    <${TrustOffer} form=${form} url=${untrustedUrl} retry=${test} />
  `;
}

/**
 * `url` is the address whose certificate was refused, if any was.
 * @param {{ form: FormState, url: string | null, retry: () => unknown }} props
 */
export function TrustOffer({ form, url, retry }) {
  if (!url || url !== form.get("url") || !form.get("tls_verify")) return null;
  function trust() {
    form.set("tls_verify", false);
    return retry();
  }
  return html`
    <div class="notice warn row whole">
      <p class="grow">${TRUST_WARNING}</p>
      <${Action} run=${trust}>Trust this camera<//>
    </div>
  `;
}

export const TRUST_WARNING =
  "Many cameras sign their own certificate. If you trust this one, its certificate is not checked, " +
  "so its login goes to whoever answers at this address.";

export const PrivacyField = () => html`
  <${Choice} label="Pictures" name="privacy" options=${PRIVACY} hint="This holds for everyone who looks at this camera." />
`;

export const TransportFields = () => html`
  <${Choice} label="Transport" name="transport" options=${TRANSPORTS}
    hint="TCP loses no packets. Take UDP only if the camera needs it." />
  <${Toggle} label="Check its certificate" name="tls_verify" hint="For addresses that start with rtsps, rtmps or https." />
`;

export const MountingFields = () => html`
  <${Choice} label="Turn the picture" name="rotate" options=${TURNS}
    hint="For a camera that hangs sideways or upside down. What is drawn turns with it." />
  <${TextField} label="Aspect ratio" name="aspect" placeholder="as sent" hint="Such as 16:9, if people look squeezed." />
`;

/** @param {{ mostFps?: number }} props */
export const SamplingFields = ({ mostFps = 60 }) => html`
  <${NumberField} label="Frames a second" name="fps" max=${mostFps} placeholder="5"
    hint="Fewer cost less, but quick walkers may be missed." />
  <${NumberField} label="Longest side, px" name="max_side" min="64" max="4096" step="1" placeholder="automatic"
    hint="Raise it to find smaller heads, or lower it for speed." />
`;

export const FaultFields = () => html`
  <${NumberField} label="Frozen after, s" name="frozen_after_s" placeholder="20"
    hint="A picture that stays the same this long is a fault. 0 is never." />
  <${NumberField} label="Moved after, s" name="moved_after_s" placeholder="6"
    hint="A camera that stays turned this long is a fault. Give 0 if it is meant to move." />
`;

export const CounterField = () => html`
  <${Choice} label="Count by" name="counter" options=${COUNTERS}
    hint="Density is for crowds so thick that heads hide each other." />
`;

export const ThresholdField = () => html`
  <${NumberField} label="Threshold" name="threshold" placeholder="automatic"
    hint="From 0.05 to under 1. A lower one finds more heads, and more false ones." />
`;

export const TrackingFields = () => html`
  <${Toggle} label="Economy" name="economy"
    hint="It analyses only what has changed, and scales large heads down. Switch it off to analyse every pixel of every frame." />
  <${Toggle} label="Follow heads that were missed" name="carry" />
  <${Toggle} label="Tell people apart by their looks" name="reid" />
`;

export const GroupField = () => html`
  <${TextField} label="Group" name="group" maxlength="64" hint="Cameras of one group recognise the same people." />
`;

export function ModelField() {
  /** @type {Model[]} */
  const models = useList("models").last ?? [];
  const named = models.map(({ name, taught }) => [name, taught ? `${name}, taught ${moment(taught.time)}` : name]);
  return html`
    <${Choice} label="Model" name="model" options=${[[null, "The service's own"], ...named]}
      hint="It finds the heads. You can teach one of your own." />
  `;
}
