// All areas side by side, in the order of one figure.

import { SHOWN } from "../../logic/report-choice.js";
import { Card, Scroller } from "../../ui/basics.js";
import { html } from "../../ui/html.js";
import { COLUMNS, DOUBTS, growth, marked } from "./figures.js";

/** @import { Headline } from "../../types.js" */
/** @import { Shown } from "../../logic/report-choice.js" */

/** @param {{ areas: Headline[], shown: Shown, compare: string, isBusy: boolean }} props */
export function Ranking({ areas, shown, compare, isBusy }) {
  const columns = COLUMNS.filter(([name]) => name === shown || areas.some((area) => area[name]));
  /** @type {(area: Headline, n: number) => unknown} */
  function row(area, n) {
    const link = new URLSearchParams({ of: `areas/${area.id}`, from: area.first_day, to: area.last_day, compare });
    return html`
      <tr key=${area.id}>
        <th scope="row">${area[shown] !== null && `${n + 1}. `}<a href="#/reports?${link}">${area.name}</a></th>
        ${columns.map(([name, , write]) => html`<td>${marked(area[name], name === shown ? area.doubt : null, write)}</td>`)}
        <td>${marked(area.typical_day.in, area.typical_day.doubt)}</td>
        <td>${growth(area.change?.[shown] ?? null)}</td>
      </tr>
    `;
  }
  const headings = ["Area", ...columns.map(([, label]) => label), "In on a typical day", "Change"];
  return html`
    <div aria-busy=${isBusy}>
      <${Card} title="By ${SHOWN[shown].toLowerCase()}">
        <${Scroller} label="The ranking">
          <table class="days figures">
            <thead><tr>${headings.map((text) => html`<th scope="col">${text}</th>`)}</tr></thead>
            <tbody>${areas.map(row)}</tbody>
          </table>
        <//>
        <p class="hint">
          Each area has its own opening hours. The change is given only where both spans were seen nearly whole.
          ${Object.values(DOUBTS).map(([mark, meaning]) => ` ${mark} ${meaning}.`)}
        </p>
      <//>
    </div>
  `;
}
