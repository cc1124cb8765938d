"""Takes a trained model folder to one that ONNX Runtime serves."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

import numpy as np

from headcount_export.graphs import write_graphs
from headcount_export.int8 import quantise
from headcount_export.onnx_runner import OnnxRunner
from headcount_export.parity import Parity, compare
from headcount_export.refitting import refit_graphs
from headcount_models.data.labels import LabelledPicture, LabelledSet
from headcount_models.errors import HeadcountError
from headcount_models.folder import ENCODER_GRAPH, HEAD_GRAPH, Manifest
from headcount_models.gnanet.checkpoint import load_network
from headcount_models.gnanet.runner import TorchRunner

_CALIBRATION_PICTURES = 48
_PARITY_PICTURES = 16
_MAX_FLOAT_ERROR = 0.01
_MIN_INT8_AGREEMENT = 0.9


def compile_folder(
    folder: Path,
    sets: Sequence[LabelledSet],
    precision: Literal["auto", "int8", "fp32"],
    tuned_from: Path | None = None,
) -> tuple[str, dict[str, Parity]]:
    """Add graphs that agree with torch to `folder`. Give their precision, and each one's parity.

    A model that was `tuned_from` another takes over that one's graphs, if they fit.
    """
    manifest = Manifest.read(folder)
    network = load_network(folder)
    held_out = _spread([each.validation or each.training for each in sets], _PARITY_PICTURES)

    def parity(graphs: Path) -> Parity:
        runners = TorchRunner(network), OnnxRunner(graphs)
        return compare(*runners, held_out, manifest.threshold, manifest.easing)

    with TemporaryDirectory(prefix=".export-", dir=folder) as scratch:
        float_graphs, int8_graphs = Path(scratch, "fp32"), Path(scratch, "int8")
        for graphs in (float_graphs, int8_graphs):
            graphs.mkdir()
            manifest.write(graphs)

        parities = {}
        if tuned_from and refit_graphs(network, tuned_from, float_graphs):
            parities["fp32"] = parity(float_graphs)
        if not parities or not parities["fp32"].map_error <= _MAX_FLOAT_ERROR:
            write_graphs(network, float_graphs)
            parities["fp32"] = parity(float_graphs)
        if not parities["fp32"].map_error <= _MAX_FLOAT_ERROR:
            raise HeadcountError(
                f"the float32 graphs differ from torch by {parities['fp32'].map_error:.3g}, more "
                f"than {_MAX_FLOAT_ERROR}; nothing was written"
            )
        chosen = float_graphs
        if precision != "fp32":
            calibration = _spread([each.training for each in sets], _CALIBRATION_PICTURES)
            quantise(float_graphs, int8_graphs, calibration)
            parities["int8"] = parity(int8_graphs)
            if parities["int8"].agreement >= _MIN_INT8_AGREEMENT:
                chosen = int8_graphs
            elif precision == "int8":
                raise HeadcountError(
                    f"the int8 heads agree with torch's at F1 {parities['int8'].agreement:.3f}, "
                    f"under {_MIN_INT8_AGREEMENT}; nothing was written. Train for longer, or "
                    "export with --precision fp32"
                )
        for graph in (ENCODER_GRAPH, HEAD_GRAPH):
            (chosen / graph).replace(folder / graph)
    return chosen.name, parities


def _spread(groups: Sequence[Sequence[LabelledPicture]], total: int) -> list[LabelledPicture]:
    """Take about `total` pictures, as many from each group, evenly spaced."""
    each = max(1, total // len(groups))
    return [
        group[index]
        for group in groups
        for index in np.linspace(0, len(group) - 1, min(each, len(group))).astype(int)
    ]
