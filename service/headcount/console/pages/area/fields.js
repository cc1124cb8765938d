// The fields of an area, which adding and changing one share.

import { countedTwice } from "../../logic/areas.js";
import { byTitle, title } from "../../logic/words.js";
import { Warnings } from "../../ui/basics.js";
import { Choice, FieldFrame, NameField, TextField, TimezoneField, Toggle, useField } from "../../ui/fields.js";
import { html } from "../../ui/html.js";

/** @import { AreaParts, Camera, Named } from "../../types.js" */

export const NO_PARTS = { zones: [], doors: [] };
const WAYS = [
  [null, "Not a door of this area"],
  ...Object.entries({ in: "Its arrow leads in", out: "Its arrow leads out" }),
];

/** @param {{ cameras: Camera[], isNew?: boolean }} props */
export const AreaFields = ({ cameras, isNew }) => html`
  <${NameField} label="Area name" required=${isNew} placeholder="Shop" />
  <p class="quiet">
    Choose the doors, and the area counts those who came in less those who went out.
    Tick zones or whole pictures, and it sums the people in them instead.
  </p>
  <${PartsField} cameras=${cameras} />
  <div class="fields">
    <${TextField} label="Reset daily at" name="reset_at" type="time"
      hint="Choose a time when the area is empty, so that errors at doors do not add up." />
    <${TimezoneField} placeholder="the service's" />
  </div>
`;

/**
 * The form's value `parts`, which holds the area's zones and doors.
 * @param {{ cameras: Camera[] }} props
 */
function PartsField({ cameras }) {
  const { value, set, frame, group } = useField({ name: "parts", label: "Doors and zones" }, null);
  const { zones, doors } = /** @type {AreaParts} */ (value);

  /** @type {(camera: string, line: Named) => unknown} */
  function doorChoice(camera, line) {
    const door = doors.find((each) => each.camera === camera && each.line === line.id);
    const others = doors.filter((each) => each !== door);
    /** @param {string | null} way */
    const choose = (way) =>
      set({ zones, doors: way ? [...others, { camera, line: line.id, reverse: way === "out" }] : others });
    const way = door && (door.reverse ? "out" : "in");
    return html`<${Choice} key=${line.id} label=${title(line)} options=${WAYS} value=${way} onChange=${choose} />`;
  }

  /** @type {(camera: string, zone: string | null, label: string) => unknown} */
  function zoneToggle(camera, zone, label) {
    const others = zones.filter((each) => each.camera !== camera || (each.zone ?? null) !== zone);
    /** @param {boolean} on */
    const tick = (on) => set({ zones: on ? [...others, { camera, zone }] : others, doors });
    return html`<${Toggle} key=${zone} label=${label} value=${others.length < zones.length} onChange=${tick} />`;
  }

  const boxes = byTitle(cameras).map(
    (camera) => html`
      <fieldset key=${camera.id}>
        <legend>${title(camera)}</legend>
        <div class="fields">${camera.lines.map((line) => doorChoice(camera.id, line))}</div>
        <div class="row">
          ${zoneToggle(camera.id, null, "Whole picture")}
          ${camera.zones.map((zone) => zoneToggle(camera.id, zone.id, title(zone)))}
        </div>
      </fieldset>
    `,
  );
  return html`
    <${FieldFrame} ...${frame} caption="">
      <div class="stack parts" ...${group}>${boxes}<${Warnings} warnings=${countedTwice(zones, cameras)} /></div>
    <//>
  `;
}
