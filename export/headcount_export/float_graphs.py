"""Derives float32 and float16 graphs from the one that a model folder holds, without torch."""

from pathlib import Path

import numpy as np
import onnx
from onnx import NodeProto, TensorProto, helper, numpy_helper
from onnxruntime.transformers.float16 import convert_float_to_float16


def is_int8(path: Path) -> bool:
    return any(node.op_type == "DequantizeLinear" for node in onnx.load(path).graph.node)


def in_float32(path: Path) -> onnx.ModelProto:
    """Undo int8. The weights keep their rounding, and the activations lose theirs."""
    model = onnx.load(path)
    graph = model.graph
    constants = {each.name: each for each in graph.initializer}
    makers = {output: node for node in graph.node for output in node.output}
    nodes, ranges = [], set[str]()
    for node in graph.node:
        if node.op_type == "DequantizeLinear" and node.input[0] in constants:
            constants[node.output[0]] = _dequantised(node, constants)
        elif node.op_type == "DequantizeLinear":
            source, scale, zero_point = makers[node.input[0]].input
            # The quantiser drops each ReLU, because a new range that starts at 0 does the same.
            clips = scale not in ranges and not numpy_helper.to_array(constants[zero_point]).any()
            ranges.add(scale)
            kind = "Relu" if clips else "Identity"
            nodes.append(helper.make_node(kind, [source], node.output, node.name))
        elif node.op_type != "QuantizeLinear":
            nodes.append(node)
    used = {name for node in nodes for name in node.input}
    kept = [each for name, each in constants.items() if name in used]
    graph.CopyFrom(helper.make_graph(nodes, graph.name, graph.input, graph.output, kept))
    return model


def in_float16(path: Path) -> onnx.ModelProto:
    """Inputs and outputs keep their types.

    The last convolution and what follows it stay in float32: float16 would flatten the tops of
    the peaks, and overflow in the sums of squares that give a vector its length.
    """
    model = in_float32(path)
    last = [node for node in model.graph.node if node.op_type == "Conv"][-1]
    exact, values = [last.name], set(last.output)
    for node in model.graph.node:
        if not values.isdisjoint(node.input):
            exact.append(node.name)
            values.update(node.output)
    halved: onnx.ModelProto = convert_float_to_float16(
        model, keep_io_types=True, node_block_list=exact
    )
    return halved


def _dequantised(node: NodeProto, constants: dict[str, TensorProto]) -> TensorProto:
    values, scale, zero_point = (numpy_helper.to_array(constants[name]) for name in node.input)
    if scale.size > 1:
        shape = [1] * values.ndim
        shape[next((each.i for each in node.attribute if each.name == "axis"), 1)] = -1
        scale, zero_point = scale.reshape(shape), zero_point.reshape(shape)
    weights = (values.astype(np.float64) - zero_point) * scale
    return numpy_helper.from_array(weights.astype(np.float32), node.output[0])
