"""Counts a camera's last tallied recording with the old model and with the new."""

from collections.abc import Iterator

from headcount.auditing.counting import figures, reanalysed
from headcount.auditing.recordings import newest_tallied
from headcount.evaluation.crossings import counted_crossings
from headcount.inference.loading import load_model
from headcount.results import FrameResult, timestamp
from headcount.store.taught import AuditComparison, CrossingCounts, Outcome
from headcount.teaching.job import Job, Report


def compare_on_audit(job: Job, outcome: Outcome) -> Iterator[Report]:
    """Both count the stored frames, so that neither has a better picture than the other."""
    if not (recording := newest_tallied(job.picture_store(), job.camera)):
        return
    frames, counts = recording.extent()[0], list[CrossingCounts]()
    for folder, threshold in (job.origin, job.threshold), (job.work / "model", None):
        model = load_model(str(folder), device="cpu", reid=job.reid, acsiam=job.acsiam)
        settings = recording.settings.model_copy(update={"threshold": threshold})
        with_moves: list[FrameResult] = []
        for done, result in enumerate(reanalysed(recording, model, settings)):
            if not with_moves or result["lines"] != with_moves[-1]["lines"]:
                with_moves.append(result | {"heads": []})
            yield Report(stage="auditing", progress=(len(counts) + done / frames) / 2)
        counts.append(CrossingCounts(**figures(recording, counted_crossings(with_moves))))
    audit = AuditComparison(recorded=timestamp(recording.start_s), old=counts[0], new=counts[1])
    yield Report(stage="auditing", progress=1, outcome=outcome.model_copy(update={"audit": audit}))
