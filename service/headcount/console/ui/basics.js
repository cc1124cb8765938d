// The small components that every page is made of.

import { statusOf } from "../logic/errors.js";
import { sentence } from "../logic/words.js";
import { html } from "./html.js";

/** @import { Children, Values } from "../types.js" */

/**
 * A button that submits no form.
 * @param {Values} props those of the element
 */
export const Button = (props) => html`<button type="button" ...${props} />`;

/** @param {{ word: string }} props */
export const Status = ({ word }) => html`<span class="status ${word}">${word}</span>`;

/** @param {{ kind: "warn" | "bad" | "gap", children: Children }} props */
export const Notice = ({ kind, children }) => html`<p class="notice ${kind}">${children}</p>`;

/** @param {{ warnings: import("../logic/areas.js").Warning[] }} props */
export const Warnings = ({ warnings }) => warnings.map(({ kind, text }) => html`<${Notice} kind=${kind}>${text}<//>`);

/**
 * A part of a page under a heading, with `actions` beside that.
 * @param {{ title: string, actions?: Children, class?: string, children: Children }} props
 */
export const Card = ({ title, actions, class: kind = "", children }) => html`
  <section class="card ${kind}">
    <div class="row"><h2 class="grow">${title}</h2>${actions}</div>
    ${children}
  </section>
`;

/**
 * A page's heading, with its children beside it.
 * @param {{ title: string, children?: Children }} props
 */
export const PageHeading = ({ title, children }) =>
  html`<div class="row"><h1 class="grow">${title}</h1>${children}</div>`;

/**
 * A large figure with its unit. One that is not known is a dash.
 * @param {{ value?: number | string | null, unit: string, lesser?: boolean }} props
 */
export const Figure = ({ value, unit, lesser }) => html`
  <div class=${lesser ? "figure lesser" : "figure"}>
    <span class="count">${value?.toLocaleString() ?? "–"}</span><span class="quiet">${unit}</span>
  </div>
`;

/**
 * A part that is folded away until its summary is pressed.
 * @param {{ summary: string, open?: boolean, children: Children }} props
 */
export const Folded = ({ summary, open, children }) => html`
  <details open=${open}><summary>${summary}</summary><div class="stack">${children}</div></details>
`;

/**
 * A box that scrolls sideways if it must, by keyboard too.
 * @param {{ label: string, children: Children }} props
 */
export const Scroller = ({ label, children }) =>
  html`<div class="scroll" role="group" aria-label=${label} tabindex="0">${children}</div>`;

/** @param {{ id: string }} props */
export const IdNote = ({ id }) => html`<span class="quiet grow">Its id is <code>${id}</code></span>`;

/** @param {{ error: Error | null }} props */
export const LoadError = ({ error }) => error && html`<${Notice} kind="bad">${sentence(error.message)}<//>`;

/**
 * What stands for a page until its subject has loaded: nothing, or why it has not.
 * @param {{ error: Error | null }} props
 */
export const Pending = ({ error }) =>
  error &&
  html`
    <h1>${statusOf(error) === 404 ? "Not found" : "Not available"}</h1>
    <${LoadError} error=${error} />
    <a href="#/">All cameras</a>
  `;
