// The cards on a camera's page that tell how far to trust its count: its placement, and its last audit.

import { access, call, list, mayChange, watch } from "./api.js";
import { button, figure, h, heading, link, refill } from "./dom.js";
import { attempt, newId } from "./form.js";
import { percent, settingNames, tallyWords } from "./score.js";
import { duration, listed, moment, people, sentence } from "./words.js";

// A check may have to run the model, and waits for the checks of other cameras.
const PATIENCE_MS = 60_000;
const ENOUGH_PEOPLE = 10;

/** `drawn` holds the masks that are offered, for the picture. */
export function checkCards(camera, signal, save) {
  const path = `cameras/${camera.id}`;
  const [findings, audit, stored, problem] = [h(".stack"), h(".stack"), h("p.quiet"), h("p.problem", { role: "alert" })];
  const open = access.write && link("Audit the count", `#/audit/${camera.id}`, ".button");
  const cards = {
    drawn: [],
    element: h(".grid.even", h("section.card.placement", h("h2", "Placement"), findings, problem), h("section.card.audit", heading("Last audit", open), audit, stored)),
  };

  async function mask(points) {
    const isThere = (masks) => masks.some((each) => String(each.points) === String(points));
    await save(({ masks }) => ({ masks: isThere(masks) ? masks : [...masks, { id: newId("still head"), name: "Still head", points }] }));
    showPlacement(await call(`${path}/placement`));
  }

  function findingOf({ kind, problem: what, advice, mask: points }) {
    const offer = points && mayChange(camera) && button("Mask it", () => attempt(problem, () => mask(points)));
    const element = h(".notice.warn.row", h(".grow", h("p", h("b", what)), h("p.advice", sentence(advice))), offer);
    // This makes the element differ from one that offers another mask in the same words.
    Object.assign(element.dataset, { kind, mask: points ?? "" });
    return element;
  }

  function showPlacement(check) {
    cards.drawn = (check?.findings ?? []).filter((each) => each.mask).map((each) => ({ kind: "offers", points: each.mask, label: "Not moving" }));
    if (!check) return refill(findings, h("p.quiet", "The placement cannot be checked just now."));
    const isEnough = check.people >= ENOUGH_PEOPLE;
    refill(
      findings,
      check.findings.map(findingOf),
      !check.findings.length && (isEnough ? h("p.good", "Nothing was found that will hurt the count.") : h("p", "Nothing is wrong so far, but too few people have walked by to be sure.")),
      check.watched_s > 0 && h("p.quiet", `From the last ${duration(check.watched_s)}, in which ${check.people ? `about ${check.people} ${people(check.people)}` : "nobody"} walked by.`),
    );
  }

  function showAudit(last, error) {
    if (!last) return refill(audit, h("p.quiet", error?.status === 404 ? "Nobody has checked this camera's count against a tally yet." : "–"));
    const changed = [...settingNames(last.changed_settings), ...(last.model_changed ? ["the model"] : [])];
    refill(
      audit,
      h(".row.figures", figure(percent(last.f1), "agreement (F1)")),
      h("p", tallyWords(last)),
      changed.length ? h("p.notice.warn", `This has changed since, so the score may no longer hold: ${listed(changed)}.`) : h("p.good", "The settings and the model are as they were then."),
      h("p.quiet", `Recorded on ${moment(last.recorded)}. `, last.recording && access.write && link("See the details", `#/audit/${camera.id}/${last.recording}`)),
    );
  }

  function showStored(albums) {
    const last = albums?.map(({ expires }) => expires).sort().at(-1);
    refill(stored, last && [`Pictures of this camera are stored, until ${moment(last)} at the latest. `, link("See or delete them", `#/audit/${camera.id}`)]);
  }

  watch(signal, 5000, (options) => call(`${path}/placement`, options), showPlacement, PATIENCE_MS);
  watch(signal, 3000, (options) => call(`${path}/audit`, options), showAudit);
  if (access.write) watch(signal, 5000, (options) => list(`${path}/pictures`, options), showStored);
  return cards;
}
