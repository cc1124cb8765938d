// One area: its figures, its parts, its alerts, its history and its settings.

import { list, send } from "../../data/http.js";
import { useList, useLoad } from "../../data/load.js";
import { change } from "../../data/save.js";
import { useAccess } from "../../data/session.js";
import { partsOf, warningsOf, withoutGone } from "../../logic/areas.js";
import { statusOf } from "../../logic/errors.js";
import { quoted, title } from "../../logic/words.js";
import { navigate } from "../../shell/router.js";
import { Button, Card, IdNote, Notice, PageHeading, Pending, Status, Warnings } from "../../ui/basics.js";
import { confirmed } from "../../ui/dialog.js";
import { NumberField } from "../../ui/fields.js";
import { Action, Form, FormButtons, Slot, useForm, useSlot } from "../../ui/form.js";
import { html } from "../../ui/html.js";
import { History } from "../history.js";
import { Rules } from "../rules.js";
import { AreaFields } from "./fields.js";
import { AreaFigures } from "./figures.js";
import { OpeningHours } from "./opening-hours.js";
import { SentReports } from "./reports.js";
import { Sales } from "./sales.js";

/** @import { Area, Camera, PageProps } from "../../types.js" */

/** @param {PageProps} props */
export function AreaPage({ id }) {
  const path = `areas/${id}`;
  const { write, operate, mayChange } = useAccess();
  /** @type {import("../../data/load.js").Loaded<Area>} */
  const { value: live, last: area, error } = useLoad(path, { everyMs: 1000 });
  const cameras = useList("cameras", { everyMs: 1000 });
  const [editing, resetting] = [useSlot(), useSlot()];
  if (!area || !cameras.last) return html`<${Pending} error=${error ?? cameras.error} />`;

  const deleted = html`<${Notice} kind="bad">This area has been deleted. <a href="#/areas">All areas</a><//>`;
  const editForm = html`<${EditArea} area=${area} cameras=${cameras.last} onClose=${editing.close} />`;
  const mayReset = operate && area.doors.length > 0;
  const isFixed = write && area.read_only;
  return html`
    <${PageHeading} title=${title(area)}>
      ${mayChange(area) && html`<${Button} onClick=${() => editing.open(true)}>Edit area<//>`}
    <//>
    ${statusOf(error) === 404 && deleted}
    ${live && html`<${Warnings} warnings=${warningsOf(live, cameras.last)} />`}
    ${mayChange(area) && html`<${Slot} slot=${editing} class="card narrow">${editForm}<//>`}
    <div class="grid even">
      <${Card} title="Now" actions=${mayReset && html`<${Button} onClick=${() => resetting.open(true)}>Reset<//>`}>
        <${AreaFigures} area=${area} isLive=${Boolean(live)} />
        ${mayReset && html`<${Slot} slot=${resetting}><${ResetArea} area=${area} onClose=${resetting.close} /><//>`}
      <//>
      <${Card} title="Counted at">
        <div class="rows">
          ${partsOf(area, cameras.last).map((part) => html`<${Part} part=${part} isLive=${Boolean(cameras.value)} />`)}
        </div>
      <//>
      <${Rules} path=${path} owner=${area} />
      <${OpeningHours} area=${area} />
      <${SentReports} path=${path} area=${area} />
      ${write && area.doors.length > 0 && html`<${Sales} area=${area} />`}
    </div>
    <${History} path=${path} owner=${area} />
    ${isFixed && html`<p class="quiet">This area is set in the config file, so it cannot be changed here.</p>`}
  `;
}

/** @param {{ part: ReturnType<typeof partsOf>[number], isLive: boolean }} props */
function Part({ part: { owner, label, gone, line, reverse }, isLive }) {
  const role = line ? `A door, whose arrow leads ${reverse ? "out" : "in"}` : "The people in it are summed";
  return html`
    <div class="row">
      <div class="grow">
        ${owner ? html`<a href="#/cameras/${owner.id}">${label}</a>` : label}
        <p class="quiet">${role}</p>
      </div>
      <${Status} word=${gone ? "deleted" : isLive ? owner?.status : "unknown"} />
    </div>
  `;
}

/** @param {Area} area */
const forForm = (area) => ({ ...area, parts: { zones: area.zones, doors: area.doors } });

/** @param {{ area: Area, cameras: Camera[], onClose: () => void }} props */
function EditArea({ area, cameras, onClose }) {
  const form = useForm(forForm(area));
  const path = `areas/${area.id}`;

  async function save() {
    const present = await list("cameras");
    await change(path, (stored) => {
      const { parts, ...changes } = form.changesTo(forForm(stored));
      // Saving also takes out the parts that have been deleted, which the form does not offer.
      const isBroken = partsOf(stored, present).some((part) => part.gone);
      return { ...changes, ...((parts || isBroken) && withoutGone(parts ?? stored, present)) };
    });
    onClose();
  }
  async function remove() {
    if (!(await confirmed(`Delete the area ${quoted(title(area))}?`, ["Its alerts and totals go with it."]))) return;
    await send("DELETE", path);
    navigate("areas");
  }
  return html`
    <${Form} form=${form} onSubmit=${save}>
      <${AreaFields} cameras=${cameras} />
      <${FormButtons} submit="Save area" onCancel=${onClose}>
        <${IdNote} id=${area.id} />
        <${Action} class="danger" run=${remove}>Delete area<//>
      <//>
    <//>
  `;
}

/** @param {{ area: Area, onClose: () => void }} props */
function ResetArea({ area, onClose }) {
  const form = useForm({ count: 0 });
  async function reset() {
    await send("POST", `areas/${area.id}/reset`, form.values);
    onClose();
  }
  const hint = "In and out start again from 0.";
  const what = area.zones.length
    ? html`<p>${hint} The number inside stays, because it is counted in the zones.</p>`
    : html`<${NumberField} label="People inside now" name="count" step="1" required hint=${hint} />`;
  return html`
    <${Form} form=${form} onSubmit=${reset}>${what}<${FormButtons} submit="Reset the count" onCancel=${onClose} /><//>
  `;
}
