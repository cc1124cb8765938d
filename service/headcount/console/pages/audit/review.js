// A recording's score, its disagreements one by one, and a trial's score beside it.

import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { useList } from "../../data/load.js";
import { useAccess } from "../../data/session.js";
import { describeScore } from "../../logic/audit.js";
import { clock, percent, quoted, titleIn } from "../../logic/words.js";
import { Button, Card, Figure, LoadError, Scroller } from "../../ui/basics.js";
import { mayDiscard } from "../../ui/dialog.js";
import { html } from "../../ui/html.js";
import { TRAIL_S } from "../../ui/paint.js";
import { ReplayControls, ReplayPicture } from "./replay.js";
import { TrialCard, useTrial } from "./trial.js";

/** @import { Direction, Disagreement, Score, Shape } from "../../types.js" */
/** @import { Replay } from "./page.js" */

const AROUND_S = 2;

/** @param {{ replay: Replay, score: Score, onCorrect: () => void }} props */
export function Review({ replay, score, onCorrect }) {
  const { path, player, camera } = replay;
  const { lines } = replay.recording.settings;
  const { write, operate } = useAccess();
  const root = useRef(null);
  const trying = useTrial(replay);
  const tried = trying.trial?.state === "done" ? trying.trial.score : null;
  const baseline = tried && trying.trial?.baseline;

  const { disagreements } = tried ?? score;
  const [steps, setSteps] = useState(0);
  const listKey = JSON.stringify(disagreements);
  useLayoutEffect(() => setSteps(0), [listKey]);
  const place = ((steps % disagreements.length) + disagreements.length) % disagreements.length;
  /** @type {Disagreement | undefined} */
  const shown = disagreements[place];
  const pts = shown?.pts;
  useLayoutEffect(() => {
    if (pts !== undefined) player.seek(pts);
  }, [player, pts, steps]);
  // The heads that are stored are those that the camera found, not those of another analysis.
  const hasHeads = shown && !(tried && trying.trial?.reanalysed);
  const heads = useList(hasHeads ? `${path}/heads?time=${pts}&within=${AROUND_S + TRAIL_S}` : null);

  async function replayIt() {
    if (shown && (await player.seek(shown.pts - AROUND_S))) await player.play(shown.pts + AROUND_S);
  }
  const stepper = html`
    <div class="row tools">
      <${Button} onClick=${() => setSteps(steps - 1)}>Previous<//>
      <${Button} onClick=${() => setSteps(steps + 1)}>Next<//>
      <${Button} onClick=${replayIt}>Replay it<//>
    </div>
  `;
  const which = shown ? `Disagreement ${place + 1} of ${disagreements.length}` : "No disagreements";
  const ofLines = lines.length > 1 && !tried ? lines.filter(({ id }) => score.lines[id]) : [];
  const columns = [
    // Stored frames count a little otherwise than live ones, so a trial is set beside a count of the same frames.
    baseline ? ["Unchanged", baseline] : [ofLines.length ? "All lines" : "As recorded", score],
    ...ofLines.map(({ id }) => [titleIn(lines, id), score.lines[id]]),
    ...(tried ? [["Trial", tried]] : []),
  ];
  const correct = async () => (await mayDiscard(root.current)) && onCorrect();
  return html`
    <div ref=${root} class="columns">
      <section class="card stage">
        <${ReplayPicture} replay=${replay} lines=${trying.lines} heads=${heads.value ?? []} editing=${trying.editing} />
        <div class="row"><h2 class="grow">${which}${tried && " in the trial"}</h2>${shown && stepper}</div>
        <p class="disagreement" role="status">${shown && describe(shown, lines)}</p>
        <${ReplayControls} player=${player} />
        <${LoadError} error=${heads.error} />
      </section>
      <div class="stack">
        <${Card} title="Score" class="score" actions=${operate && html`<${Button} onClick=${correct}>Correct the tally<//>`}>
          <div class="row figures"><${Figure} value=${percent(score.f1)} unit="agreement (F1)" /></div>
          <p>${describeScore(score)}</p>
          <${ScoreTable} columns=${columns} />
          ${write && html`<p class="quiet">If heads are missed or made up, <a href="#/teach/${camera.id}">teach the model</a> at this camera.</p>`}
        <//>
        ${operate && html`<${TrialCard} replay=${replay} trying=${trying} />`}
      </div>
    </div>
  `;
}

/**
 * @param {Disagreement} disagreement
 * @param {Shape[]} lines
 */
function describe({ kind, pts, line, direction }, lines) {
  const where = lines.length > 1 ? ` at ${quoted(titleIn(lines, line))}` : "";
  const crossing = `someone going ${direction}${where} at ${clock(pts, 1)}`;
  return kind === "false"
    ? html`<b>False. </b>The machine counted ${crossing}, and you did not.`
    : html`<b>Missed. </b>You tallied ${crossing}, and the machine did not.`;
}

/** @type {(way: Direction) => (score: Score) => string} */
const against = (way) => (score) => {
  const { counted, tallied, error } = score[way];
  return `${counted} of ${tallied} (${error > 0 ? `+${error}` : String(error).replace("-", "−")})`;
};

/** @type {Record<string, (score: Score) => string | number>} */
const ROWS = {
  "Agreement (F1)": (score) => percent(score.f1),
  Right: (score) => score.right,
  False: (score) => score.false,
  Missed: (score) => score.missed,
  "In, against the tally": against("in"),
  "Out, against the tally": against("out"),
};

/** @param {{ columns: [string, Score][] }} props */
function ScoreTable({ columns }) {
  const rows = Object.entries(ROWS).map(
    ([name, read]) =>
      html`<tr><th scope="row">${name}</th>${columns.map(([, score]) => html`<td>${read(score)}</td>`)}</tr>`,
  );
  return html`
    <${Scroller} label="The table of scores">
      <table class="scores">
        <thead><tr><td />${columns.map(([name]) => html`<th scope="col">${name}</th>`)}</tr></thead>
        <tbody>${rows}</tbody>
      </table>
    <//>
  `;
}
