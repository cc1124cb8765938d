"""Finds a model by name or path and loads it on a back end."""

from pathlib import Path

from headcount.bundled import DEFAULT_MODEL, MODELS
from headcount.extras import needing_train_extra
from headcount.inference.backend import HostBackend, Model
from headcount_export.onnx_runner import OnnxRunner
from headcount_models.errors import HeadcountError
from headcount_models.folder import Manifest


def model_folder(model: str) -> Path:
    bundled = {path.name: path for path in MODELS.iterdir()} | {"default": MODELS / DEFAULT_MODEL}
    folder = bundled.get(model, Path(model).expanduser())
    if not folder.is_dir():
        names = ", ".join(sorted(bundled))
        raise HeadcountError(f"{model}: neither a model folder nor a bundled model ({names})")
    return folder


def load_model(model: str = "default", backend: str = "auto") -> Model:
    folder = model_folder(model)
    manifest = Manifest.read(folder)
    if backend in ("auto", "onnxruntime"):
        return Model(
            manifest.name, manifest.threshold, "onnxruntime", HostBackend(OnnxRunner(folder))
        )
    if backend == "torch":
        with needing_train_extra("the torch back end"):
            from headcount_models.gnanet.runner import TorchRunner
        return Model(
            manifest.name, manifest.threshold, "torch", HostBackend(TorchRunner.load(folder))
        )
    raise HeadcountError(f"this release has no {backend} back end; use onnxruntime or torch")
