// Every camera, with its picture, its status, its count and its last hour.

import { access, list, watch } from "./api.js";
import { trend } from "./chart.js";
import { figure, fill, h, keyed, link, refill, status } from "./dom.js";
import { snapshot } from "./live.js";
import { OVERLOADED, byTitle, people, sentence, title } from "./words.js";

const FILTER_FROM = 7;

export function overviewPage(root, signal) {
  const [grid, summary, welcome] = [h(".grid"), h("span.quiet.grow"), h("div")];
  const filter = h("input", { type: "search", placeholder: "Find by name or status", ariaLabel: "Find", hidden: true, oninput: () => draw() });
  fill(root, h(".row", h("h1", "Cameras"), summary, filter, access.write && link("Add camera", "#/add", ".button.primary")), welcome, grid);
  const cards = keyed(grid, cameraCard, signal);
  let cameras = [];
  const draw = () => cards(cameras.filter((each) => `${title(each)} ${each.id} ${each.status}`.toLowerCase().includes(filter.value.trim().toLowerCase())));

  watch(signal, 1000, (options) => list("cameras", options), (items) => {
    cameras = items ? byTitle(items) : cameras.map(({ id, name }) => ({ id, name, status: "unknown" }));
    const online = cameras.filter((camera) => camera.status === "online").length;
    refill(summary, items?.length > 0 && `${online} of ${items.length} online`);
    refill(welcome, items?.length === 0 && firstSteps());
    filter.hidden = cameras.length < FILTER_FROM && !filter.value;
    draw();
  });
}

function firstSteps() {
  const steps = [
    "Add a camera by its RTSP address.",
    "Draw a line across each door, or a zone around a place that you want to watch.",
    "Join the doors into an area, to know how many people are inside.",
  ];
  return h(".card.narrow", h("h2", "There is no camera yet"), access.write && h("ol", steps.map((step) => h("li", step))));
}

function cameraCard({ id }, signal) {
  const [name, state, count, note, blank] = [h("h2.grow"), h("span"), h("div"), h("div"), h("span")];
  const [canvas, chart] = [h("canvas", { hidden: true }), h(".grow", { ariaLabel: "The last hour", role: "img" })];
  const card = link([h(".thumbnail", canvas, blank), h(".row", name, state), h(".row", count, chart), note], `#/cameras/${id}`, ".card");
  let [pictured, near, drawTrend] = [false, new AbortController(), null];

  function showPicture(shot) {
    const picture = pictured && shot?.picture;
    Object.assign(canvas, { hidden: !picture, width: picture?.width ?? 0, height: picture?.height ?? 0 });
    if (picture) canvas.getContext("2d").drawImage(picture, 0, 0);
    shot?.picture.close();
  }

  // Cards far down a long page ask for nothing until they come near.
  const observer = new IntersectionObserver((seen) => {
    near.abort();
    showPicture(null);
    if (!seen.at(-1).isIntersecting) return;
    const whileNear = AbortSignal.any([signal, (near = new AbortController()).signal]);
    drawTrend ??= trend(chart, signal);
    watch(whileNear, 2000, async (options) => (pictured ? snapshot(id, 480, options) : null), showPicture);
    watch(whileNear, 30_000, (options) => list(`cameras/${id}/history`, options), (periods) => periods && drawTrend(periods));
  });
  observer.observe(card);
  signal.addEventListener("abort", () => observer.disconnect());

  function update(camera) {
    pictured = camera.status === "online" && camera.privacy !== "no_pictures";
    if (!pictured) showPicture(null);
    refill(blank, !pictured && (camera.privacy === "no_pictures" ? "Pictures are switched off" : "No picture"));
    refill(name, title(camera));
    refill(state, status(camera.status));
    refill(count, figure(camera.count, people(camera.count)));
    refill(note, camera.error ? h("p.problem", sentence(camera.error)) : camera.overloaded && h("p.warning", OVERLOADED));
  }
  return [card, update];
}
