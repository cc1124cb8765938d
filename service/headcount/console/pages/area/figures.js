// An area's figures, as its card and its page show them.

import { explainCount } from "../../logic/areas.js";
import { duration, joined, moment, people } from "../../logic/words.js";
import { Figure } from "../../ui/basics.js";
import { html } from "../../ui/html.js";

/** @param {{ area: import("../../types.js").Area, isLive: boolean }} props */
export function AreaFigures({ area, isLive }) {
  const now = isLive ? area : null;
  const hasDoors = area.doors.length > 0;
  const notes = joined([
    hasDoors && now?.since && `In and out since ${moment(now.since)}`,
    typeof now?.density === "number" && `Up to ${now.density} people a m²`,
    now?.dwell_s && `Longest stay ${duration(now.dwell_s)}`,
    now?.wait_s && `Expected wait ${duration(now.wait_s)}`,
  ]);
  return html`
    <div class="row figures">
      <${Figure} value=${now?.count} unit="${people(now?.count)} inside" />
      ${hasDoors && html`<${Figure} value=${now?.in} unit="in" lesser /><${Figure} value=${now?.out} unit="out" lesser />`}
    </div>
    <p class="quiet sum">${(now && explainCount(now)) || null}</p>
    <p class="quiet">${notes || null}</p>
  `;
}
