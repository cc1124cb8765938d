// Where alerts and reports go: the field that chooses destinations, and the card that tests them.

import { send } from "../data/http.js";
import { useList } from "../data/load.js";
import { useAccess } from "../data/session.js";
import { listed, sentence, title, titleIn } from "../logic/words.js";
import { Card, Notice } from "../ui/basics.js";
import { Ticks } from "../ui/fields.js";
import { Action, Outcome, useForm } from "../ui/form.js";
import { html } from "../ui/html.js";

/** @import { Destination } from "../types.js" */

const NONE = "The config file names no destinations yet, such as a mailbox or a chat.";

/** @type {() => Destination[] | null} */
export const useDestinations = () => useList("destinations", { everyMs: 10_000 }).last;

export function NotifyField() {
  const destinations = useDestinations();
  const options = destinations?.map((each) => [each.id, title(each)]) ?? [];
  return html`<${Ticks} label="Send to" name="notify" options=${options} hint=${destinations?.length === 0 && NONE} />`;
}

/** @param {{ ids?: string[], destinations: Destination[] | null }} props */
export function SentTo({ ids, destinations }) {
  if (!ids?.length || !destinations) return null;
  const problems = ids.map((id) => {
    const found = destinations.find((each) => each.id === id);
    return found ? found.error : `the config has no destination ${id}, so nothing is sent there`;
  });
  return html`
    <p class="quiet">Sent to ${listed(ids.map((id) => titleIn(destinations, id)))}.</p>
    ${problems.map((problem) => problem && html`<${Notice} kind="warn">${sentence(problem)}<//>`)}
  `;
}

export function DestinationsCard() {
  const destinations = useDestinations();
  const rows = destinations?.map((each) => html`<${DestinationRow} key=${each.id} destination=${each} />`);
  return html`
    <${Card} title="Destinations">
      ${rows?.length === 0 ? html`<p class="quiet">${NONE}</p>` : html`<div class="rows">${rows}</div>`}
    <//>
  `;
}

/** @param {{ destination: Destination }} props */
function DestinationRow({ destination }) {
  const { write } = useAccess();
  const form = useForm();
  async function test() {
    form.tell("Sending…");
    await send("POST", `destinations/${destination.id}/test`);
    return "The test was sent.";
  }
  return html`
    <div class="row">
      <div class="grow">
        <b>${title(destination)}</b>
        ${destination.builtin_alerts && html`<p class="quiet">It hears of every camera's faults.</p>`}
        ${destination.error && html`<${Notice} kind="warn">${sentence(destination.error)} It is tried again.<//>`}
        <${Outcome} form=${form} />
      </div>
      ${write && html`<${Action} form=${form} run=${test}>Send a test<//>`}
    </div>
  `;
}
