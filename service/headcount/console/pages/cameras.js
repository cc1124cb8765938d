// Every camera, with its picture, its status, its count and its last hour.

import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { snapshot, useClosing } from "../data/live.js";
import { useList, useLoad, usePictureMode } from "../data/load.js";
import { useAccess } from "../data/session.js";
import { withDoubts } from "../logic/periods.js";
import { byTitle, OVERLOADED, people, sentence, title } from "../logic/words.js";
import { Figure, Status } from "../ui/basics.js";
import { Trend } from "../ui/chart.js";
import { html } from "../ui/html.js";
import { whyNoPicture } from "../ui/picture.js";

/** @import { Camera } from "../types.js" */

const FILTER_FROM = 7;
const THUMBNAIL_PX = 480;

export function CamerasPage() {
  const { write } = useAccess();
  /** @type {import("../data/load.js").Loaded<Camera[]>} */
  const { value: live, last } = useList("cameras", { everyMs: 1000 });
  const [filter, setFilter] = useState("");
  const cameras = byTitle(last ?? []);
  const online = cameras.filter((camera) => camera.status === "online").length;
  const wanted = filter.trim().toLowerCase();
  const found = cameras.filter((each) => `${title(each)} ${each.id} ${each.status}`.toLowerCase().includes(wanted));
  /** @param {Event & { currentTarget: HTMLInputElement }} event */
  const onInput = (event) => setFilter(event.currentTarget.value);
  return html`
    <div class="row">
      <h1>Cameras</h1>
      <span class="quiet grow">${live?.length ? `${online} of ${live.length} online` : ""}</span>
      <input type="search" placeholder="Find by name or status" aria-label="Find" value=${filter} onInput=${onInput}
        hidden=${cameras.length < FILTER_FROM && !filter} />
      ${write && html`<a class="button primary" href="#/add">Add camera</a>`}
    </div>
    ${live?.length === 0 && html`<${FirstSteps} write=${write} />`}
    <div class="grid">
      ${found.map((camera) => html`<${CameraCard} key=${camera.id} known=${camera} live=${live && camera} />`)}
    </div>
  `;
}

/** @param {{ write: boolean }} props */
function FirstSteps({ write }) {
  const steps = html`
    <ol>
      <li>Add a camera by its host or its RTSP address.</li>
      <li>Draw a line across each door, or a zone around a place that you want to watch.</li>
      <li>Join the doors into an area, to know how many people are inside.</li>
    </ol>
  `;
  return html`<div class="card narrow"><h2>There is no camera yet</h2>${write && steps}</div>`;
}

/**
 * Whether an element is in view. Cards far down a long page ask for nothing until they are.
 * @param {{ current: Element | null }} element
 */
function useInView(element) {
  const [inView, setInView] = useState(false);
  useLayoutEffect(() => {
    const observer = new IntersectionObserver((seen) => setInView(seen[seen.length - 1].isIntersecting));
    if (element.current) observer.observe(element.current);
    return () => observer.disconnect();
  }, [element]);
  return inView;
}

/** @param {{ known: Camera, live: Camera | null }} props */
function CameraCard({ known, live }) {
  const { id } = known;
  const card = useRef(null);
  const inView = useInView(card);
  const { pictures } = useAccess();
  const mode = usePictureMode(live?.status === "online" ? live : null);
  const shot = useLoad(inView && mode ? `${id} ${mode}` : null, {
    everyMs: 2000,
    load: (options) => snapshot(id, THUMBNAIL_PX, options),
  });
  const history = useLoad(inView ? `cameras/${id}/history` : null, { everyMs: 30_000 }).last;
  const periods = useMemo(() => history && withDoubts(history.items, Date.now()), [history]);
  return html`
    <a ref=${card} class="card" href="#/cameras/${id}">
      <${Thumbnail} picture=${shot.value?.picture} note=${mode ? "" : (whyNoPicture(known, pictures) ?? "No picture")} />
      <div class="row"><h2 class="grow">${title(known)}</h2><${Status} word=${live?.status ?? "unknown"} /></div>
      <div class="row trend">
        <${Figure} value=${live?.count} unit=${people(live?.count)} />
        ${periods && html`<${Trend} periods=${periods} label="The last hour" />`}
      </div>
      ${live?.error && html`<p class="problem">${sentence(live.error)}</p>`}
      ${live?.overloaded && !live.error && html`<p class="warning">${OVERLOADED}</p>`}
    </a>
  `;
}

/** @param {{ picture?: ImageBitmap, note: string }} props */
function Thumbnail({ picture, note }) {
  const canvas = useRef(/** @type {HTMLCanvasElement | null} */ (null));
  useClosing(picture);
  useLayoutEffect(() => {
    if (!canvas.current) return;
    Object.assign(canvas.current, { width: picture?.width ?? 0, height: picture?.height ?? 0 });
    if (picture?.width) canvas.current.getContext("2d")?.drawImage(picture, 0, 0);
  }, [picture]);
  return html`<div class="thumbnail"><canvas ref=${canvas} hidden=${!picture} /><span>${note}</span></div>`;
}
