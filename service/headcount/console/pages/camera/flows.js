// From where to where people went between a camera's zones: arrows for its picture, and a table.

import { useState } from "preact/hooks";
import { downloadCsv, get } from "../../data/http.js";
import { LONG_PATIENCE_MS, useLoad } from "../../data/load.js";
import { arrowsOf } from "../../logic/shapes.js";
import { duration, moment, titleIn } from "../../logic/words.js";
import { LoadError, Scroller } from "../../ui/basics.js";
import { Choice } from "../../ui/fields.js";
import { Action, Outcome, useForm } from "../../ui/form.js";
import { html } from "../../ui/html.js";
import { SPAN_OPTIONS, SPANS } from "../history.js";

/** @import { Camera, ZoneFlow } from "../../types.js" */
/** @typedef {{ items: ZoneFlow[], start: string, observed_s: number }} FlowPage */

const HEADINGS = ["From", "To", "People", "Median time"];

/**
 * The state that the picture and the table share.
 * @param {Camera} camera
 */
export function useFlows({ id, zones }) {
  const [isWanted, show] = useState(false);
  const [span, setSpan] = useState("Last day");
  const shown = isWanted && zones.length > 1;
  const path = () => `cameras/${id}/flows?from=${new Date(SPANS[span]()).toISOString()}`;
  const { value, error } = useLoad(shown ? `${id} ${span}` : null, {
    everyMs: 10_000,
    patienceMs: LONG_PATIENCE_MS,
    load: (options) => /** @type {Promise<FlowPage>} */ (get(path(), options)),
  });
  return { shown, show, span, setSpan, path, page: value, error, arrows: arrowsOf(value?.items ?? [], zones) };
}

/** @param {{ camera: Camera, flows: ReturnType<typeof useFlows> }} props */
export function FlowTable({ camera: { zones }, flows: { span, setSpan, path, page, error } }) {
  const form = useForm();
  const rows = page?.items.map(
    ({ from, to, people, median_s }) => html`
      <tr key="${from} ${to}">
        <td>${titleIn(zones, from)}</td><td>${titleIn(zones, to)}</td>
        <td>${people.toLocaleString()}</td><td>${median_s === null ? "–" : duration(median_s)}</td>
      </tr>
    `,
  );
  const table = html`
    <${Scroller} label="The table of flows">
      <table class="flows">
        <thead><tr>${HEADINGS.map((text) => html`<th scope="col">${text}</th>`)}</tr></thead>
        <tbody>${rows}</tbody>
      </table>
    <//>
  `;
  const nobody = rows?.length ? "" : " Nobody went from one zone to another.";
  const note = page?.observed_s
    ? `The camera has counted for ${duration(page.observed_s)} since ${moment(page.start)}.${nobody}`
    : "Nothing was observed in this period.";
  return html`
    <div class="row inline">
      <${Choice} label="Flows of" options=${SPAN_OPTIONS} value=${span} onChange=${setSpan} />
      <${Action} form=${form} run=${() => downloadCsv(path())}>Download flows<//>
    </div>
    ${rows?.length ? table : null}
    <p class="quiet">${page && note}</p>
    <${LoadError} error=${error} />
    <${Outcome} form=${form} />
  `;
}
