// The wall's sounds.

import { useLayoutEffect, useState } from "preact/hooks";
import { useRerender } from "../../data/store.js";

const NOTES_HZ = { warning: [660, 880], critical: [988, 740, 988, 740, 988, 740], lost: [440, 330, 220] };
const NOTE_S = 0.22;

/** A browser keeps a page silent until someone has touched it, and it is `blocked` until then. */
export function useSpeaker() {
  const [context] = useState(() => new AudioContext());
  const rerender = useRerender();
  useLayoutEffect(() => {
    const left = new AbortController();
    context.addEventListener("statechange", rerender, left);
    addEventListener("click", () => context.resume(), left);
    return () => {
      left.abort();
      context.close();
    };
  }, [context, rerender]);

  const blocked = context.state !== "running";
  /** @param {keyof typeof NOTES_HZ} kind */
  function play(kind) {
    // Notes that were held back would all sound at once later.
    if (blocked) return;
    for (const [n, frequency] of NOTES_HZ[kind].entries()) {
      const [note, startS] = [
        new OscillatorNode(context, { type: "triangle", frequency }),
        context.currentTime + n * NOTE_S,
      ];
      note.connect(context.destination);
      note.start(startS);
      note.stop(startS + 0.8 * NOTE_S);
    }
  }
  return { blocked, play };
}
