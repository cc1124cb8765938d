// The API's reference. It is shown inside the console, so that it can use the token.

import { useLayoutEffect, useRef } from "preact/hooks";
import { get } from "../data/http.js";
import { useLoad } from "../data/load.js";
import { authorization } from "../data/session.js";
import { RequestError } from "../logic/errors.js";
import { Pending } from "../ui/basics.js";
import { html } from "../ui/html.js";

/** @import { Values } from "../types.js" */

/** @type {(tag: string, properties: Values) => Promise<unknown>} */
const added = (tag, properties) =>
  new Promise((onload, fail) => {
    const onerror = () => fail(new RequestError(0));
    document.head.prepend(Object.assign(document.createElement(tag), { ...properties, onload, onerror }));
  });

/** Swagger UI is large, so it is fetched only for this page. */
async function loadSwagger() {
  if ("SwaggerUIBundle" in window) return;
  await added("link", { rel: "stylesheet", href: "console/swagger/swagger-ui.css" });
  await added("script", { src: "console/swagger/swagger-ui-bundle.js" });
}

/**
 * A plugin of Swagger UI, whose headings would otherwise skip a level.
 * @param {Values} system
 */
function routesHeading({ React: { createElement } }) {
  /** @param {unknown} Original */
  const operations = (Original) => (/** @type {Values} */ props) =>
    createElement("div", null, createElement("h2", { className: "routes" }, "Routes"), createElement(Original, props));
  return { wrapComponents: { operations } };
}

export function ReferencePage() {
  const root = useRef(null);
  const { last: spec, error } = useLoad("reference", {
    load: async (options) => (await Promise.all([get("../openapi.json", options), loadSwagger()]))[0],
  });
  useLayoutEffect(() => {
    if (!spec) return;
    SwaggerUIBundle({
      domNode: root.current,
      spec: { ...spec, servers: [{ url: new URL(".", location.href).href.slice(0, -1) }] },
      validatorUrl: null,
      defaultModelsExpandDepth: 0,
      plugins: [routesHeading],
      // The command that it shows would put the token on the screen.
      showMutatedRequest: false,
      requestInterceptor: (/** @type {Values} */ request) => ({
        ...request,
        headers: { ...authorization(), ...request.headers },
      }),
    });
  }, [spec]);
  return spec ? html`<div ref=${root} class="card reference" />` : html`<${Pending} error=${error} />`;
}
