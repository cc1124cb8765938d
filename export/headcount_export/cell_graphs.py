"""Rewrites the compact preset's two graphs so that they compute only some cells of a picture.

The chosen cells lie one below the other in a strip, on which most operators work as they are.
A convolution also reads the cells around each. So its input is first written into a *memory*,
which holds that layer for the whole picture, and its windows are gathered from there.

A memory is (cells, places in a cell, channels), and is both an input and an output. Cells are
numbered row by row, `pitch` to a row. Those past the picture's edge stay 0 and are the padding.
"""

from collections.abc import Hashable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike, NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper

from headcount_models.gnanet.config import CLIP_FRAMES, PAD_TO_PX
from headcount_models.gnanet.inputs import CONTRAST, GREY

_FLOAT, _BYTE, _INDEX = TensorProto.FLOAT, TensorProto.UINT8, TensorProto.INT64
_TO_LAST, _TO_FIRST = (0, 2, 3, 1), (0, 3, 1, 2)
# A cell is this many places wide in each input of the clip head.
_HEAD_SIDES = {"before": 1, "context": 1, "after": 1, "middle": 2, "detail": 4}
_CLIP = ("whole_before", "whole_context", "whole_after")
_STEM_STRIDE = 4
_STEPS = ("strides", "dilations")


def stem_in_cells(path: Path) -> bytes:
    """Give the encoder's first two layers, which keep no memory, as it would be too large.

    They take `windows`, the pixels around each cell. A window has 23 rows of 9 places, and a place
    holds the 8 pixels that the filters cover.
    """
    graph = _Graph(path)
    conv = graph.first("Conv")
    filters = graph.stored(conv.input[1])[0]
    # `stem` has made blocks of 2×2 pixels of them, with a first row of zeros.
    blocks = graph.constants[filters].reshape(-1, 2, 6, 4, 4).transpose(0, 4, 2, 3, 1)
    graph.constants[filters] = blocks.reshape(-1, 24, 8, 1)[:, :, 1:]
    scale = np.float32(1 / CONTRAST)
    if scaling := graph.stored(conv.input[0])[1]:
        ratio = scale / graph.constants[scaling[0]]
        bias, (step, _) = graph.stored(conv.input[2])
        graph.constants[bias] = np.rint(graph.constants[bias] / ratio).astype(np.int32)
        graph.constants[step] = graph.constants[step] * ratio
    pixels = graph.add("Transpose", graph.input("windows", _BYTE, ("n", 23, 9, 24)), perm=_TO_FIRST)
    normalising = graph.constant(scale), graph.constant(np.uint8(GREY))
    conv.input[0] = graph.add("DequantizeLinear", pixels, *normalising)
    _set(conv, kernel_shape=(7, 1), pads=(0,) * 4, strides=(2, 1))
    _set(graph.first("MaxPool"), pads=(0,) * 4)
    pooled = graph.add("Transpose", _stem_end(graph).output[0], perm=_TO_LAST)
    graph.outputs = {pooled: _BYTE if scaling else _FLOAT}
    return graph.serialised()


def encoder_in_cells(path: Path) -> bytes:
    """Give the rest of the encoder. It takes the strip that the stem has `pooled`."""
    graph, side = _Graph(path), PAD_TO_PX // _STEM_STRIDE
    end = _stem_end(graph)
    kind = _FLOAT if end.op_type == "MaxPool" else _BYTE
    pooled = graph.input("pooled", kind, (1, "rows", side, "channels"))
    graph.replace(end, graph.add("Transpose", pooled, perm=_TO_FIRST))
    return graph.in_cells({end.output[0]: side})


def head_in_cells(path: Path, channels: int) -> bytes:
    """It takes any number of draws, the skips as strips, and the three contexts whole."""
    graph = _Graph(path)
    for whole in _CLIP:
        cells = graph.add("Gather", graph.input(whole, _FLOAT), "cells")
        strip = graph.reshaped(cells, 1, -1, 1, channels)
        strip = graph.add("Transpose", strip, perm=_TO_FIRST)
        graph.replace_input(whole.removeprefix("whole_"), strip)
    for softmax in [node for node in graph.nodes if node.op_type == "Softmax"]:
        _attend_from_cells(graph, softmax, channels)
    return graph.in_cells(dict(_HEAD_SIDES))


