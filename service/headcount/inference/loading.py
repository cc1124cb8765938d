"""Finds a model by name or path, and loads it on the fastest back end that is allowed and works."""

import logging
from collections.abc import Callable
from pathlib import Path

from headcount.bundled import DEFAULT_MODEL, MODELS
from headcount.inference import backends
from headcount.inference.backend import Model
from headcount.inference.nvidia import missing_gpu
from headcount_models.errors import HeadcountError
from headcount_models.folder import Manifest

_log = logging.getLogger(__name__)

# From the fastest. `auto` leaves out the last, or a folder without graphs would be served slowly.
_BACKENDS: dict[tuple[str, str], Callable[[Path, bool], backends.Loaded]] = {
    ("tensorrt", "cuda"): backends.tensorrt,
    ("torch", "cuda"): backends.torch_cuda,
    ("onnxruntime", "cuda"): backends.onnxruntime_cuda,
    ("onnxruntime", "cpu"): backends.onnxruntime_cpu,
    ("torch", "cpu"): backends.torch_cpu,
}


def model_folder(model: str) -> Path:
    bundled = {path.name: path for path in MODELS.iterdir()} | {"default": MODELS / DEFAULT_MODEL}
    folder = bundled.get(model, Path(model).expanduser())
    if not folder.is_dir():
        names = ", ".join(sorted(bundled))
        raise HeadcountError(f"{model}: neither a model folder nor a bundled model ({names})")
    return folder


def load_model(
    model: str = "default", backend: str = "auto", device: str = "auto", *, live: bool = False
) -> Model:
    """Load and check a model. A `live` one is ready for many cameras, with all graphs compiled."""
    folder = model_folder(model)
    manifest = Manifest.read(folder)
    choices = _choices(backend, device)
    failures = []
    for name, place in choices:
        try:
            loaded = _BACKENDS[name, place](folder, live)
        except Exception as error:  # noqa: BLE001 - GPU libraries fail with errors of any kind.
            failures.append(f"{name} cannot run on {place}: {error}")
            continue
        for failure in failures:
            _log.warning("%s", failure)
        return Model(manifest.name, manifest.threshold, name, place, *loaded)
    raise HeadcountError("\n".join(failures))


def _choices(backend: str, device: str) -> list[tuple[str, str]]:
    offered = list(_BACKENDS)[:-1] if backend == "auto" else _BACKENDS
    choices = [
        (name, place)
        for name, place in offered
        if backend in ("auto", name) and device in ("auto", place)
    ]
    if not choices:
        known = ", ".join(f"{name} on {place}" for name, place in _BACKENDS)
        raise HeadcountError(f"there is no back end {backend} on {device}; there are {known}")
    if choices[0][1] == "cuda" and (cause := missing_gpu()):
        choices = [(name, place) for name, place in choices if place == "cpu"]
        if not choices:
            wanted = "CUDA" if backend == "auto" else f"{backend} on CUDA"
            raise HeadcountError(
                f"{wanted} cannot run: {cause}. Without a GPU, leave --backend and --device at auto"
            )
    return choices
