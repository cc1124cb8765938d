"""Does the models' share of many cameras' frames at once, on a back end that takes batches."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol, runtime_checkable

from headcount.inference.backend import Model
from headcount.inference.jobs import Inferred, Job, concluded, infer
from headcount_models.gnanet.counting import MIN_SCORE
from headcount_models.gnanet.peaks import Peaks
from headcount_models.patches import Picture


class Query(NamedTuple):
    """The arguments of one `Backend.locate`."""

    clip: Sequence[object]
    size: tuple[int, int]
    threshold: float


@runtime_checkable
class BatchBackend(Protocol):
    """A `Backend` that also takes lists, of any length and of mixed sizes."""

    max_batch: int

    def encode_all(self, pictures: Sequence[Picture]) -> Sequence[object]: ...

    def locate_all(self, queries: Sequence[Query]) -> list[Peaks]: ...


def max_batch(model: Model) -> int:
    """Give the most jobs that are worth doing at once."""
    return model.backend.max_batch if isinstance(model.backend, BatchBackend) else 1


def infer_batch(model: Model, jobs: Sequence[Job]) -> list[Inferred]:
    """Give what `infer` gives for each job. A batch always takes whole frames."""
    backend = model.backend
    if len(jobs) == 1 or not isinstance(backend, BatchBackend):
        return [infer(model, job) for job in jobs]

    new = {at: job.frame.picture for at, job in enumerate(jobs) if job.frame}
    encoded = dict(zip(new, backend.encode_all(list(new.values())), strict=True))
    results = [Inferred(encoded.get(at)) for at in range(len(jobs))]

    waiting = {at: job.pending.frame.picture for at, job in enumerate(jobs) if job.pending}
    queries = [
        Query(jobs[at].clip(encoded.get(at)), (picture.shape[1], len(picture)), MIN_SCORE)
        for at, picture in waiting.items()
    ]
    for at, peaks in zip(waiting, backend.locate_all(queries), strict=True):
        results[at] = concluded(model, jobs[at], encoded.get(at), peaks)
    return results
