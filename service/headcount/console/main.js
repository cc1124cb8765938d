// The console's entry point.

import { render } from "preact";
import { App } from "./shell/app.js";
import { followAddress } from "./shell/router.js";
import { html } from "./ui/html.js";

followAddress();
render(html`<${App} />`, document.body);
