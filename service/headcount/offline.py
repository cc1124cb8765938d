"""Analyses a source from start to end."""

import itertools
import logging
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import replace
from datetime import UTC, datetime, tzinfo
from pathlib import Path
from typing import Any

from headcount.analytics.recorded_alerts import RecordedAlerts
from headcount.analytics.validation import camera_faults
from headcount.inference.backend import Model
from headcount.inference.loading import load_model
from headcount.ingest.faults import PictureMonitor
from headcount.ingest.frames import Decoded, Frame, FrameShaper
from headcount.ingest.recordings import Recording, Warn
from headcount.ingest.sampling import Sampler
from headcount.ingest.sources import Source, SourceOpener
from headcount.pipeline import Analysed, Pipeline
from headcount.results import FrameResult, elapsed
from headcount.settings.camera import AnalysisSettings, SourceSettings
from headcount.settings.config_file import explaining_settings, read_config
from headcount.settings.recording import Timing
from headcount.tracking.gallery import Gallery, GalleryRules
from headcount_models.errors import HeadcountError

_log = logging.getLogger("headcount")

# A fade-in is shorter than the time, or at a variable rate has no more than the frames.
_FADE_IN_S, _FADE_IN_FRAMES = 0.9, 3

Config = str | os.PathLike[str] | Mapping[str, Any]


def analyze(
    source: Source,
    *,
    fps: float | None = None,
    source_fps: float | None = None,
    start: datetime | str | None = None,
    timezone: str | None = None,
    max_side: int | None = None,
    threshold: float | None = None,
    counter: str | None = None,
    still: bool = False,
    config: Config | None = None,
    model: str | os.PathLike[str] | None = None,
    backend: str = "auto",
    device: str = "auto",
    reid: bool | None = None,
    carry: bool | None = None,
    reid_model: str | os.PathLike[str] = "default",
    acsiam_model: str | os.PathLike[str] = "default",
    macn_model: str | os.PathLike[str] = "default",
) -> Iterator[FrameResult]:
    """Yield a result for each kept frame of a recording, a stream or a series of pictures.

    Args:
        source: A path or a URL; several paths, which make one recording; or RGB arrays of uint8,
            each of the shape (height, width, 3).
        fps: Frames kept a second: 5 by default, and 0 keeps all.
        source_fps: The rate at which images or arrays were taken. Without it, all are kept. It is
            also the rate of a video that states none.
        start: When the first frame was taken, which gives each result its `time`.
        timezone: Of a `start` with no offset, and of times in the names of videos. By default it
            is the machine's.
        max_side: Larger pictures are scaled down to this. Raise it to find smaller heads.
        threshold: The lowest score of a head. Lower it to find more, and more false ones.
        counter: `points`, the default; `density`; or `auto`, which takes density in a crush.
        still: Take each picture as a scene of its own, with no clip and no tracks.
        config: A camera's settings, as a dict or a YAML file. The arguments above win over it.
        model: A bundled model's name, or a model folder. By default the config's, or `default`.
        backend: `auto`, `onnxruntime`, `torch` or `tensorrt`.
        device: `auto`, `cpu` or `cuda`.
        reid: Tell people apart by their looks where motion leaves doubt. On by default.
        carry: Follow heads that were missed, with ACSiam. Off by default.
        reid_model: As `model`, for re-identification.
        acsiam_model: As `model`, for carrying.
        macn_model: As `model`, for density.

    Raises:
        HeadcountError: While iterating, if the source, the settings or the model cannot be used.
            Damage that leaves frames to read is a warning on the `headcount` logger.
    """
    settings = read_settings(
        config,
        fps=fps,
        max_side=max_side,
        threshold=threshold,
        counter=counter,
        reid=reid,
        carry=carry,
    )
    timing = read_timing(source_fps=source_fps, start=start, timezone=timezone)
    loaded = load_model(
        os.fspath(model or settings.model or "default"),
        backend,
        device,
        reid=os.fspath(reid_model),
        acsiam=os.fspath(acsiam_model),
        macn=os.fspath(macn_model),
    )
    with open_source(source, settings, timing, still=still) as recording:
        for analysed in run(recording, loaded, settings, still=still, zone=timing.zone):
            yield analysed.result


def read_settings(config: Config | None, **given: object) -> SourceSettings:
    """Read a camera's settings, and lay over them those given that are not None."""
    if isinstance(config, str | os.PathLike) and config:
        config = read_config(Path(config))
    if not isinstance(stored := config or {}, Mapping):
        raise HeadcountError(f"config: must be a path or a dict, and is {type(config).__name__}")
    # A camera's entry from the service's config file should work as it is.
    stored = {key: value for key, value in stored.items() if key not in ("id", "url")}
    with explaining_settings():
        settings = SourceSettings.model_validate(_not_none(stored) | _not_none(given))
    if faults := camera_faults(settings):
        raise HeadcountError("; ".join(fault.message for fault in faults))
    return settings


