"""Teaches the model on a recording, with the steps that the service takes for a camera."""

import hashlib
import itertools
import shutil
import sys
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from headcount import offline
from headcount.extras import needing_extra
from headcount.inference.loading import load_model
from headcount.ingest.recordings import Recording
from headcount.render.privacy import require_pictures
from headcount.settings.camera import AnalysisSettings
from headcount.store.pictures import PictureStore
from headcount.store.taught import MODEL_FILES, Outcome
from headcount.teaching.frames import KIND, MIN_FRAMES, FrameSet, why_not_enough
from headcount.teaching.labelling import label
from headcount.teaching.messages import Labelling, Report, Request, Tell
from headcount.teaching.page import page
from headcount.teaching.picking import Collector
from headcount_models.errors import HeadcountError
from headcount_models.folder import MANIFEST, replacing, require_architecture

PAGE = "report.html"
_WORK, _CAMERA = "unfinished-teaching", "source"
_STREAM_S = 600.0


@dataclass(frozen=True)
class Teaching:
    """What to teach, and on what.

    Attributes:
        open: Opens the recording.
        source: Whatever tells this recording from another, so that a run resumes only on its own.
        seconds: How much of it to watch at most. By default all, or ten minutes of a stream.
    """

    open: Callable[[], AbstractContextManager[Recording]]
    source: str
    settings: AnalysisSettings
    model: Path
    teacher: Path
    frames: int = 50
    steps: int | None = None
    seconds: float | None = None
    still: bool = False
    device: str = "auto"


def teach_offline(task: Teaching, out: Path, tell: Tell, *, tidy: bool = True) -> Outcome:
    """Write a model folder with a page in it. A new model that is worse gives way to the old one.

    Until the end, the frames lie in a folder below `out`, from which a stopped run goes on.
    """
    require_pictures(task.settings)
    require_architecture(task.model, "gnanet")
    require_architecture(task.teacher, "teacher")
    with needing_extra("teach"):
        from headcount.teaching.fine_tuning import teach
    if (out / MANIFEST).exists():
        raise HeadcountError(f"{out}: holds a model already; choose another folder")
    (work := out / _WORK).mkdir(0o700, parents=True, exist_ok=True)
    try:
        lock = FileLock(work / "lock").acquire(blocking=False)
    except Timeout:
        raise HeadcountError(f"{out}: another run is teaching in this folder") from None
    with lock:
        picked, cpu = _picked(task, work, tell), task.device == "cpu"
        if len(picked.picked) >= MIN_FRAMES:
            label(Labelling(pictures=work, camera=_CAMERA, teacher=task.teacher, cpu=cpu), tell)
        if cause := why_not_enough(picked.frames()):
            shutil.rmtree(work)
            raise HeadcountError(f"{cause}; give a longer recording, with people in it")
        reports = list[Report]()
        request = Request(
            pictures=work,
            camera=_CAMERA,
            work=work,
            name=out.resolve().name,
            origin=task.model,
            old=task.model,
            threshold=task.settings.threshold,
            economy=task.settings.economy and not task.still,
            steps=task.steps,
        )
        teach(request, lambda report: reports.append(report) if report.outcome else tell(report))
        outcome = reports[-1].outcome
        assert outcome
        (out / PAGE).write_text(page(picked, outcome, task.settings), encoding="utf-8")
        kept = task.model if outcome.gain == "loss" else work / "model"
        # The manifest goes last, so that a folder with one is whole.
        for name in sorted(MODEL_FILES, key=MANIFEST.__eq__):
            with replacing(out / name) as path:
                shutil.copyfile(kept / name, path)
        if tidy:
            shutil.rmtree(work)
    return outcome


def _picked(task: Teaching, work: Path, tell: Tell) -> FrameSet:
    pictures = PictureStore(work, days=0, max_bytes=sys.maxsize)
    # It is a digest, because a source's address may hold a password.
    about = [value for name, value in vars(task).items() if name not in ("open", "device")]
    digest = hashlib.sha256(repr(about).encode()).hexdigest()
    if (picked := FrameSet.of(pictures, _CAMERA)) and (whole := picked.files.record("picked")):
        if whole["of"] != digest:
            raise HeadcountError(
                f"{work.parent}: holds a run with another source or other settings; repeat its "
                "command to resume it, or choose another folder"
            )
        return picked
    pictures.delete_camera(_CAMERA)
    model, settings = load_model(str(task.model), device=task.device), task.settings
    with task.open() as recording:
        picked = FrameSet.begin(pictures.create(_CAMERA, KIND, time.time()), settings)
        length_s = min(filter(None, (task.seconds, recording.duration_s)), default=_STREAM_S)
        is_endless = not (recording.duration_s or recording.files)
        end_s = task.seconds or (_STREAM_S if is_endless else float("inf"))
        results = offline.run(recording, model, settings, still=task.still)
        collector = Collector(picked, task.frames, length_s, lambda: settings, still=task.still)
        with closing(collector):
            for analysed in itertools.takewhile(lambda each: each.source.pts_s <= end_s, results):
                collector.take(analysed)
                tell(Report(stage="picking", progress=min(analysed.source.pts_s / length_s, 1)))
    picked.files.write_record("picked", {"of": digest})
    return picked
