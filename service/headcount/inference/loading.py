"""Finds a model by name or path, and loads it on the fastest back end that is allowed and works."""

import logging
import threading
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from headcount.bundled import DEFAULT_MODELS, MODELS
from headcount.extras import needing_extra
from headcount.inference.backend import Backend, Embedding, Model
from headcount.inference.backends import BACKENDS, start_beside
from headcount.inference.cores import limit_opencv_threads
from headcount.inference.nvidia import missing_gpu, share_context_with_nvdec
from headcount.inference.verifying import verifier_of
from headcount_models.acsiam.config import ACSiamConfig
from headcount_models.cores import usable_cores
from headcount_models.errors import HeadcountError
from headcount_models.folder import (
    EmbedderManifest,
    Manifest,
    architecture_of,
    name_of,
    require_architecture,
)
from headcount_models.macn.config import MACNConfig
from headcount_models.patches import Embed, Picture
from headcount_models.reid.config import ReidConfig

_log = logging.getLogger(__name__)

ConfigT = TypeVar("ConfigT", ReidConfig, ACSiamConfig, MACNConfig)
LoadedT = TypeVar("LoadedT")
_Others = tuple[Embedding[ReidConfig], Embedding[ACSiamConfig], Embedding[MACNConfig]]

_TEACHER_THRESHOLD = 0.5


@cache
def bundled_finders() -> list[str]:
    """Name the bundled models that find heads."""
    return [each.name for each in sorted(MODELS.glob("*/")) if architecture_of(each) == "gnanet"]


def model_folder(model: str, architecture: str = "gnanet") -> Path:
    """`default` is the bundled model of that architecture."""
    bundled = {each.name: each for each in MODELS.glob("*/")}
    bundled["default"] = MODELS / DEFAULT_MODELS[architecture]
    folder = bundled.get(model, Path(model).expanduser())
    if not folder.is_dir():
        names = ", ".join(sorted(bundled))
        raise HeadcountError(f"{model}: neither a model folder nor a bundled model ({names})")
    return folder


def load_model(
    model: str = "default",
    backend: str = "auto",
    device: str = "auto",
    *,
    reid: str = "default",
    acsiam: str = "default",
    macn: str = "default",
    live: bool = False,
) -> Model:
    """Load and check the models. `live` ones are ready for many cameras, all graphs compiled.

    Few cameras use ACSiam or MACN, so the bundled ones are loaded when they are first called.
    """
    folder = model_folder(model)
    if live:
        # Its helpers spin between calls, on cores that other cameras need.
        limit_opencv_threads(1)
    start_reid = _starter(reid, ReidConfig, live)
    start_acsiam = _starter(acsiam, ACSiamConfig, live, lazy=acsiam == "default")
    start_macn = _starter(macn, MACNConfig, live, lazy=macn == "default")

    def start_others(name: str, place: str) -> _Others:
        return start_reid(name, place), start_acsiam(name, place), start_macn(name, place)

    if architecture_of(folder) == "teacher":
        place, others = _on_first_that_works(
            backend, device, lambda name, place: (place, start_others(name, place))
        )
        teacher = _teacher(folder, place)
        return Model(name_of(folder), _TEACHER_THRESHOLD, "torch", place, teacher, 1, *others)
    manifest = Manifest.read(folder)

    def start(name: str, place: str) -> Model:
        finder, workers = BACKENDS[name, place].gnanet(folder, live)
        others = start_others(name, place)
        model = Model(manifest.name, manifest.threshold, name, place, finder, workers, *others)
        return replace(model, easing=manifest.easing, verifier=verifier_of(manifest))

    return _on_first_that_works(backend, device, start)


def _teacher(folder: Path, device: str) -> Backend[Any]:
    """The teacher runs on torch, whichever back end has the other networks."""
    with needing_extra("teach"):
        from headcount.inference.teacher_backend import TeacherBackend
    teacher = TeacherBackend(folder, device)
    if device == "cpu":
        _log.warning("%s", teacher.pace())
    return teacher


def load_beside(running: Model, folder: Path) -> Model:
    """Load and check another GNANet while cameras run. It shares the other three networks."""
    manifest, name, place = Manifest.read(folder), running.backend_name, running.device
    try:
        name, backend = start_beside(name, place, folder)
    except Exception as error:  # GPU libraries fail with errors of any kind.
        raise HeadcountError(f"{name} cannot run it on {place}: {error}") from error
    return replace(
        running,
        name=manifest.name,
        threshold=manifest.threshold,
        easing=manifest.easing,
        verifier=verifier_of(manifest),
        backend_name=name,
        backend=backend,
    )


def load_embedding(
    model: str, kind: type[ConfigT], backend: str = "auto", device: str = "auto"
) -> Embedding[ConfigT]:
    """Load and check a re-ID or an ACSiam model alone."""
    return _on_first_that_works(backend, device, _starter(model, kind, False))


def _starter(
    model: str, kind: type[ConfigT], live: bool, *, lazy: bool = False
) -> Callable[[str, str], Embedding[ConfigT]]:
    folder = model_folder(model, kind.architecture)
    require_architecture(folder, kind.architecture)
    manifest = EmbedderManifest.read(folder)
    config = manifest.config
    assert isinstance(config, kind)

    def start(name: str, place: str) -> Embedding[ConfigT]:
        load = partial(BACKENDS[name, place].embedder, folder, live)
        # Building a TensorRT engine would stall the cameras for minutes.
        embed = _on_first_call(load) if lazy and name != "tensorrt" else load()
        return Embedding(manifest.name, config, embed)

    return start


def _on_first_call(load: Callable[[], Embed]) -> Embed:
    lock, loaded = threading.Lock(), cache(load)

    def embed(patches: Picture) -> NDArray[np.float32]:
        with lock:
            network = loaded()
        return network(patches)

    return embed


def _on_first_that_works(
    backend: str, device: str, start: Callable[[str, str], LoadedT]
) -> LoadedT:
    failures, choices = [], _choices(backend, device)
    limit_opencv_threads(usable_cores())
    if choices[0][1] == "cuda":
        share_context_with_nvdec()
    for name, place in choices:
        try:
            loaded = start(name, place)
        except Exception as error:  # noqa: BLE001 - GPU libraries fail with errors of any kind.
            failures.append(f"{name} cannot run on {place}: {error}")
            continue
        for failure in failures:
            _log.warning("%s", failure)
        return loaded
    raise HeadcountError("\n".join(failures))


def _choices(backend: str, device: str) -> list[tuple[str, str]]:
    # `auto` leaves out the last, or a folder without graphs would be served slowly.
    offered = list(BACKENDS)[:-1] if backend == "auto" else BACKENDS
    choices = [
        (name, place)
        for name, place in offered
        if backend in ("auto", name) and device in ("auto", place)
    ]
    if not choices:
        known = ", ".join(f"{name} on {place}" for name, place in BACKENDS)
        raise HeadcountError(f"there is no back end {backend} on {device}; there are {known}")
    if choices[0][1] == "cuda" and (cause := missing_gpu()):
        choices = [(name, place) for name, place in choices if place == "cpu"]
        if not choices:
            wanted = "CUDA" if backend == "auto" else f"{backend} on CUDA"
            raise HeadcountError(
                f"{wanted} cannot run: {cause}. Without a GPU, leave --backend and --device at auto"
            )
    return choices
