// The wall: cameras and areas in large figures, for a screen that nobody touches for weeks.

import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { list } from "../../data/http.js";
import { useLoad } from "../../data/load.js";
import { session } from "../../data/session.js";
import { useStore } from "../../data/store.js";
import { limitOf, ownersOf, SEVERITIES, zonesOf } from "../../logic/alerts.js";
import { Annunciator, columnsFor, tilesOf } from "../../logic/wall.js";
import { joined, people, title, titleIn } from "../../logic/words.js";
import { Button } from "../../ui/basics.js";
import { Toggle } from "../../ui/fields.js";
import { html } from "../../ui/html.js";
import { useWidth } from "../../ui/size.js";
import { useSpeaker } from "./sound.js";

/** @import { Area, Camera, PageProps } from "../../types.js" */
/** @import { Alert, Overview, Tile } from "../../logic/wall.js" */

const MOST_ALERTS = 2;

/** @param {import("../../data/http.js").Options} options */
async function load(options) {
  const [cameras, areas, alerts] = await Promise.all(["cameras", "areas", "alerts"].map((each) => list(each, options)));
  return { cameras, areas, alerts, time: new Date() };
}

/** @param {PageProps} props */
export function WallPage({ query }) {
  const { value: live, last, error } = useLoad("wall", { everyMs: 1000, evenHidden: true, load });
  const isLost = useStore(session).locked || Boolean(error);
  const [chosen, choose] = useState(() => [...new Set(query.get("show")?.split(",").filter(Boolean))]);
  const [muted, setMuted] = useState(query.get("sound") === "off");
  const [isChoosing, setChoosing] = useState(false);
  const tiles = last ? tilesOf(last, chosen) : [];

  // The address holds every choice, so that a kiosk can start with it.
  useLayoutEffect(() => {
    const choices = joined([chosen.length && `show=${chosen}`, muted && "sound=off"], "&");
    history.replaceState(null, "", `#/${joined(["wall", choices], "?")}`);
  }, [chosen, muted]);

  const { blocked, play } = useSpeaker();
  const [annunciator] = useState(() => new Annunciator());
  useLayoutEffect(() => {
    const sound = (live || isLost) && annunciator.due(isLost ? null : tiles, performance.now());
    if (sound && !muted) play(sound);
  }, [live, isLost]);
  useScreenOn();

  function toggleSound() {
    if (muted) play("warning");
    setMuted(!muted && !blocked);
  }
  const fullScreen = () =>
    document.fullscreenElement ? document.exitFullscreen() : document.documentElement.requestFullscreen();
  const since = last && `Its last answer came on ${last.time.toLocaleString()}.`;
  return html`
    <div class="wall">
      <div class="row">
        <h1>Wall</h1>
        <time class="grow">${live?.time.toLocaleTimeString()}</time>
        ${(muted || blocked) && html`<b class="warning">The sound is off</b>`}
        <${Button} onClick=${toggleSound}>${muted || blocked ? "Sound on" : "Mute"}<//>
        <${Button} aria-expanded=${isChoosing} onClick=${() => setChoosing(!isChoosing)}>Choose<//>
        ${document.fullscreenEnabled && html`<${Button} onClick=${fullScreen}>Full screen<//>`}
        <a href="#/">Leave</a>
      </div>
      ${isChoosing && last && html`<${Chooser} overview=${last} chosen=${chosen} onChange=${choose} />`}
      <div class="dead" role="alert">${isLost && html`<p><b>No connection to the service.</b> Nothing here is live. ${since}</p>`}</div>
      ${live && !tiles.length && html`<p>There is no camera yet.</p>`}
      <${Tiles} tiles=${tiles} isLive=${Boolean(live)} />
    </div>
  `;
}

/** Keeps the screen from sleeping, where the browser allows that. It takes the lock back whenever the page is hidden. */
function useScreenOn() {
  useLayoutEffect(() => {
    const request = () => navigator.wakeLock?.request().catch(() => null);
    const left = new AbortController();
    let lock = request();
    addEventListener("visibilitychange", () => (lock = request()), left);
    return () => {
      left.abort();
      lock?.then((held) => held?.release());
    };
  }, []);
}

/** @param {{ overview: Overview, chosen: string[], onChange: (chosen: string[]) => void }} props */
function Chooser({ overview, chosen, onChange }) {
  const owners = ownersOf(overview);
  const boxes = [...new Set([...owners.keys(), ...chosen])].map((path) => {
    const label = `${title(owners.get(path) ?? { id: path })}${path.startsWith("areas/") ? " (area)" : ""}`;
    /** @param {boolean} on */
    const toggle = (on) => onChange(on ? [...chosen, path] : chosen.filter((each) => each !== path));
    return html`<${Toggle} key=${path} label=${label} value=${chosen.includes(path)} onChange=${toggle} />`;
  });
  return html`
    <fieldset>
      <legend>Tick what to show, in its order. With no tick, the wall shows everything.</legend>
      <div class="row">${boxes}</div>
    </fieldset>
  `;
}

/** @param {{ tiles: Tile[], isLive: boolean }} props */
function Tiles({ tiles, isLive }) {
  const grid = useRef(null);
  const columns = columnsFor(tiles.length, useWidth(grid), innerHeight);
  return html`
    <div ref=${grid} class="wall-tiles" style=${{ "--columns": String(columns) }}>
      ${tiles.map((tile) => html`<${WallTile} key=${tile.path} ...${tile} isLive=${isLive} />`)}
    </div>
  `;
}

/** @param {Tile & { isLive: boolean }} props */
function WallTile({ path, owner, alerts, isLive }) {
  const [count, firing] = isLive ? [owner?.count ?? null, alerts] : [null, []];
  const doubt = isLive ? doubtOf(owner) : "Not live";
  const isOpen = firing.some(({ acknowledged }) => !acknowledged);
  const kind = firing[0]?.severity ?? (count === null ? "blind" : "calm");
  const lines = firing
    .slice(0, MOST_ALERTS)
    .map((alert) => html`<a key=${alert.id} href="#/events/${alert.id}">${describe(alert, owner)}</a>`);
  return html`
    <section class="wall-tile" data-state=${kind} data-open=${isOpen ? "" : null}>
      <h2>${title(owner ?? { id: path })}</h2>
      <p class="number">${count?.toLocaleString() ?? "–"}</p>
      <p>${doubt ?? (count !== null && people(count))}</p>
      ${lines}
      ${firing.length > MOST_ALERTS && html`<a href="#/events">${firing.length - MOST_ALERTS} more</a>`}
    </section>
  `;
}

/**
 * Why the figure cannot be trusted, or null if it can.
 * @param {Camera | Area | undefined} owner
 */
function doubtOf(owner) {
  if (!owner) return "Deleted";
  if ("doors" in owner) return owner.missing.length ? "Incomplete: a camera is missing" : null;
  if (owner.status !== "online") return `The camera is ${owner.status}`;
  return owner.overloaded ? "May be too low" : null;
}

/** @type {(alert: Alert, owner: Camera | Area | undefined) => string} */
function describe(alert, owner) {
  const { measure = "status", zone, acknowledged } = alert;
  const what = alert.name ?? (measure === "status" ? alert.alert : limitOf(measure, alert));
  return joined([
    `${SEVERITIES[alert.severity]}: ${what}`,
    zone && titleIn(zonesOf(owner), zone),
    acknowledged && `✓ ${acknowledged.by}`,
  ]);
}
