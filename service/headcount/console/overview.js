// Every camera, with its status, its count and its last hour.

import { call, repeat } from "./api.js";
import { trend } from "./chart.js";
import { fill, h, status, title } from "./dom.js";

export function overviewPage(root, signal) {
  const [grid, summary, cards] = [h(".grid"), h("span.quiet.grow"), new Map()];
  const add = h("a.button.primary", { href: "#/add" }, "Add camera");
  fill(root, h(".row", h("h1", "Cameras"), summary, add), grid);

  repeat(signal, 1000, async () => {
    const { items } = await call("cameras");
    const shown = items.map((camera) => {
      if (!cards.has(camera.id)) cards.set(camera.id, cameraCard(camera.id, signal));
      return cards.get(camera.id)(camera);
    });
    if (!shown.length) fill(grid, h("p.card", "No camera yet. Add one by its RTSP address."));
    else if (shown.length !== grid.children.length || shown.some((card, n) => card !== grid.children[n])) {
      fill(grid, shown);
    }
    const online = items.filter((camera) => camera.status === "online").length;
    summary.textContent = `${online} of ${items.length} online`;
  });
}

function cameraCard(id, signal) {
  const [name, state, count, note] = [h("h2.grow"), h("span"), h("span.count"), h("p.quiet")];
  const chart = h("div", { ariaLabel: "The last hour", role: "img" });
  const figure = h(".row", count, h("span.quiet", "people"));
  const card = h("a.card", { href: `#/cameras/${id}` }, h(".row", name, state), figure, chart, note);
  const draw = trend(chart, signal);
  // Cards far down a long page ask for nothing until they come near.
  repeat(signal, 30_000, async () => {
    await new Promise((near) => {
      const watch = new IntersectionObserver(([seen]) => seen.isIntersecting && near(watch.disconnect()));
      watch.observe(card);
    });
    draw((await call(`cameras/${id}/history`)).items);
  });
  return (camera) => {
    name.textContent = title(camera);
    fill(state, status(camera.status));
    count.textContent = camera.count ?? "–";
    note.textContent = camera.error ?? (camera.overloaded ? "The machine is overloaded." : "");
    return card;
  };
}
