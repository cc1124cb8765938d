"""Exports a trained folder to ONNX, and says how it went. Importing it imports torch."""

import logging
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from headcount.cli.options import Precision
from headcount.cli.terminal import console
from headcount.evaluation.staging import training_sets
from headcount.inference import self_check
from headcount.inference.backend import HostBackend
from headcount.inference.torch_embedder import TorchEmbedder
from headcount.inference.torch_loading import in_float
from headcount_export.compile import compile_folder
from headcount_export.compile_embedder import (
    compile_embedder,
    sample_crops,
    sample_searches,
    sample_tiles,
)
from headcount_export.onnx_runner import OnnxEmbedder, OnnxRunner
from headcount_models.acsiam.targets import read_targets
from headcount_models.data.labels import LabelledSet
from headcount_models.embedders import load_for_inference
from headcount_models.folder import ENCODER_GRAPH, EmbedderManifest, architecture_of, flag_of
from headcount_models.macn.config import MACNConfig
from headcount_models.patches import Picture
from headcount_models.reid.config import ReidConfig
from headcount_models.reid.people import crops_in


def export_folder(
    folder: Path, data: Sequence[Path], max_side: int | None, precision: Precision
) -> None:
    if architecture_of(folder) == "gnanet":
        with training_sets(data, max_side) as sets:
            export_gnanet(folder, sets, precision)
        return
    config = EmbedderManifest.read(folder).config
    if isinstance(config, ReidConfig):
        patches = sample_crops([crop for root in data for crop in crops_in(root)], config)
    elif isinstance(config, MACNConfig):
        with training_sets(data, max_side) as sets:
            patches = sample_tiles(sets)
    else:
        patches = sample_searches([read_targets(root, config) for root in data], config)
    export_embedder(folder, patches, precision)


def export_gnanet(
    folder: Path, sets: Sequence[LabelledSet], precision: Precision, tuned_from: Path | None = None
) -> None:
    with _exporting():
        written, parities = compile_folder(folder, sets, precision, tuned_from)
        self_check.store_reference(
            folder, {"checkpoint": in_float(folder), "graphs": HostBackend(OnnxRunner(folder))}
        )
    for name, parity in parities.items():
        print(
            f"{name} against torch: largest map difference {parity.map_error:.2g}, "
            f"F1 {parity.agreement:.3f} on {parity.heads} heads"
        )
    print(f"Wrote {written} graphs. Serve them with: headcount serve --model {folder}")


def export_embedder(
    folder: Path, patches: Picture, precision: Precision, shown_as: Path | None = None
) -> None:
    with _exporting():
        written, cosines = compile_embedder(folder, patches, precision)
        in_torch = TorchEmbedder(load_for_inference(folder))
        self_check.store_features(
            folder, {"checkpoint": in_torch, "graphs": OnnxEmbedder(folder / ENCODER_GRAPH)}
        )
    for name, cosine in cosines.items():
        print(f"{name} against torch: mean cosine {cosine:.4f}")
    flag = flag_of(architecture_of(folder))
    print(f"Wrote the {written} graph. Serve it with: headcount serve {flag} {shown_as or folder}")


@contextmanager
def _exporting() -> Iterator[None]:
    # torch warns of its own internals, and of torchvision operators that are not in the graphs.
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with (
        console.status("exporting"),
        warnings.catch_warnings(action="ignore", category=FutureWarning),
    ):
        yield
