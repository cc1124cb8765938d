// The alerts that fire, and all stored events, newest first, in pages and with filters.

import { useList, useLoad } from "../data/load.js";
import { describeEvent, ownerPath, ownersOf, placeOf } from "../logic/alerts.js";
import { BROWSER_TIMEZONE } from "../logic/calendar.js";
import { withoutNulls } from "../logic/lists.js";
import { title } from "../logic/words.js";
import { Card, LoadError, Status } from "../ui/basics.js";
import { Choice, TextField } from "../ui/fields.js";
import { html } from "../ui/html.js";
import { usePaging } from "../ui/paging.js";
import { DestinationsCard } from "./destinations.js";

/** @import { Area, Camera, ServiceEvent } from "../types.js" */
/** @typedef {Map<string, Camera | Area>} Owners by their path */

const PAGE_SIZE = 50;
const KINDS = [
  [null, "Everything"],
  ...Object.entries({
    alert: "Alerts",
    status: "Changes of status",
    loss: "Losses of data",
    teaching: "Self-teaching",
  }),
];

export function EventsPage() {
  const firing = useList("alerts", { everyMs: 2000 }).value;
  const cameras = useList("cameras", { everyMs: 5000 }).last ?? [];
  const areas = useList("areas", { everyMs: 5000 }).last ?? [];
  const owners = ownersOf({ cameras, areas });
  return html`
    <h1>Events</h1>
    <${Card} title="Firing now">
      <${EventRows} events=${firing?.toReversed()} owners=${owners} none="No alert is firing." />
    <//>
    <${PastEvents} owners=${owners} />
    <${DestinationsCard} />
  `;
}

/** @param {{ owners: Owners }} props */
function PastEvents({ owners }) {
  const { filters, filter, before, pager } = usePaging();
  const { place, ...others } = filters;
  const [kind, id] = place?.split("/") ?? [];
  const asked = { ...others, [kind === "areas" ? "area" : "camera"]: id, before };
  const query = new URLSearchParams({
    order: "desc",
    limit: `${PAGE_SIZE}`,
    timezone: BROWSER_TIMEZONE,
    ...withoutNulls(asked),
  });
  const isBackwards = filters.from && filters.to && filters.from >= filters.to;
  const page = useLoad(isBackwards ? null : `events?${query}`, { everyMs: 2000 });

  const places = [...owners].map(([path, owner]) => [path, `${title(owner)}${"doors" in owner ? " (area)" : ""}`]);
  const none = Object.values(filters).some(Boolean) ? "No event fits these filters." : "Nothing has happened yet.";
  return html`
    <${Card} title="Recent" class="past" actions=${pager(page)}>
      <div class="fields when">
        <${Choice} label="Show" options=${KINDS} ...${filter("type")} />
        <${Choice} label="Camera or area" options=${[[null, "All"], ...places]} ...${filter("place")} />
        <${TextField} label="From" type="datetime-local" ...${filter("from")} />
        <${TextField} label="To" type="datetime-local" ...${filter("to")}
          problem=${isBackwards ? "Choose a time after “From”." : null} />
      </div>
      <${LoadError} error=${page.error} />
      <${EventRows} events=${page.error || isBackwards ? null : page.last?.items} owners=${owners} none=${none} />
    <//>
  `;
}

/**
 * An alert that fired goes by its severity.
 * @param {{ event: ServiceEvent }} props
 */
export const EventStatus = ({ event: { state, status, severity = "warning" } }) =>
  html`<${Status} word=${state === "firing" ? severity : (state ?? status ?? "other")} />`;

/** @param {{ events?: ServiceEvent[] | null, owners: Owners, none: string }} props */
function EventRows({ events, owners, none }) {
  if (!events?.length) return html`<p class="quiet">${events ? none : "–"}</p>`;
  const rows = events.map((event) => {
    const owner = owners.get(ownerPath(event));
    const place = placeOf(event, owner);
    const handling = event.acknowledged ? `Acknowledged by ${event.acknowledged.by}` : "Not acknowledged";
    const details = event.state === "firing" && html`<a key="details" href="#/events/${event.id}">${handling}</a>`;
    return html`
      <div key=${event.id} class="event">
        <time class="quiet" datetime=${event.time}>${new Date(event.time).toLocaleString()}</time>
        <${EventStatus} event=${event} />
        <p>${owner ? html`<a href="#/${ownerPath(event)}">${place}</a>` : place} ${describeEvent(event)} ${details}</p>
      </div>
    `;
  });
  return html`<div class="rows">${rows}</div>`;
}
