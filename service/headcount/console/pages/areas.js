// Every area with its figures, and the form that adds one.

import { useState } from "preact/hooks";
import { useList } from "../data/load.js";
import { creator } from "../data/save.js";
import { useAccess } from "../data/session.js";
import { warningsOf } from "../logic/areas.js";
import { BROWSER_TIMEZONE } from "../logic/calendar.js";
import { byTitle, title } from "../logic/words.js";
import { navigate } from "../shell/router.js";
import { Button, PageHeading, Pending, Warnings } from "../ui/basics.js";
import { IdField } from "../ui/fields.js";
import { Form, FormButtons, Slot, useForm, useSlot } from "../ui/form.js";
import { html } from "../ui/html.js";
import { AreaFields, NO_PARTS } from "./area/fields.js";
import { AreaFigures } from "./area/figures.js";

/** @import { Area, Camera } from "../types.js" */

const NONE_YET =
  "There is no area yet. An area, such as a shop, counts the people who are inside it over one or more cameras.";

export function AreasPage() {
  const areas = useList("areas", { everyMs: 1000 });
  const cameras = useList("cameras", { everyMs: 1000 });
  if (!areas.last || !cameras.last) return html`<${Pending} error=${areas.error ?? cameras.error} />`;
  return html`<${Areas} areas=${areas.last} cameras=${cameras.last} isLive=${Boolean(areas.value)} />`;
}

/** @param {{ areas: Area[], cameras: Camera[], isLive: boolean }} props */
function Areas({ areas, cameras, isLive }) {
  const { write } = useAccess();
  const slot = useSlot(!areas.length && cameras.length ? true : null);
  const cards = byTitle(areas).map(
    (area) => html`
      <a key=${area.id} class="card" href="#/areas/${area.id}">
        <h2>${title(area)}</h2>
        <${AreaFigures} area=${area} isLive=${isLive} />
        ${isLive && html`<${Warnings} warnings=${warningsOf(area, cameras)} />`}
      </a>
    `,
  );
  return html`
    <${PageHeading} title="Areas">
      ${write && html`<${Button} class="primary" onClick=${() => slot.open(true)}>New area<//>`}
    <//>
    <p class="quiet">${!areas.length && NONE_YET}</p>
    ${write && html`<${Slot} slot=${slot} class="card narrow"><${NewArea} cameras=${cameras} onClose=${slot.close} /><//>`}
    <div class="grid wide">${cards}</div>
  `;
}

/** @param {{ cameras: Camera[], onClose: () => void }} props */
function NewArea({ cameras, onClose }) {
  const form = useForm({ timezone: BROWSER_TIMEZONE, parts: NO_PARTS });
  const [create] = useState(() => creator("areas"));
  async function add() {
    const { parts, ...settings } = form.values;
    navigate(`areas/${await create({ ...settings, ...parts })}`);
  }
  return html`
    <${Form} form=${form} onSubmit=${add}>
      <h2>New area</h2>
      <${AreaFields} cameras=${cameras} isNew />
      <${IdField} />
      <${FormButtons} submit="Add area" onCancel=${onClose} />
    <//>
  `;
}
