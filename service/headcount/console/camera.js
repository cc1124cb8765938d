// One camera: its live picture, its zones and lines, its alerts, history and settings.

import { access, call, change, mayChange, watch } from "./api.js";
import { checkCards } from "./checks.js";
import { figure, fill, h, link, notice, refill, status } from "./dom.js";
import { toggle } from "./fields.js";
import { historyPanel } from "./history.js";
import { Live } from "./live.js";
import { heatPicture, paint } from "./paint.js";
import { rulesPanel } from "./rules.js";
import { settingsForm } from "./settings.js";
import { Shapes } from "./shapes.js";
import { OVERLOADED, people, sentence, title } from "./words.js";

export async function cameraPage(root, signal, id) {
  const path = `cameras/${id}`;
  let [camera, frame, heat, size] = [await call(path), null, null, { width: 640, height: 360 }];
  if (signal.aborted) return;
  const canvas = h("canvas.picture", { role: "img", ariaLabel: "The live picture" });
  const [name, state, notices, count, blank] = [h("h1"), h(".row"), h(".stack"), h(".row.figures"), h("p")];
  const heatBox = toggle("Heat map of the last day", null, { onchange: () => loadHeat().then(showHeat, () => {}) });
  const redraw = () => paint(canvas, size, frame, [...shapes.drawn, ...checks.drawn], heatBox.field.get() && heat);
  const save = async (changesTo) => showCamera(await change(path, changesTo));
  const shapes = new Shapes(camera, canvas, save, redraw);
  const [history, offerShapes] = historyPanel(path, signal);
  const [rules, showRules] = rulesPanel(camera, save);
  const checks = checkCards(camera, signal, save);
  const settings = mayChange(camera) && settingsForm(camera, save);

  /** Takes null if the camera cannot be asked about. */
  function showCamera(now, error) {
    refill(state, status(now?.status ?? "unknown"), now?.status === "online" && h("span.quiet", `${size.width}×${size.height} · ${now.analysed_fps} ${now.analysed_fps === 1 ? "frame" : "frames"} a second`));
    refill(
      notices,
      error?.status === 404 && notice("bad", "This camera has been deleted. ", link("All cameras", "#/")),
      now?.error && notice("bad", sentence(now.error)),
      now?.model_error && notice("warn", sentence(`the model ${now.model_error}`)),
      now?.overloaded && notice("warn", `${OVERLOADED} Lower “Frames a second” or “Longest side” in the settings, or crop the picture.`),
    );
    if (!now) return now;
    const tightened = now.privacy !== camera.privacy && now.privacy !== "off";
    camera = now;
    refill(name, title(camera));
    shapes.show(camera);
    showRules(camera);
    offerShapes(camera);
    if (settings) settings.follow(camera);
    if (tightened) showFrame(null);
    return camera;
  }

  // A picture stays only as long as newer ones keep coming.
  function showFrame(next, error) {
    frame?.picture?.close();
    const result = (frame = next)?.result;
    size = result ?? size;
    if (result) canvas.dataset.frame = result.frame;
    else delete canvas.dataset.frame;
    refill(blank, !result ? (error?.status === 503 || !error ? "Waiting for a picture…" : "No picture") : !frame.picture && "Pictures are switched off");
    refill(
      count,
      figure(result?.count, `${people(result?.count)} in view${result?.counter === "density" ? ", by density" : ""}`),
      result?.visitors && figure(result.visitors.count, "different visitors"),
    );
    shapes.showFigures(result);
    redraw();
  }

  const loadHeat = async (options) => heatBox.field.get() && heatPicture((await call(`${path}/heatmap`, options)).seconds);
  const showHeat = (picture) => redraw((heat = picture));

  fill(
    root,
    h(".row", name, state, h(".grow"), access.write && link("Teach the model", `#/teach/${id}`, ".button")),
    notices,
    h(
      ".columns",
      h("section.card.stage", h(".screen", canvas, blank), shapes.panel, h(".row", shapes.tools, heatBox)),
      h(".stack", h("section.card", count, shapes.list), rules),
    ),
    checks.element,
    history,
    settings && h("details.card", h("summary", "Settings"), settings.element),
    access.write && camera.read_only && h("p.quiet", "This camera is set in the config file, so it cannot be changed here."),
  );
  showCamera(camera);
  showFrame(null);

  const live = new Live(id);
  async function nextFrame(options) {
    const { privacy } = camera;
    const side = Math.min(1920, Math.max(320, Math.round(Math.max(canvas.clientWidth, canvas.clientHeight) * devicePixelRatio)));
    const next = await live.frame(privacy === "no_pictures" ? null : side, options);
    return privacy === camera.privacy ? next : null;
  }
  watch(signal, 200, nextFrame, showFrame);
  watch(signal, 1000, (options) => call(path, options), showCamera);
  watch(signal, 10_000, loadHeat, showHeat);
}
