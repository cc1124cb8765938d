// The frame around every page: the menu, the banners, signing in, and the dialog.

import { useErrorBoundary, useLayoutEffect, useRef } from "preact/hooks";
import { useLoad } from "../data/load.js";
import { session, unlock } from "../data/session.js";
import { useStore } from "../data/store.js";
import { Pending } from "../ui/basics.js";
import { Dialog } from "../ui/dialog.js";
import { html } from "../ui/html.js";
import { Banners } from "./banners.js";
import { PAGES } from "./pages.js";
import { route } from "./router.js";
import { SessionControls, SignIn } from "./sign-in.js";

const MENU = PAGES.filter((page) => page === PAGES.find(({ section }) => section === page.section));

export function App() {
  const { access, locked } = useStore(session);
  const { visit, name, ...props } = useStore(route);
  const { section, Page, bare } = PAGES.find(({ path }) => path === (props.id ? `${name}/:id` : name)) ?? PAGES[0];
  const main = useRef(/** @type {HTMLElement | null} */ (null));

  const first = useLoad(access || locked ? null : "access", { everyMs: 2000 });
  useLayoutEffect(() => {
    if (first.value) unlock(first.value);
  }, [first.value]);
  useLayoutEffect(() => {
    document.title = `${section} · headcount`;
    if (visit) main.current?.focus({ preventScroll: true });
  }, [visit, section]);

  const links = MENU.map(
    (page) =>
      html`<a href="#/${page.path}" aria-current=${page.section === section ? "page" : null}>${page.section}</a>`,
  );
  // While the console asks for a token, the page is only hidden, so that what was typed there is kept.
  const isBare = Boolean(bare && access && !locked);
  return html`
    <header hidden=${isBare}>
      <a class="brand" href="#/"><img src="console/icon.svg" alt="" />headcount</a>
      <nav>${links}</nav>
      <${SessionControls} />
    </header>
    ${!isBare && html`<${Banners} active=${Boolean(access)} error=${first.error} />`}
    ${locked && html`<${SignIn} />`}
    <main ref=${main} tabindex="-1" hidden=${locked}>
      ${access && html`<${Guarded} key=${visit}><${Page} ...${props} /><//>`}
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
