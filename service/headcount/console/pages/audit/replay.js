// The picture of a recording, and the controls that play it.

import { SKIP_S } from "../../logic/player.js";
import { clock, sentence, title } from "../../logic/words.js";
import { Button } from "../../ui/basics.js";
import { Choice } from "../../ui/fields.js";
import { html } from "../../ui/html.js";
import { Picture, whyNoPicture } from "../../ui/picture.js";

/** @import { Heads, Shape } from "../../types.js" */
/** @import { Replay } from "./page.js" */

const SPEEDS = [0.25, 0.5, 1, 1.5, 2, 4, 8, 16].map((speed) => [speed, `${speed}×`]);

/**
 * `heads` are the results of some of its frames. The line that is being edited has `editing.key` as its id.
 * @param {{ replay: Replay, lines: Shape[], heads?: Heads[], editing?: import("../../ui/picture.js").Editing | null }} props
 */
export function ReplayPicture({ replay: { player, size, camera }, lines, heads = [], editing }) {
  const { picture, frame } = player;
  const shapes = lines.map((line) => ({
    ...line,
    kind: "lines",
    label: title(line),
    chosen: line.id === editing?.key,
  }));
  const results = heads.some((each) => each.frame === frame) ? heads.filter((each) => each.frame <= frame) : [];
  return html`
    <${Picture} label="The recording" size=${size} picture=${picture} frame=${picture ? frame : null} shapes=${shapes}
      results=${results} editing=${editing} note=${whyNoPicture(camera, true)} />
  `;
}

/** @param {{ player: Replay["player"] }} props */
export function ReplayControls({ player }) {
  /** @param {Event & { currentTarget: HTMLInputElement }} event */
  const slide = (event) => player.go(event.currentTarget.valueAsNumber);
  const now = clock(player.nowS, 1);
  return html`
    <div class="row timeline">
      <input class="grow" type="range" min="0" max=${player.times.length - 1} value=${player.wanted} onInput=${slide}
        aria-label="Time" aria-valuetext=${now} />
      <span class="quiet">${now} / ${clock(player.lengthS, 1)}</span>
    </div>
    <div class="row tools inline">
      <${Button} class="play" onClick=${() => player.toggle()}>${player.playing ? "Pause" : "Play"}<//>
      <${Button} onClick=${() => player.skip(-1)}>−${SKIP_S} s<//>
      <${Button} onClick=${() => player.skip(1)}>+${SKIP_S} s<//>
      <div class="grow" />
      <${Choice} label="Speed" options=${SPEEDS} value=${player.speed}
        onChange=${(/** @type {number} */ speed) => player.setSpeed(speed)} />
    </div>
    <p class="problem" role="alert">${player.error ? sentence(player.error) : null}</p>
  `;
}
