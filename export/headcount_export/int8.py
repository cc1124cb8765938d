"""Calibrates graphs on real pictures and writes them in int8."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
import onnx
from numpy.typing import NDArray
from onnxruntime.quantization import QuantType, quantize_static

from headcount_export.onnx_runner import ENCODER_INPUT, Feed, OnnxRunner
from headcount_export.rounding import with_rounded_filters
from headcount_models.data.labels import LabelledPicture, read_rgb
from headcount_models.folder import ENCODER_GRAPH, HEAD_GRAPH
from headcount_models.gnanet.inputs import pad
from headcount_models.gnanet.running import encode_clip

_OPERATORS = ["Conv", "Relu", "Add", "MaxPool", "Resize"]


class _Feeds:
    """Hands inputs to the calibrator one by one, so that memory holds a single picture."""

    def __init__(self, feeds: Iterable[Feed]) -> None:
        self._feeds = iter(feeds)

    def get_next(self) -> Feed | None:
        return next(self._feeds, None)


def quantise(source: Path, target: Path, pictures: Sequence[LabelledPicture]) -> None:
    """Write int8 forms of the float32 graphs in the model folder `source` to `target`."""

    def frames() -> Iterator[NDArray[np.uint8]]:
        return (pad(read_rgb(picture.path)) for picture in pictures)

    encoder = target / ENCODER_GRAPH
    onnx.save(with_rounded_filters(source / ENCODER_GRAPH, frames()), encoder)
    feeds: Iterable[Feed] = ({ENCODER_INPUT: frame[None]} for frame in frames())
    _quantise(encoder, encoder, feeds, [])

    runner = OnnxRunner(source)
    feeds = (runner.head_inputs(encode_clip(runner, picture)[0]) for picture in pictures)
    _quantise(source / HEAD_GRAPH, target / HEAD_GRAPH, feeds, _float_nodes(source / HEAD_GRAPH))


def quantise_embedder(source: Path, target: Path, patches: NDArray[np.uint8], part: str) -> None:
    """What follows the last convolutions whose names start with `part` stays in float32."""
    nodes, later = onnx.load(source).graph.node, set[str]()
    keep_float = []
    for node in reversed(nodes):
        wanted = node.op_type == "Conv" and node.input[1].startswith(part)
        if wanted or not later.isdisjoint(node.output):
            later.update(node.input)
        else:
            keep_float.append(node.name)
    feeds: Iterable[Feed] = ({ENCODER_INPUT: batch} for batch in np.array_split(patches, 16))
    _quantise(source, target, feeds, keep_float)


def _quantise(source: Path, target: Path, feeds: Iterable[Feed], keep_float: list[str]) -> None:
    quantize_static(
        source,
        target,
        _Feeds(feeds),
        op_types_to_quantize=_OPERATORS,
        nodes_to_exclude=keep_float,
        activation_type=QuantType.QUInt8,
        weight_type=QuantType.QInt8,
        per_channel=True,
        # With 8-bit weights, sums overflow on x86 processors that lack VNNI.
        reduce_range=True,
        # The mean of each picture's extremes gives finer steps than the extreme of them all.
        extra_options={"CalibMovingAverage": True},
    )


def _float_nodes(head: Path) -> list[str]:
    """Name the attention's sums, and the last layer, whose peaks int8 would flatten."""
    nodes = onnx.load(head).graph.node
    enlarged = {node.output[0] for node in nodes if node.op_type == "Resize"}
    sums = [node for node in nodes if node.op_type == "Add" and enlarged.isdisjoint(node.input)]
    last = [node for node in nodes if node.op_type == "Conv"][-1]
    return [node.name for node in (*sums, last)]
