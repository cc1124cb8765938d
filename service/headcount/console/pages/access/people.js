// The users and the keys: their lists, and the forms that add and change them.

import { useState } from "preact/hooks";
import { send } from "../../data/http.js";
import { useList } from "../../data/load.js";
import { session } from "../../data/session.js";
import { useStore } from "../../data/store.js";
import { InputError } from "../../logic/errors.js";
import { ROLES } from "../../logic/roles.js";
import { moment } from "../../logic/words.js";
import { Button, Card, LoadError, Notice } from "../../ui/basics.js";
import { confirmed } from "../../ui/dialog.js";
import { Choice, TextField } from "../../ui/fields.js";
import { Action, Form, FormButtons, Outcome, Slot, useForm, useSlot } from "../../ui/form.js";
import { html } from "../../ui/html.js";
import { NewPasswordField } from "./account.js";

/** @import { Children } from "../../types.js" */
/** @import { FormState } from "../../logic/form-state.js" */
/** @typedef {{ id: string, role: import("../../logic/roles.js").Role, created: string, has_password?: boolean }} Account */

const OPEN =
  "Nobody has to sign in, so anyone on this machine may do everything. " +
  "Add yourself as an admin first. From then on, everyone signs in.";

export function PeoplePage() {
  const isOpen = useStore(session).access?.kind === "local";
  return html`
    <h1>People and keys</h1>
    ${isOpen && html`<${Notice} kind="warn">${OPEN}<//>`}
    <div class="columns halves"><${Users} isOpen=${isOpen} /><${Keys} /></div>
  `;
}

/** @param {{ isOpen: boolean }} props */
function Users({ isOpen }) {
  /** @type {import("../../ui/form.js").SlotState<Partial<Account>>} */
  const slot = useSlot();
  /** @param {Account} user */
  const edit = (user) => html`<${Button} aria-label="Edit ${user.id}" onClick=${() => slot.open(user)}>Edit<//>`;
  const add = () => slot.open({ role: isOpen ? "admin" : "viewer" });
  return html`
    <${Card} title="People" actions=${html`<${Button} class="primary" onClick=${add}>New user<//>`}>
      <${Slot} slot=${slot}><${UserForm} user=${slot.subject} onClose=${slot.close} /><//>
      <${Accounts} path="users" tools=${edit} consequence="They are signed out everywhere at once." />
    <//>
  `;
}

/** @param {{ user: Partial<Account>, onClose: () => void }} props */
function UserForm({ user, onClose }) {
  const form = useForm({ role: user.role });
  async function save() {
    if (user.id) await send("PATCH", `users/${encodeURIComponent(user.id)}`, form.edits);
    else await send("POST", "users", form.given).catch(inWords("Use only letters, digits and . _ - + ' @"));
    onClose();
  }
  const hint = user.id
    ? "Leave it empty to keep theirs. A new one signs them out everywhere."
    : "At least 8 characters. Leave it empty only if a proxy signs people in.";
  return html`
    <${Form} form=${form} onSubmit=${save}>
      <h3>${user.id ?? "New user"}</h3>
      ${!user.id && html`<${TextField} label="User name" name="id" required maxlength="100" autocapitalize="none" />`}
      <${RoleField} form=${form} />
      <${NewPasswordField} name="password" hint=${hint} />
      <${FormButtons} submit=${user.id ? "Save" : "Add user"} onCancel=${onClose} />
    <//>
  `;
}

function Keys() {
  const slot = useSlot();
  const [made, setMade] = useState(/** @type {{ id: string, key: string } | null} */ (null));
  const shown = html`
    <${TextField} label="The key ${made?.id}" value=${made?.key} readonly hint="Copy it now. It is never shown again."
      onFocus=${(/** @type {FocusEvent} */ event) => /** @type {HTMLInputElement} */ (event.target).select()} />
    <div class="row"><${Button} onClick=${() => setMade(null)}>I have copied it<//></div>
  `;
  return html`
    <${Card} title="Keys" actions=${!made && html`<${Button} class="primary" onClick=${() => slot.open(true)}>New key<//>`}>
      <p class="quiet">A program uses a key in place of a password.</p>
      <${Slot} slot=${slot}><${KeyForm} onMade=${setMade} onClose=${slot.close} /><//>
      ${made && shown}
      <${Accounts} path="keys" consequence="Whatever uses this key stops working at once." />
    <//>
  `;
}

/** @param {{ onMade: (key: { id: string, key: string }) => void, onClose: () => void }} props */
function KeyForm({ onMade, onClose }) {
  const form = useForm({ role: "figures" });
  async function add() {
    onMade(await send("POST", "keys", form.given).catch(inWords("Use only letters from a to z, digits and . _ -")));
    onClose();
  }
  return html`
    <${Form} form=${form} onSubmit=${add}>
      <${TextField} label="Key name" name="id" required maxlength="64" hint="What uses it, such as grafana or tills." />
      <${RoleField} form=${form} />
      <${FormButtons} submit="Make key" onCancel=${onClose} />
    <//>
  `;
}

/**
 * Words the service's refusals of a name.
 * @type {(allowed: string) => (error: import("../../logic/errors.js").RequestError) => never}
 */
const inWords = (allowed) => (error) => {
  if (error.message.startsWith("id: is taken")) throw new InputError({ id: "This name is in use. Choose another." });
  throw error.objections?.some(({ loc }) => loc.at(-1) === "id") ? new InputError({ id: allowed }) : error;
};

/** @param {{ form: FormState }} props */
const RoleField = ({ form }) => html`
  <${Choice} label="Role" name="role" options=${Object.keys(ROLES).map((role) => [role, role])}
    hint="${ROLES[/** @type {Account["role"]} */ (form.get("role"))]}." />
`;

/** @param {{ path: string, consequence: string, tools?: (account: Account) => Children }} props */
function Accounts({ path, consequence, tools }) {
  /** @type {import("../../data/load.js").Loaded<Account[]>} */
  const { last, error } = useList(path, { everyMs: 5000 });
  const form = useForm();
  /** @param {string} id */
  async function remove(id) {
    if (await confirmed(`Delete ${id}?`, [consequence])) await send("DELETE", `${path}/${encodeURIComponent(id)}`);
  }
  const rows = last?.map(
    (each) => html`
      <div key=${each.id} class="row entry">
        <div class="grow">
          <b>${each.id}</b>
          <p class="quiet">${each.role} · since ${moment(each.created)}${each.has_password === false && " · no password"}</p>
        </div>
        <div class="row tools">
          ${tools?.(each)}
          <${Action} class="danger" aria-label="Delete ${each.id}" form=${form} run=${() => remove(each.id)}>Delete<//>
        </div>
      </div>
    `,
  );
  return html`
    <${LoadError} error=${error} />
    <div class="rows">${rows}</div>
    <p class="quiet">${last?.length === 0 && "There are none."}</p>
    <${Outcome} form=${form} />
  `;
}
