// The template tag that all components are written with. A value only ever becomes text, never mark-up.

import htm from "htm";
import { h } from "preact";

export const html = htm.bind(h);
