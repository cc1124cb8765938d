"""Writes a fine-tuned network's graphs by putting its weights into those of its origin.

Fine-tuning changes no shape, and tracing the network again takes far longer.
"""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import numpy_helper
from torch import nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from headcount_export.float_graphs import in_float32
from headcount_export.graphs import exported_encoder
from headcount_models.folder import ENCODER_GRAPH, HEAD_GRAPH
from headcount_models.gnanet.network import GNANet

_DEQUANTISED = "_DequantizeLinear_Output"


def refit_graphs(network: GNANet, origin: Path, folder: Path) -> bool:
    """Write float32 graphs, and tell whether all their filters were found in the network."""
    for name, part in (ENCODER_GRAPH, exported_encoder(network)), (HEAD_GRAPH, network.head):
        if not (origin / name).is_file():
            return False
        model, layers = in_float32(origin / name), dict(_folded(part))
        graph = model.graph
        constants = {each.name: each for each in graph.initializer}
        for node in graph.node:
            if node.op_type != "Conv":
                continue
            layer = node.input[1].removesuffix(_DEQUANTISED)
            if layer not in layers or len(node.input[1:]) != len(layers[layer]):
                return False
            for place, values in enumerate(layers[layer], 1):
                constant = constants[node.input[place]]
                node.input[place] = constant.name.removesuffix(_DEQUANTISED)
                constant.CopyFrom(numpy_helper.from_array(values, node.input[place]))
        _tidy(graph)
        onnx.save(model, folder / name)
    return True


def _folded(part: nn.Module) -> Iterator[tuple[str, list[NDArray[np.float32]]]]:
    """Give each convolution's filters and bias, with the batch norm behind it folded in."""
    modules = [*part.named_modules(), ("", nn.Identity())]
    for (name, module), (_, following) in pairwise(modules):
        if isinstance(module, nn.Conv2d):
            if isinstance(following, nn.BatchNorm2d):
                module = fuse_conv_bn_eval(module, following)
            yield f"{name}.weight", [each.detach().numpy() for each in module.parameters()]


def _tidy(graph: onnx.GraphProto) -> None:
    """Undoing int8 leaves steps that do nothing, and names that quantising would make again."""
    outputs, same = {each.name for each in graph.output}, dict[str, str]()
    nodes = []
    for node in graph.node:
        node.input[:] = [same.get(name, name) for name in node.input]
        if node.op_type == "Identity" and node.output[0] not in outputs:
            same[node.output[0]] = node.input[0]
        else:
            nodes.append(node)
    made = [name for node in nodes for name in node.output if name not in outputs]
    names = {name: f"value_{number}" for number, name in enumerate(made)}
    names |= {node.input[0]: node.output[0] for node in nodes if node.op_type == "Identity"}
    nodes = [node for node in nodes if node.op_type != "Identity"]
    for number, node in enumerate(nodes):
        node.name = f"node_{number}"
        for values in node.input, node.output:
            values[:] = [names.get(name, name) for name in values]
    parts = graph.name, graph.input, graph.output, graph.initializer
    graph.CopyFrom(onnx.helper.make_graph(nodes, *parts))
