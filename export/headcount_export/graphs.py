"""Writes the networks as float32 ONNX graphs that take any picture size."""

from collections.abc import Sequence
from pathlib import Path

import torch
from onnx_ir.passes.common import ClearMetadataAndDocStringPass
from torch import Tensor, nn
from torch.export import Dim

from headcount_export.onnx_runner import ENCODER_INPUT, ENCODER_OUTPUTS, head_input_names
from headcount_export.stem import BlockEncoder
from headcount_models.embedders import Embedder
from headcount_models.folder import ENCODER_GRAPH, HEAD_GRAPH
from headcount_models.gnanet import compact
from headcount_models.gnanet.config import CLIP_FRAMES
from headcount_models.gnanet.network import Features, GNANet, grid_of
from headcount_models.gnanet.sampling import inference_draw

_OPSET = 18


def write_graphs(network: GNANet, folder: Path) -> None:
    write_encoder(network, folder)
    write_head(network, folder)


def write_encoder(network: GNANet, folder: Path) -> None:
    pictures, features = _example(network)
    free = {0: Dim.DYNAMIC, 1: Dim.DYNAMIC, 2: Dim.DYNAMIC}
    names = [ENCODER_INPUT], ENCODER_OUTPUTS[: len(features)]
    _export(exported_encoder(network), (pictures,), (free,), *names, folder / ENCODER_GRAPH)


def exported_encoder(network: GNANet) -> nn.Module:
    encoder = network.encoder
    return BlockEncoder(encoder) if isinstance(encoder, compact.Encoder) else encoder


def write_head(network: GNANet, folder: Path) -> None:
    _, features = _example(network)
    contexts, skips = tuple(features[0].clone() for _ in range(CLIP_FRAMES)), features[1:]
    tables = tuple(map(torch.from_numpy, inference_draw(network.config, grid_of(features))))
    free = {0: Dim.DYNAMIC, 2: Dim.DYNAMIC, 3: Dim.DYNAMIC}
    shapes = (free,) * len(contexts), (free,) * len(skips), ({0: Dim.DYNAMIC},) * len(tables)
    inputs = head_input_names(len(features))
    _export(network.head, (contexts, skips, tables), shapes, inputs, ["maps"], folder / HEAD_GRAPH)


def write_embedder(network: Embedder, path: Path) -> None:
    width, height = network.config.input_sizes[-1]
    patches = torch.zeros(2, height, width, 3, dtype=torch.uint8)
    free = dict.fromkeys((0, 1, 2) if len(network.config.input_sizes) > 1 else (0,), Dim.DYNAMIC)
    _export(network, (patches,), (free,), [ENCODER_INPUT], ["features"], path)


def _example(network: GNANet) -> tuple[Tensor, Features]:
    # Tracing fixes any dimension that happens to be 1, so the example is a batch of two.
    pictures = torch.zeros(2, 112, 176, 3, dtype=torch.uint8)
    with torch.no_grad():
        return pictures, network.encoder(pictures)


def _export(
    module: nn.Module,
    example: tuple[object, ...],
    dynamic_shapes: tuple[object, ...],
    inputs: Sequence[str],
    outputs: Sequence[str],
    path: Path,
) -> None:
    program = torch.onnx.export(
        module,
        example,
        input_names=inputs,
        output_names=outputs,
        dynamic_shapes=dynamic_shapes,
        opset_version=_OPSET,
        verbose=False,
    )
    assert program is not None
    # The metadata holds stack traces, with the paths of whoever exported.
    ClearMetadataAndDocStringPass()(program.model)
    program.save(path, external_data=False)
