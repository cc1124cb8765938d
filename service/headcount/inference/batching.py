"""Does the models' share of many cameras' frames at once, on a back end that takes batches."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol, runtime_checkable

from headcount.inference.backend import Model
from headcount.inference.detecting import detect_crowd, detections_at
from headcount.inference.jobs import Inferred, Job, infer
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

    waiting = {at: job.pending for at, job in enumerate(jobs) if job.pending}
    queries = []
    for at, pending in waiting.items():
        after = results[at].features if jobs[at].adjoins else pending.features
        height, width = pending.frame.picture.shape[:2]
        queries.append(Query((pending.before, pending.features, after), (width, height), MIN_SCORE))
    for (at, pending), peaks in zip(waiting.items(), backend.locate_all(queries), strict=True):
        job = jobs[at]
        found = detections_at(model, job.settings, pending.frame, peaks)
        crowd = detect_crowd(model, job.settings, pending.frame, found, was_dense=job.was_dense)
        results[at] = results[at]._replace(found=found, crowd=crowd)
    return results
