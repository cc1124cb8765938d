// Taking a tally while a recording plays.

import { useLayoutEffect, useState } from "preact/hooks";
import { session } from "../../data/session.js";
import { useInstance } from "../../data/store.js";
import { TallyDraft } from "../../data/tally.js";
import { InputError } from "../../logic/errors.js";
import { total } from "../../logic/lists.js";
import { spansOf } from "../../logic/spans.js";
import { clock, joined, sentence, title, titleIn } from "../../logic/words.js";
import { Button, Figure, Notice } from "../../ui/basics.js";
import { isShortcut } from "../../ui/crosshair.js";
import { Choice } from "../../ui/fields.js";
import { Action, Form, Submit, useForm } from "../../ui/form.js";
import { html } from "../../ui/html.js";
import { ReplayControls, ReplayPicture } from "./replay.js";

/** @import { Direction, Mark, Tally } from "../../types.js" */
/** @import { Replay } from "./page.js" */

/** @param {{ replay: Replay, stored: Tally, onDone: () => void }} props */
export function Tallying({ replay, stored, onDone }) {
  const { player, path } = replay;
  const { lines } = replay.recording.settings;
  const [lineId, setLineId] = useState(lines[0]?.id ?? null);
  const draft = useInstance((changed) => {
    player.watched = spansOf(stored, player.lengthS);
    return new TallyDraft(`${path}/tally`, stored.crossings, player, changed);
  });
  draft.line = lineId;
  useLayoutEffect(() => {
    const reachedS = player.watched.at(-1)?.[1] ?? 0;
    player.seek(reachedS < player.lengthS ? reachedS : 0);
    return () => draft.end();
  }, [player, draft]);

  /** @param {Direction} direction */
  const mark = (direction) => () =>
    player.picture && draft.edit((marks) => [...marks, { time: player.nowS, direction, line: lineId }]);
  const undo = () => draft.edit((marks) => marks.slice(0, -1));
  useKeys({
    KeyI: mark("in"),
    KeyO: mark("out"),
    Backspace: undo,
    Space: () => player.toggle(),
    ArrowLeft: () => player.skip(-1),
    ArrowRight: () => player.skip(1),
  });

  const lineChoice = html`
    <div class="inline">
      <${Choice} label="Line" options=${lines.map((line) => [line.id, title(line)])} value=${lineId} onChange=${setLineId} />
    </div>
  `;
  const crosses = lines.every(({ anchor }) => anchor === "foot") ? "feet cross" : "head crosses";
  return html`
    <div class="columns">
      <section class="card stage">
        <${ReplayPicture} replay=${replay} lines=${lines.filter(({ id }) => id === lineId)} />
        <div class="counters">
          <${Button} aria-keyshortcuts="I" onClick=${mark("in")}>In<kbd aria-hidden="true">I</kbd><//>
          <${Button} aria-keyshortcuts="O" onClick=${mark("out")}>Out<kbd aria-hidden="true">O</kbd><//>
          <${Button} onClick=${undo}>Undo<//>
        </div>
        <${ReplayControls} player=${player} />
        ${lines.length > 1 && lineChoice}
        <p class="quiet">
          Press In when someone's ${crosses} the line along its arrow, and Out for the other way.
          A press must come within 1.5 seconds of the crossing, so slow down when people come.
          <span class="keys"> Space plays and pauses, the left and right arrow keys skip, and Backspace undoes.</span>
        </p>
      </section>
      <section class="card"><${Marks} replay=${replay} draft=${draft} onDone=${onDone} /></section>
    </div>
  `;
}

/**
 * Runs an action for each key, wherever on the page the focus is.
 * @param {Record<string, () => unknown>} actions by the key's code
 */
function useKeys(actions) {
  useLayoutEffect(() => {
    /** @param {KeyboardEvent} event */
    function press(event) {
      // The letter goes before its place on the keyboard, which serves where the keys are not Latin.
      const action = actions[/^[a-z]$/i.test(event.key) ? `Key${event.key.toUpperCase()}` : event.code];
      if (!action || isShortcut(event) || session.value.locked || document.querySelector("dialog")) return;
      event.preventDefault();
      if (!event.repeat || event.code.startsWith("Arrow")) action();
    }
    addEventListener("keydown", press);
    return () => removeEventListener("keydown", press);
  });
}

/** @param {{ replay: Replay, draft: TallyDraft, onDone: () => void }} props */
function Marks({ replay: { player, recording }, draft, onDone }) {
  const { lines } = recording.settings;
  const form = useForm();
  const watchedS = total(player.watched, ([from, to]) => to - from);
  async function finish() {
    player.pause();
    if (!watchedS) throw new InputError({ "": "Play the recording first." });
    await draft.save(true);
    onDone();
  }
  /** @param {Mark} mark */
  const row = (mark) => html`
    <div class="row">
      <${Button} onClick=${() => player.seek(mark.time)}>${clock(mark.time, 1)}<//>
      <span class="grow">${mark.direction === "in" ? "In" : "Out"}${lines.length > 1 && ` at ${titleIn(lines, mark.line ?? "")}`}</span>
      <${Action} run=${() => draft.edit((marks) => marks.filter((each) => each !== mark))}>Remove<//>
    </div>
  `;
  const totals = ["in", "out"].map(
    (way) => html`<${Figure} value=${draft.marks.filter((mark) => mark.direction === way).length} unit=${way} />`,
  );
  const isWhole = watchedS >= player.lengthS - 1e-6;
  const progress = joined(
    [
      player.watched.at(-1)?.[1] === player.lengthS && "You have come to the end.",
      !isWhole &&
        `You have watched ${clock(watchedS)} of ${clock(player.lengthS)}. The score leaves out what you skip.`,
    ],
    " ",
  );
  return html`
    <${Form} form=${form} onSubmit=${finish} unsaved=${draft.isUnsaved}>
      <h2>Your tally</h2>
      <div class="row figures">${totals}</div>
      <p class="quiet">${progress}</p>
      <div class="row"><${Submit}>Show the score<//></div>
      <p class="problem" role="alert">${draft.error ? `Your tally is not saved yet. ${sentence(draft.error)}` : null}</p>
      ${draft.merged && html`<${Notice} kind="warn">Another window has changed this tally too. The list holds the marks of both.<//>`}
      <div class="rows tallied">${draft.marks.toSorted((one, other) => other.time - one.time).map(row)}</div>
    <//>
  `;
}
