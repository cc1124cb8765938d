"""Takes several cameras' turns in one thread, so that their frames can share a batch."""

from collections.abc import Generator, Sequence
from contextlib import suppress

from headcount.inference.backend import Model
from headcount.inference.batching import infer_batch
from headcount.inference.jobs import Inferred, Job
from headcount.runtime.supervisor import Task

# A camera's work on one frame. It yields its model and a job, is sent the result or thrown the
# error, and finishes. It yields at most once, and never raises.
Turn = Generator[tuple[Model, Job], Inferred, None]


def take_turns(inference: Task, turns: Sequence[Turn]) -> None:
    with inference.running():
        asked = {turn: request for turn in turns if (request := next(turn, None))}
        for model in {id(model): model for model, _ in asked.values()}.values():
            jobs = {turn: job for turn, (its_model, job) in asked.items() if its_model is model}
            for turn, outcome in zip(jobs, _outcomes(model, list(jobs.values())), strict=True):
                with suppress(StopIteration):
                    if isinstance(outcome, Exception):
                        turn.throw(outcome)
                    else:
                        turn.send(outcome)


def _outcomes(model: Model, jobs: Sequence[Job]) -> Sequence[Inferred | Exception]:
    try:
        return infer_batch(model, jobs)
    except Exception as error:  # noqa: BLE001 - The camera whose frame it is reports it.
        if len(jobs) == 1:
            return [error]
    # One camera's frame must not cost the others theirs, and one frame takes less memory.
    return [outcome for job in jobs for outcome in _outcomes(model, [job])]
