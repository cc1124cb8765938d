// The API's reference. It is shown inside the console, so that it can use the token.

import { authorization, call } from "./api.js";
import { fill, h } from "./dom.js";

let loading;

const loaded = (what, properties) => new Promise((onload) => document.head.append(h(what, { ...properties, onload })));

export async function referencePage(root) {
  const spec = await call("../openapi.json");
  loading ??= Promise.all([
    loaded("link", { rel: "stylesheet", href: "console/swagger/swagger-ui.css" }),
    loaded("script", { src: "console/swagger/swagger-ui-bundle.js" }),
  ]);
  await loading;
  const domNode = h(".card.reference");
  fill(root, domNode);
  SwaggerUIBundle({
    domNode,
    spec: { ...spec, servers: [{ url: new URL(".", location).href.slice(0, -1) }] },
    validatorUrl: null,
    // The command that it shows would put the token on the screen.
    showMutatedRequest: false,
    requestInterceptor: (request) => ({ ...request, credentials: "omit", headers: { ...authorization(), ...request.headers } }),
  });
}