class _Graph:
    """Nodes may be added in any order. Those that end up unused are left out."""

    def __init__(self, path: Path) -> None:
        self._model = onnx.load(path)
        graph = self._model.graph
        self.nodes: list[NodeProto] = list(graph.node)
        self.constants = {each.name: numpy_helper.to_array(each) for each in graph.initializer}
        self.makers = {name: node for node in self.nodes for name in node.output}
        self._inputs = {each.name: (each.type.tensor_type.elem_type, None) for each in graph.input}
        self.outputs: dict[str, int] = {each.name: _FLOAT for each in graph.output}
        self._memories: dict[str, str] = {}
        self._names: dict[Hashable, str] = {}
        for name in ("cells", "pitch"):
            self.input(name, _INDEX)

    def input(self, name: str, kind: int, shape: Any = None) -> str:
        self._inputs[name] = kind, shape
        return name

    def constant(self, values: ArrayLike) -> str:
        array = np.asarray(values)
        name = self._name("constant", array.dtype, array.shape, array.tobytes())
        self.constants[name] = array
        return name

    def add(self, kind: str, *inputs: str, **attributes: Any) -> str:
        name = self._name(kind, inputs, repr(attributes))
        self.makers[name] = helper.make_node(kind, inputs, [name], name, **attributes)
        return name

    def _name(self, kind: str, *identity: Hashable) -> str:
        """What is added twice gets one name, and so is computed once."""
        return self._names.setdefault((kind, *identity), f"{kind}_{len(self._names)}")

    def reshaped(self, value: str, *shape: int) -> str:
        return self.add("Reshape", value, self.constant(shape))

    def first(self, kind: str) -> NodeProto:
        return next(each for each in self.nodes if each.op_type == kind)

    def reader(self, node: NodeProto) -> NodeProto:
        return next(each for each in self.nodes if node.output[0] in each.input)

    def replace(self, node: NodeProto, value: str) -> None:
        node.CopyFrom(helper.make_node("Identity", [value], node.output, node.name))

    def replace_input(self, name: str, value: str) -> None:
        del self._inputs[name]
        self.makers[name] = helper.make_node("Identity", [value], [name], name)

    def stored(self, value: str) -> tuple[str, list[str]]:
        """Give a value as it is before it is dequantised, with its scale and zero point."""
        node = self.makers.get(value)
        if node is None or node.op_type != "DequantizeLinear":
            return value, []
        return node.input[0], list(node.input[1:])

    def remembered(self, value: str, kind: int, places: int, channels: int) -> str:
        """Write a strip with its channels last into a memory, and give that as it then is."""
        memory = self.input(f"memory_{len(self.outputs)}", kind, ("cells", places, channels))
        written = self.add("ScatterND", memory, "cells", self.reshaped(value, -1, places, channels))
        self.outputs[written] = kind
        return written

    def in_cells(self, sides: dict[str, int]) -> bytes:
        """`sides` says how many places wide a cell is, in the values where the strip begins."""
        for node in self._in_order():
            side = next((sides[name] for name in node.input if name in sides), 0)
            if side and node.op_type == "Conv":
                side = self._convolve_cells(node, side)
            elif side and node.op_type == "Resize":
                side *= round(self.constants[node.input[2]][-1])
            if side:
                sides[node.output[0]] = side
        return self.serialised()

    def _convolve_cells(self, conv: NodeProto, side: int) -> int:
        _, channels, kernel, _ = self.constants[self.stored(conv.input[1])[0]].shape
        stride, dilation = (helper.get_node_attr_value(conv, name)[0] for name in _STEPS)
        if kernel == stride == 1:
            return side
        value, scaling = self.stored(conv.input[0])
        if scaling and self.constants[scaling[1]].any():
            raise ValueError(f"{value} cannot be padded with zeros")
        if value not in self._memories:
            strip, kind = self.add("Transpose", value, perm=_TO_LAST), _BYTE if scaling else _FLOAT
            memory = self.remembered(strip, kind, side**2, channels)
            self._memories[value] = self.reshaped(memory, -1, channels)

        # Each row of the output gets its own rows of input, so no row is computed between cells.
        starts = np.arange(0, side, stride) - dilation * (kernel // 2)
        rows = (starts[:, None] + dilation * np.arange(kernel)).ravel()
        columns = np.arange(starts[0], rows[-1] + 1)
        windows = self.add("Gather", self._memories[value], self._places(rows, columns, side))
        conv.input[0] = self.add("Transpose", windows, perm=_TO_FIRST)
        if scaling:
            conv.input[0] = self.add("DequantizeLinear", conv.input[0], *scaling)
        _set(conv, pads=(0,) * 4, strides=(kernel, stride), dilations=(1, dilation))
        return len(starts)

    def _places(self, rows: NDArray[np.int64], columns: NDArray[np.int64], side: int) -> str:
        """Number the places of a memory that lie so far from each cell's corner."""
        row, column = (each.ravel() for each in np.meshgrid(rows, columns, indexing="ij"))
        down = self.add("Mul", "pitch", self.constant(row // side * side**2))
        beside = self.constant(column // side * side**2 + row % side * side + column % side)
        corners = self.add("Mul", "cells", self.constant(side**2))
        places = self.add("Add", corners, self.add("Add", down, beside))
        return self.reshaped(places, 1, -1, len(columns))

    def _in_order(self) -> list[NodeProto]:
        ordered: dict[str, NodeProto] = {}
        waiting = list(self.outputs)
        while waiting:
            node = self.makers[waiting[-1]]
            if unmade := [n for n in node.input if n in self.makers and n not in ordered]:
                waiting += unmade
            else:
                ordered[waiting.pop()] = node
        return list(ordered.values())

    def serialised(self) -> bytes:
        nodes = self._in_order()
        used = {name for node in nodes for name in node.input}
        graph = helper.make_graph(
            nodes,
            "cells",
            [helper.make_tensor_value_info(n, *v) for n, v in self._inputs.items() if n in used],
            [helper.make_tensor_value_info(n, kind, None) for n, kind in self.outputs.items()],
            [numpy_helper.from_array(v, n) for n, v in self.constants.items() if n in used],
        )
        self._model.graph.CopyFrom(graph)
        written: bytes = self._model.SerializeToString()
        return written


def _stem_end(graph: _Graph) -> NodeProto:
    pool = graph.first("MaxPool")
    return graph.reader(pool) if graph.stored(pool.input[0])[1] else pool


def _attend_from_cells(graph: _Graph, softmax: NodeProto, channels: int) -> None:
    """The tables already say which queries attend. Their keys must come from the whole picture."""
    biased, joined = graph.makers[softmax.input[0]], graph.reader(softmax)
    split, weighted = graph.makers[biased.input[0]], graph.reader(joined)
    keys, mean = graph.makers[weighted.input[1]], graph.reader(graph.reader(weighted))
    name = biased.input[1].removesuffix("_bias")
    table = f"{name}_keys"
    if name == "temporal":
        tables = (graph.add("Gather", table, graph.constant(n), axis=2) for n in range(CLIP_FRAMES))
        gathered = graph.add("Concat", *map(partial(graph.add, "Gather"), _CLIP, tables), axis=2)
    elif name == "target":
        gathered = graph.add("Gather", _CLIP[1], table)
    else:
        strip = graph.makers[keys.input[0]].input[0]
        gathered = graph.add("Gather", graph.remembered(strip, _FLOAT, 1, channels), table)
    by_tile = graph.reshaped(gathered, 0, -1, channels)
    graph.replace(keys, graph.add("Unsqueeze", by_tile, graph.constant([0])))
    groups = graph.add("Shape", table, start=1, end=2)
    shape = graph.add("Concat", graph.constant([0, 0, 0]), groups, graph.constant([-1]), axis=0)
    graph.replace(split, graph.add("Reshape", split.input[0], shape))
    graph.replace(joined, graph.reshaped(joined.input[0], 0, 0, 0, -1))
    mean.input[1] = graph.add("Cast", groups, to=_FLOAT)


def _set(node: NodeProto, **attributes: Sequence[int]) -> None:
    kept = [each for each in node.attribute if each.name not in attributes]
    node.ClearField("attribute")
    node.attribute.extend([*kept, *(helper.make_attribute(*each) for each in attributes.items())])
