// Takes a tally while a recording plays. It never asks for what the machine counted.

import { call } from "./api.js";
import { button, figure, fill, h, keyed, refill } from "./dom.js";
import { choice, held } from "./fields.js";
import { Form } from "./form.js";
import { lineShapes } from "./replay.js";
import { clock } from "./score.js";
import { sentence, title, titleIn } from "./words.js";

const RETRY_MS = 2000;

export function tallyPanels({ path, recording, replay, signal }, tally, done) {
  const { lines } = recording.settings;
  let watched = tally.until ?? (tally.finished || tally.crossings.length ? replay.length : 0);
  let [saving, sent] = [Promise.resolve(), tally.crossings];
  const [totals, rows, covers, unsent] = [h(".row.figures"), h(".rows.tallied"), h("p.quiet"), h("p.problem", { role: "alert" })];
  const showRows = keyed(rows, (mark) => {
    const name = `${mark.direction === "in" ? "In" : "Out"}${lines.length > 1 ? ` at ${titleIn(lines, mark.line)}` : ""}`;
    const remove = button("Remove", () => change((all) => all.filter((each) => each !== mark)));
    return [h(".row", button(clock(mark.time, 1), () => replay.seek(mark.time)), h("span.grow", name), remove), () => {}];
  });
  const marks = held("crossings", (all) => {
    showRows(all.toSorted((one, other) => other.time - one.time), (mark) => mark);
    refill(totals, ["in", "out"].map((way) => figure(all.filter((each) => each.direction === way).length, way)));
  });
  const line = choice("Line", null, lines.map((each) => [each.id, title(each)]), { onchange: ({ target }) => (target.blur(), showLine()) });
  const form = new Form([h("h2", "Your tally"), totals, covers, marks, h(".row", h("button.primary", "Show the score")), unsent, rows], finish, tally);

  /** Saves go one after the other, and each sends the tally as it is by then. */
  function save(finished) {
    const turn = saving.then(async () => {
      const crossings = marks.field.get();
      if (!finished && crossings === sent) return;
      await call(`${path}/tally`, { method: "PUT", body: { crossings, until: watched < replay.length ? watched : null, finished } });
      sent = crossings;
      if (marks.field.get() === crossings) form.reset();
      fill(unsent);
    });
    saving = turn.catch(() => {});
    return turn;
  }

  function keep() {
    save(false).catch((error) => {
      fill(unsent, `Your tally is not saved yet. ${sentence(error.message)}`);
      setTimeout(() => signal.aborted || keep(), RETRY_MS);
    });
  }

  function change(edit) {
    marks.field.set(edit(marks.field.get()));
    keep();
  }

  async function finish() {
    replay.pause();
    if (!watched) throw new Error("Play the recording first.");
    await save(true);
    await done();
  }

  function showLine() {
    replay.shapes = lineShapes(lines.filter(({ id }) => id === line.field.get()));
    replay.redraw();
  }

  const mark = (direction) => () => replay.number >= 0 && change((all) => [...all, { time: replay.now, direction, line: line.field.get() }]);
  const undo = () => change((all) => all.slice(0, -1));
  const KEYS = { KeyI: mark("in"), KeyO: mark("out"), Backspace: undo, Space: () => replay.toggle(), ArrowLeft: () => replay.skip(-1), ArrowRight: () => replay.skip(1) };
  function press(event) {
    // The letter goes before its place on the keyboard, which serves where the keys are not Latin.
    const action = KEYS[/^[a-z]$/i.test(event.key) ? `Key${event.key.toUpperCase()}` : event.code];
    if (!action || event.ctrlKey || event.metaKey || event.altKey || !rows.isConnected || event.target.closest("dialog, select, #sign-in")) return;
    event.preventDefault();
    if (!event.repeat || event.code.startsWith("Arrow")) action();
  }
  addEventListener("keydown", press, { signal });

  replay.onshow = () => {
    watched = Math.max(watched, replay.now);
    refill(covers, watched < replay.length ? `You have come to ${clock(watched)} of ${clock(replay.length)}. The score covers only that much.` : "You have come to the end.");
  };
  showLine();
  replay.seek(watched < replay.length ? watched : 0);
  const big = (name, key, way) => Object.assign(button([name, h("kbd", { ariaHidden: true }, key)], mark(way)), { ariaKeyShortcuts: key });
  const keys = h("span.keys", " Space plays and pauses, the arrow keys skip, and Backspace undoes.");
  const help = h("p.quiet", `Press In when someone's ${lines.every(({ anchor }) => anchor === "foot") ? "feet cross" : "head crosses"} the line along its arrow, and Out for the other way. A press must come within 1.5 seconds of the crossing, so slow down when people come.`, keys);
  return h(
    ".columns",
    h("section.card.stage", replay.screen, h(".counters", big("In", "I", "in"), big("Out", "O", "out"), button("Undo", undo)), replay.controls, lines.length > 1 && h(".inline", line), help),
    h("section.card", form.element),
  );
}
