// The card that takes a till's export for an area, and shows what it holds before it is stored.

import { useId, useState } from "preact/hooks";
import { parsed, request } from "../../data/http.js";
import { daysName } from "../../logic/calendar.js";
import { InputError } from "../../logic/errors.js";
import { same } from "../../logic/lists.js";
import { counted, joined, listed, quoted } from "../../logic/words.js";
import { Button, Card, Folded, Notice, Scroller } from "../../ui/basics.js";
import { Choice, FieldFrame, TextField } from "../../ui/fields.js";
import { Action, Form, Slot, Submit, useForm, useSlot } from "../../ui/form.js";
import { html } from "../../ui/html.js";
import { money } from "../report/figures.js";

/** @import { Area, ImportedSales, Values } from "../../types.js" */

const MOST_BYTES = 128 << 20;
const PATIENCE_MS = 900_000;
const SHOWN_DAYS = 7;
const AUTOMATIC = [null, "As the file shows"];
const ORDERS = [AUTOMATIC, ["dmy", "Day first: 31/01"], ["mdy", "Month first: 01/31"]];
const MARKS = [AUTOMATIC, ["point", "Point: 1,234.50"], ["comma", "Comma: 1.234,50"]];
const COLUMNS = { date: "Date", time: "Time", transactions: "Transactions", amount: "Amount" };

/** @param {{ area: Area }} props */
export function Sales({ area }) {
  const slot = useSlot();
  return html`
    <${Card} title="Sales" actions=${html`<${Button} onClick=${() => slot.open(true)}>Upload sales<//>`}>
      <p class="quiet">With the till's export, reports show how many visitors bought something.</p>
      <${Slot} slot=${slot}><${SalesForm} area=${area} onClose=${slot.close} /><//>
    <//>
  `;
}

/** @param {{ area: Area, onClose: () => void }} props */
function SalesForm({ area, onClose }) {
  const [form, id] = [useForm(), useId()];
  const [file, setFile] = useState(/** @type {File | null} */ (null));
  const [seen, setSeen] = useState(/** @type {{ file: File, options: Values, found: ImportedSales } | null} */ (null));
  // What is stored must be what was previewed.
  const found = seen?.file === file && same(seen.options, form.given) ? seen.found : null;

  /** @type {(chosen: File, query: Values) => Promise<ImportedSales>} */
  async function upload(chosen, query) {
    if (chosen.size > MOST_BYTES) throw new InputError({ "": "The file is over 128 MB. Export it in parts." });
    const body = new FormData();
    body.set("file", chosen);
    const options = { method: "POST", body, signal: AbortSignal.timeout(PATIENCE_MS) };
    return parsed((await request(`areas/${area.id}/sales?${new URLSearchParams(query)}`, options)).blob);
  }
  /** @param {File | null} chosen */
  async function preview(chosen) {
    if (!chosen) throw new InputError({ "": "Choose a file first." });
    const options = form.given;
    setSeen(null);
    form.tell("Reading the file…");
    setSeen({ file: chosen, options, found: await upload(chosen, { ...options, preview: true }) });
  }
  /** @param {Event} event */
  function onFile(event) {
    const chosen = /** @type {HTMLInputElement} */ (event.currentTarget).files?.[0] ?? null;
    setFile(chosen);
    if (chosen) form.run(() => preview(chosen));
  }
  async function store() {
    if (!file || !found) return;
    form.tell("Storing the sales…");
    const { transactions } = await upload(file, { ...form.given, replace: found.needs_replace });
    setSeen(null);
    return `Stored ${counted(transactions, "transaction")}. The area's report shows its conversion.`;
  }
  const columns = Object.entries(COLUMNS).map(
    ([role, label]) =>
      html`<${TextField} label="${label} column" name="${role}_column" placeholder="automatic" suggestions=${seen?.found.header} />`,
  );
  const hint = "A CSV with a row for each receipt, or for each hour or day with its number of transactions.";
  return html`
    <${Form} form=${form} onSubmit=${() => preview(file)} unsaved=${Boolean(found?.changed)}>
      <${FieldFrame} id=${id} label="The till's export" hint=${hint}>
        <input id=${id} type="file" accept=".csv,.tsv,.txt" aria-describedby="${id}-hint" onChange=${onFile} />
      <//>
      <${Folded} summary="How to read it" open=${form.failures > 0 || found?.needs_replace}>
        <div class="fields">
          <${TextField} label="Till" name="till" hint="Only if each till has a file of its own." />
          <${Choice} label="Date order" name="date_order" options=${ORDERS} />
          <${Choice} label="Decimal mark" name="decimal" options=${MARKS} />
          ${columns}
        </div>
      <//>
      ${found && html`<${Preview} found=${found} />`}
      <div class="row">
        ${!found && html`<${Submit} disabled=${!file}>Preview<//>`}
        ${found?.changed && html`<${Action} class="primary" run=${store}>${found.needs_replace ? "Replace" : "Store"} sales<//>`}
        <${Button} onClick=${onClose}>Close<//>
      </div>
    <//>
  `;
}

/** @param {{ found: ImportedSales }} props */
function Preview({ found: { rows, transactions, refunds, amount, days, columns, changed, replaced, needs_replace } }) {
  const used = Object.entries(columns).map(([role, name]) => `${quoted(name)} as the ${role}`);
  const sums = [
    counted(transactions, "transaction"),
    refunds && counted(refunds, "refund"),
    amount !== null && `${money(amount)} in all`,
    daysName(days[0].day, days[days.length - 1].day),
  ];
  const replacing = `It takes the place of ${counted(replaced, "stored transaction")}.`;
  const unlike = " Most of those are not in this file. If it is from another till, name that under “Till”.";
  /** @param {ImportedSales["days"][number]} each */
  const row = (each) =>
    html`<tr><th scope="row">${daysName(each.day, each.day)}</th><td>${each.transactions}</td><td>${money(each.amount)}</td></tr>`;
  return html`
    <p role="status"><b>${joined(sums)}</b></p>
    <p class="quiet">Read from ${counted(rows, "row")}, with ${listed(used)}.</p>
    <${Scroller} label="The file's first days">
      <table class="days figures">
        <thead><tr>${["Day", "Transactions", "Amount"].map((text) => html`<th scope="col">${text}</th>`)}</tr></thead>
        <tbody>${days.slice(0, SHOWN_DAYS).map(row)}</tbody>
      </table>
    <//>
    ${days.length > SHOWN_DAYS && html`<p class="quiet">And ${counted(days.length - SHOWN_DAYS, "more day")}.</p>`}
    ${!changed && html`<${Notice} kind="gap">These sales are stored already.<//>`}
    ${changed && replaced > 0 && html`<${Notice} kind="warn">${replacing}${needs_replace && unlike}<//>`}
  `;
}
