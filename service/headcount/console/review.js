// Shows a recording's score, steps through the disagreements, and sets a trial's score beside it.

import { list } from "./api.js";
import { button, figure, h, heading, link, refill } from "./dom.js";
import { attempt, mayDiscard } from "./form.js";
import { clock, percent, scoreTable, tallyWords } from "./score.js";
import { trialCard } from "./trial.js";
import { quoted, titleIn } from "./words.js";

const AROUND_S = 2;

export function reviewPanels(given, score, correct) {
  const { path, recording, replay } = given;
  const { lines } = recording.settings;
  let [shown, place, withHeads] = [score, 0, true];
  const [table, what, which, problem] = [h("div"), h("p.disagreement", { role: "status" }), h("h2.grow"), h("p.problem", { role: "alert" })];
  const steps = h(".row.tools", button("Previous", () => step(-1)), button("Next", () => step(1)), button("Replay it", replayIt));

  function step(by) {
    const all = shown.disagreements;
    const each = all[(place = all.length ? (place + by + all.length) % all.length : 0)];
    const ofTrial = shown === score ? "" : " in the trial";
    steps.hidden = !each;
    refill(which, each ? `Disagreement ${place + 1} of ${all.length}${ofTrial}` : `No disagreements${ofTrial}`);
    refill(what, each && describe(each, lines));
    replay.heads = [];
    replay.seek(each?.pts ?? replay.now);
    if (!each || !withHeads) return;
    attempt(problem, async () => {
      const heads = await list(`${path}/heads?time=${each.pts}&within=${AROUND_S + 3}`);
      if (shown.disagreements[place] === each) replay.redraw((replay.heads = heads));
    });
  }

  async function replayIt() {
    const { pts } = shown.disagreements[place];
    if (await replay.seek(pts - AROUND_S)) replay.play(pts + AROUND_S);
  }

  /** Takes null while there is no finished trial. */
  function showTrial(trial) {
    const ofLines = lines.length > 1 && !trial ? lines.map(({ id }) => [titleIn(lines, id), score.lines[id]]) : [];
    refill(table, scoreTable([[ofLines.length ? "All lines" : "As recorded", score], ...ofLines, ...(trial ? [["Trial", trial.score]] : [])]));
    // The heads that are stored are those that the camera found, not those of another analysis.
    [shown, place, withHeads] = [trial?.score ?? score, 0, !trial?.reanalysed];
    step(0);
  }

  showTrial(null);
  const again = button("Correct the tally", async () => (await mayDiscard(element)) && attempt(problem, correct));
  const element = h(
    ".columns",
    h("section.card.stage", replay.screen, h(".row", which, steps), what, replay.controls, problem),
    h(
      ".stack",
      h("section.card.score", heading("Score", again), h(".row.figures", figure(percent(score.f1), "agreement (F1)")), h("p", tallyWords(score)), table, h("p.quiet", "If heads are missed or made up, ", link("teach the model", `#/teach/${path.split("/")[1]}`), " at this camera.")),
      trialCard(given, showTrial),
    ),
  );
  return element;
}

function describe({ kind, pts, line, direction }, lines) {
  const crossing = `someone going ${direction}${lines.length > 1 ? ` at ${quoted(titleIn(lines, line))}` : ""} at ${clock(pts, 1)}`;
  return kind === "false" ? [h("b", "False. "), `The machine counted ${crossing}, and you did not.`] : [h("b", "Missed. "), `You tallied ${crossing}, and the machine did not.`];
}
