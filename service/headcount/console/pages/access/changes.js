// Who changed what and when, and who looked at stored pictures: newest first, in pages and with filters.

import { useLoad } from "../../data/load.js";
import { withoutNulls } from "../../logic/lists.js";
import { Card, LoadError } from "../../ui/basics.js";
import { Choice, TextField } from "../../ui/fields.js";
import { html } from "../../ui/html.js";
import { usePaging } from "../../ui/paging.js";

/** @typedef {{ field: string, old: unknown, new: unknown }} Difference */
/** @typedef {{ id: number, time: string, who: string, kind: string, action: string, subject: string, fields: Difference[] }} Change */

const PAGE_SIZE = 50;
const MOST_UNFOLDED = 6;
const ACTIONS = [
  [null, "Everything"],
  ...Object.entries({ added: "Additions", changed: "Changes", deleted: "Deletions", looked: "Looks at pictures" }),
];
/** @type {Record<string, string>} */
const VERBS = { looked: "looked at pictures of", acknowledge: "acknowledged", stop: "stopped" };
/** @type {Record<string, string>} */
const KINDS = { key: " (a key)", local: " (nobody had to sign in)", command: " (at the command line)" };

export function ChangesPage() {
  const { filters, filter, before, pager } = usePaging();
  const query = new URLSearchParams({ limit: `${PAGE_SIZE}`, ...withoutNulls({ ...filters, before }) });
  // A filter that few entries fit makes the service read them all.
  const page = useLoad(`changes?${query}`, { everyMs: 15_000 });
  /** @type {Change[] | undefined} */
  const changes = page.error ? undefined : page.last?.items;
  const none = Object.values(filters).some(Boolean) ? "No change fits these filters." : "Nothing has been changed yet.";
  return html`
    <h1>Changes</h1>
    <${Card} title="Who did what" class="past" actions=${pager(page)}>
      <div class="fields when">
        <${Choice} label="Show" options=${ACTIONS} ...${filter("action")} />
        <${TextField} label="Who" hint="A user's or a key's whole name." ...${filter("who")} />
        <${TextField} label="What" hint="Such as users, or cameras/door." ...${filter("subject")} />
      </div>
      <${LoadError} error=${page.error} />
      <div class="rows">${changes?.map((change) => html`<${Row} key=${change.id} change=${change} />`)}</div>
      <p class="quiet">${changes?.length === 0 && none}</p>
    <//>
  `;
}

/** @param {unknown} value */
const worded = (value) => (typeof value === "string" ? value : value === null ? "nothing" : JSON.stringify(value));

/** @param {{ change: Change }} props */
function Row({ change: { time, who, kind, action, subject, fields } }) {
  /** @param {Difference} each */
  function values(each) {
    if (action === "added" || action === "deleted") return worded(each.new ?? each.old);
    return `${worded(each.old)} → ${worded(each.new)}`;
  }
  const list = html`<ul>${fields.map((each) => html`<li><code>${each.field}</code>: ${values(each)}</li>`)}</ul>`;
  const folded = html`<details><summary>${fields.length} values</summary>${list}</details>`;
  return html`
    <div class="change">
      <time class="quiet" datetime=${time}>${new Date(time).toLocaleString()}</time>
      <div>
        <p><b>${who}</b>${KINDS[kind]} ${VERBS[action] ?? action} <code>${subject}</code></p>
        ${fields.length > MOST_UNFOLDED ? folded : fields.length > 0 && list}
      </div>
    </div>
  `;
}
