"""Takes a trained re-ID, ACSiam or MACN folder to one that ONNX Runtime serves."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

import numpy as np
import torch

from headcount_export.graphs import write_embedder
from headcount_export.int8 import quantise_embedder
from headcount_export.onnx_runner import OnnxEmbedder
from headcount_models.acsiam.config import ACSiamConfig
from headcount_models.acsiam.pairs import random_pair
from headcount_models.acsiam.targets import Target
from headcount_models.data.crops import random_crop, random_pictures
from headcount_models.data.labels import LabelledSet
from headcount_models.embedders import load_for_inference
from headcount_models.errors import HeadcountError
from headcount_models.folder import ENCODER_GRAPH
from headcount_models.macn.config import TILE_PX, MACNConfig
from headcount_models.patches import Picture, similarity
from headcount_models.reid.config import ReidConfig
from headcount_models.reid.people import read_crop

_PATCHES = 128
_PARITY_PATCHES = 16
_LEAST_LENGTH = 1e-3
_MIN_SIMILARITY = {"fp32": 0.9999, "int8": 0.97}


def sample_crops(crops: Sequence[Path | Picture], config: ReidConfig) -> Picture:
    chosen = np.linspace(0, len(crops) - 1, _PATCHES).astype(int)
    return np.stack([read_crop(crops[index], config.size) for index in chosen])


def sample_searches(sets: Sequence[Sequence[Target]], config: ACSiamConfig) -> Picture:
    rng = np.random.default_rng(0)
    return np.stack([random_pair(sets[n % len(sets)], config, rng)[1] for n in range(_PATCHES)])


def sample_tiles(sets: Sequence[LabelledSet]) -> Picture:
    """Give tiles with people in them, as empty maps have no cosine to compare."""
    rng, shares = np.random.default_rng(0), np.full(len(sets), 1 / len(sets))
    pictures = random_pictures(sets, shares, 2 * _PATCHES, rng)
    crops = [random_crop(picture, TILE_PX, rng, still=True) for picture in pictures]
    crops.sort(key=lambda crop: not (abs(crop.labels.xy / TILE_PX - 0.5) < 0.5).all(1).any())
    return np.stack([crop.centre for crop in crops[:_PATCHES]])


def compile_embedder(
    folder: Path, patches: Picture, precision: Literal["auto", "int8", "fp32"]
) -> tuple[str, dict[str, float]]:
    """Add a graph that agrees with torch. Give its precision, and each one's mean cosine."""
    network, patches = load_for_inference(folder), np.random.default_rng(0).permutation(patches)
    held_out, calibration = patches[:_PARITY_PATCHES], patches[_PARITY_PATCHES:]
    expected = network(torch.from_numpy(held_out)).numpy()
    # A density map of nobody has no cosine with any other.
    telling = np.linalg.norm(expected.reshape(len(expected), -1), axis=1) > _LEAST_LENGTH
    if not telling.any():
        raise HeadcountError("the model finds nothing in its own pictures; train it for more steps")
    held_out, expected = held_out[telling], expected[telling]
    with TemporaryDirectory(prefix=".export-", dir=folder) as scratch:
        graphs = {"fp32": Path(scratch, "fp32.onnx")}
        write_embedder(network, graphs["fp32"])
        if precision != "fp32":
            graphs["int8"] = Path(scratch, "int8.onnx")
            # A density map is a sum of small values, which int8 would round away.
            part = "backbone." if isinstance(network.config, MACNConfig) else ""
            quantise_embedder(graphs["fp32"], graphs["int8"], calibration, part)
        cosines = {
            name: float(similarity(OnnxEmbedder(graph)(held_out), expected).mean())
            for name, graph in graphs.items()
        }
        sound = [name for name, cosine in cosines.items() if cosine >= _MIN_SIMILARITY[name]]
        for needed in {"fp32", precision} & set(graphs) - set(sound):
            raise HeadcountError(
                f"the {needed} graph agrees with torch at a cosine of {cosines[needed]:.4f}, "
                f"under {_MIN_SIMILARITY[needed]}; nothing was written"
            )
        graphs[sound[-1]].replace(folder / ENCODER_GRAPH)
    return sound[-1], cosines
