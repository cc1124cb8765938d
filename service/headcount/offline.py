"""Analyses a source from start to end."""

import itertools
import logging
import math
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager
from pathlib import Path

from headcount.inference.backend import Model
from headcount.inference.loading import load_model
from headcount.ingest.frames import FrameShaper
from headcount.ingest.recordings import Recording, open_recording
from headcount.ingest.sampling import Sampler
from headcount.pipeline import Analysed, Pipeline
from headcount.results import FrameResult
from headcount.settings.camera import DEFAULT_FPS, AnalysisSettings, SourceSettings
from headcount.settings.config_file import explaining_settings, read_config
from headcount.tracking.gallery import Gallery, GalleryRules
from headcount_models.errors import HeadcountError

_log = logging.getLogger("headcount")


def analyze(
    source: str | os.PathLike[str],
    *,
    fps: float | None = None,
    source_fps: float | None = None,
    max_side: int | None = None,
    threshold: float | None = None,
    counter: str | None = None,
    still: bool = False,
    config: str | os.PathLike[str] | None = None,
    model: str | os.PathLike[str] = "default",
    backend: str = "auto",
    device: str = "auto",
    reid: bool | None = None,
    carry: bool | None = None,
    reid_model: str | os.PathLike[str] = "default",
    acsiam_model: str | os.PathLike[str] = "default",
    macn_model: str | os.PathLike[str] = "default",
) -> Iterator[FrameResult]:
    """Yield a result for each kept frame of a video, URL, image or folder of frames.

    Args:
        source: A path or a URL.
        fps: Frames kept a second: 5 by default, and 0 keeps all.
        source_fps: The rate at which a folder's frames were taken. Without it, all are kept.
        max_side: Larger pictures are scaled down to this. Raise it to find smaller heads.
        threshold: The lowest score of a head. Lower it to find more, and more false ones.
        counter: `points`, the default; `density`; or `auto`, which takes density in a crush.
        still: Take each picture as a scene of its own, with no clip and no tracks.
        config: A YAML file of camera settings. The arguments above win over it.
        model: A bundled model's name, or a model folder.
        backend: `auto`, `onnxruntime`, `torch` or `tensorrt`.
        device: `auto`, `cpu` or `cuda`.
        reid: Tell people apart by their looks where motion leaves doubt. On by default.
        carry: Follow heads that were missed, with ACSiam. On by default.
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
    loaded = load_model(
        os.fspath(model),
        backend,
        device,
        reid=os.fspath(reid_model),
        acsiam=os.fspath(acsiam_model),
        macn=os.fspath(macn_model),
    )
    with open_source(os.fspath(source), settings, source_fps) as recording:
        for analysed in run(recording, loaded, settings, still=still):
            yield analysed.result


def read_settings(config: str | os.PathLike[str] | None, **given: object) -> SourceSettings:
    """Read a camera's settings from a file, and lay over them those given that are not None."""
    stored = read_config(Path(config)) if config else {}
    # A camera's entry from the service's config file should work as it is.
    stored = {key: value for key, value in stored.items() if key not in ("id", "url")}
    with explaining_settings():
        return SourceSettings.model_validate(
            stored | {key: value for key, value in given.items() if value is not None}
        )


def open_source(
    source: str, settings: SourceSettings, source_fps: float | None
) -> AbstractContextManager[Recording]:
    if source_fps is not None and not 0 < source_fps < math.inf:
        raise HeadcountError("source_fps: must be a number above 0")
    if not source:
        raise HeadcountError("the source is empty; give a file, a folder or a URL")
    folder_fps = source_fps or settings.fps or DEFAULT_FPS
    return open_recording(source, settings, folder_fps, _log.warning, source_fps)


def run(
    recording: Recording, model: Model, settings: AnalysisSettings, *, still: bool = False
) -> Iterator[Analysed]:
    sampler, shaper = Sampler(settings.fps), FrameShaper(settings)
    gallery = None
    if settings.group:
        gallery = Gallery(settings.group, itertools.count(1), GalleryRules(), None)
    pipeline = Pipeline(recording.name, model, settings, gallery)
    for decoded in recording.frames:
        if sampler.keep(decoded.pts_s):
            yield from pipeline.push(shaper.shape(decoded))
            if still:
                yield from pipeline.flush()
                pipeline.restart()
    yield from pipeline.flush()
