// The frame around every page: the menu, the banners, signing in, and the dialog.

import { useErrorBoundary, useLayoutEffect, useRef } from "preact/hooks";
import { useLoad } from "../data/load.js";
import { session, unlock } from "../data/session.js";
import { useStore } from "../data/store.js";
import { same } from "../logic/lists.js";
import { reaches } from "../logic/roles.js";
import { Notice, Pending } from "../ui/basics.js";
import { Dialog } from "../ui/dialog.js";
import { html } from "../ui/html.js";
import { Banners } from "./banners.js";
import { PAGES } from "./pages.js";
import { route } from "./router.js";
import { SessionControls, SignIn } from "./sign-in.js";

const MENU = PAGES.filter((page) => !page.unlisted && page === PAGES.find(({ section }) => section === page.section));

export function App() {
  const { access, locked } = useStore(session);
  const { visit, name, ...props } = useStore(route);
  const row = PAGES.find(({ path }) => path === (props.id ? `${name}/:id` : name)) ?? PAGES[0];
  const { section, Page, bare, role = "figures" } = row;
  const main = useRef(/** @type {HTMLElement | null} */ (null));

  // It is asked again and again, because an admin may change the role.
  const caller = useLoad(locked ? null : "session", { everyMs: 15_000 });
  useLayoutEffect(() => {
    if (caller.value && !same(caller.value, session.value.access)) unlock(caller.value);
  }, [caller.value]);
  useLayoutEffect(() => {
    document.title = `${section} · headcount`;
    if (visit) main.current?.focus({ preventScroll: true });
  }, [visit, section]);

  const links = MENU.filter((page) => reaches(access?.role ?? "figures", page.role ?? "figures")).map(
    (page) =>
      html`<a href="#/${page.path}" aria-current=${page.section === section ? "page" : null}>${page.section}</a>`,
  );
  const isBare = Boolean(bare && access && !locked);
  const page = reaches(access?.role, role)
    ? html`<${Page} ...${props} />`
    : html`<h1>Not allowed</h1><${Notice} kind="warn">This page needs the role ${role}, and yours is ${access?.role}.<//>`;
  // While the console asks to sign in, the page is only hidden, so that what was typed there is kept.
  return html`
    <header hidden=${isBare}>
      <a class="brand" href="#/"><img src="console/icon.svg" alt="" />headcount</a>
      <nav>${links}</nav>
      <${SessionControls} />
    </header>
    ${!isBare && html`<${Banners} active=${Boolean(access)} error=${access ? null : caller.error} />`}
    ${locked && html`<${SignIn} />`}
    <main ref=${main} tabindex="-1" hidden=${locked}>
      ${access && html`<${Guarded} key=${visit}>${page}<//>`}
    </main>
    <${Dialog} />
  `;
}

/**
 * A page that fails says so, instead of standing still with figures that look live.
 * @param {{ children: import("../types.js").Children }} props
 */
function Guarded({ children }) {
  const [error] = useErrorBoundary((fault) => reportError(fault));
  return html`<div class="stack">${error ? html`<${Pending} error=${error} />` : children}</div>`;
}
