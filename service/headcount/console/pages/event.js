// One event: what happened, who acknowledged it, and its pictures.

import { send } from "../data/http.js";
import { useLoad } from "../data/load.js";
import { useAccess } from "../data/session.js";
import { describeEvent, ownerPath, placeOf } from "../logic/alerts.js";
import { Card, PageHeading, Pending } from "../ui/basics.js";
import { TextField } from "../ui/fields.js";
import { Form, Submit, useForm } from "../ui/form.js";
import { html } from "../ui/html.js";
import { EventStatus } from "./events.js";
import { Incidents } from "./incident.js";

/** @import { PageProps, ServiceEvent } from "../types.js" */

/** @param {PageProps} props */
export function EventPage({ id }) {
  /** @type {import("../data/load.js").Loaded<ServiceEvent>} */
  const { last: event, error } = useLoad(`events/${id}`, { everyMs: 2000 });
  const owner = useLoad(event?.camera || event?.area ? ownerPath(event) : null, { everyMs: 2000 }).last;
  const { pictures } = useAccess();
  if (!event) return html`<${Pending} error=${error} />`;
  const mayHavePictures = pictures && owner && event.state === "firing" && event.measure !== "status";
  const place = placeOf(event, owner);
  return html`
    <${PageHeading} title=${event.name ?? `Event ${event.id}`}><a href="#/events">All events</a><//>
    <div class="card">
      <div class="row"><${EventStatus} event=${event} /><time datetime=${event.time}>${new Date(event.time).toLocaleString()}</time></div>
      <p>${owner ? html`<a href="#/${ownerPath(event)}">${place}</a>` : place} ${describeEvent(event)}</p>
    </div>
    ${event.state === "firing" && html`<${Acknowledgement} event=${event} />`}
    ${mayHavePictures && html`<${Incidents} event=${event} owner=${owner} />`}
  `;
}

/** @param {{ event: ServiceEvent }} props */
function Acknowledgement({ event: { id, acknowledged } }) {
  const { operate } = useAccess();
  const form = useForm();
  async function acknowledge() {
    await send("POST", `events/${id}/acknowledge`, form.given);
    form.reset();
  }
  const said = acknowledged
    ? html`
        <p>Acknowledged by <b>${acknowledged.by}</b> on ${new Date(acknowledged.time).toLocaleString()}.</p>
        <p class="quiet">${acknowledged.note || null}</p>
      `
    : html`<p class="quiet">Nobody has acknowledged this alert.</p>`;
  // A note that is being typed stays, also if someone else comes first.
  const asking = html`
    <${Form} form=${form} onSubmit=${acknowledge}>
      <${TextField} label="Note" name="note" maxlength="1000" hint="What is being done about it." />
      <div class="row"><${Submit}>Acknowledge<//></div>
    <//>
  `;
  return html`
    <${Card} title="Acknowledgement">
      <div role="status">${said}</div>
      ${operate && (!acknowledged || form.isEdited) && asking}
    <//>
  `;
}