def _not_none(values: Mapping[str, object]) -> dict[str, object]:
    return {key: value for key, value in values.items() if value is not None}


def read_timing(**given: object) -> Timing:
    with explaining_settings():
        return Timing.model_validate(given)


def open_source(
    source: Source, settings: SourceSettings, timing: Timing | None = None, *, still: bool = False
) -> AbstractContextManager[Recording]:
    return SourceOpener(settings, timing or Timing(), _log.warning, still).open(source)


def run(
    recording: Recording,
    model: Model,
    settings: AnalysisSettings,
    *,
    still: bool = False,
    zone: tzinfo = UTC,
    warn: Warn = _log.warning,
    on_skip: Callable[[Decoded], None] = lambda _: None,
) -> Iterator[Analysed]:
    """Analyse an open recording.

    `zone` is that of the hours and weekdays of rules. `warn` hears of each lasting fault of the
    picture, and `on_skip` of each frame that a fault costs.
    """
    gaps = _Gaps(settings, warn, on_skip)
    alerts, missing_s = RecordedAlerts(recording.name, settings.alerts, zone), 0.0
    timed = [rule.id for rule in settings.alerts if rule.is_timed]
    for analysed in _analysed(recording, model, settings, gaps, still=still):
        if settings.alerts:
            if analysed.source.missing_s > missing_s:
                missing_s = analysed.source.missing_s
                alerts.note_gap()
            result = analysed.result
            while timed and not result["time"]:
                _log.warning("the alert %s cannot fire: its hours need --start", timed.pop(0))
            result["alerts"] = alerts.check(result)
            for event in result["alerts"]:
                _log.warning("at %s, %s", result["time"] or elapsed(result["pts"]), event["text"])
        yield analysed


def _analysed(
    recording: Recording, model: Model, settings: AnalysisSettings, gaps: "_Gaps", *, still: bool
) -> Iterator[Analysed]:
    sampler, shaper = Sampler(settings.fps), FrameShaper(settings)
    gallery = None
    if settings.group:
        gallery = Gallery(settings.group, itertools.count(1), GalleryRules(), None)
    frames = iter(recording.frames)
    first = [] if still else list(itertools.islice(frames, 2))
    is_checked = recording.is_footage and len(first) == 2
    # Economy saves nothing on a picture that stands alone.
    if len(first) < 2:
        settings = settings.model_copy(update={"economy": False})
    pipeline = Pipeline(recording.name, model, settings, gallery)
    missing_s, people = 0.0, False
    for decoded in itertools.chain(first, frames):
        if decoded.missing_s > missing_s:
            # Nobody can be followed from one video to another that starts later.
            missing_s = decoded.missing_s
            yield from pipeline.end()
            pipeline.restart()
        if not sampler.keep(decoded.pts_s):
            continue
        shaped = shaper.shape(decoded)
        usable = gaps.usable(shaped, people=people) if is_checked else [shaped]
        results = [each for frame in usable for each in pipeline.push(frame)]
        for analysed in results if usable else pipeline.end():
            people = analysed.result["count"] > 0
            yield analysed
        if still:
            yield from pipeline.end()
            pipeline.restart()
    yield from pipeline.end()


class _Gaps:
    """The stretches of a recording whose picture has a fault, as a degraded camera's has."""

    def __init__(
        self, settings: AnalysisSettings, warn: Warn, on_skip: Callable[[Decoded], None]
    ) -> None:
        self._monitor, self._warn, self._on_skip = PictureMonitor(settings), warn, on_skip
        self._length_s, self._warned = 0.0, False
        self._first: Decoded | None = None
        self._opening: list[Frame] | None = []

    def usable(self, frame: Frame, *, people: bool) -> list[Frame]:
        """Give the frames that can now be counted. A brief fade-in is no gap, so it is held."""
        frame, held = self._monitor.inspect(frame, people=people), self._opening
        if held is not None:
            is_brief = len(held) <= _FADE_IN_FRAMES or frame.source.pts_s < _FADE_IN_S
            self._opening = [*held, frame] if is_brief and self._monitor.fault else None
            if is_brief:
                return [] if self._monitor.fault else [*held, frame]
            self._first = held[0].source
            for each in held:
                self._on_skip(each.source)
        return self._past_gaps(frame)

    def _past_gaps(self, frame: Frame) -> list[Frame]:
        """Give a frame without a fault, with the gaps so far in its `missing_s`."""
        source, first = frame.source, self._first or frame.source
        if self._monitor.fault:
            self._first = first
            self._on_skip(source)
            if (fault := self._monitor.lasting_fault) and not self._warned:
                self._warned = True
                self._warn(f"from {elapsed(first.pts_s)}, nothing is counted while it is {fault}")
            return []
        self._length_s += (source.pts_s - first.pts_s) - (source.missing_s - first.missing_s)
        self._first, self._warned = None, False
        return [replace(frame, source=replace(source, missing_s=source.missing_s + self._length_s))]
