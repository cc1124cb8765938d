"""Writes the trained verifier as the int8 graph that the service runs, and reads it back."""

from pathlib import Path

import onnx
import torch
from onnx.numpy_helper import to_array
from onnx_ir.passes.common import ClearMetadataAndDocStringPass
from onnxruntime.quantization import quantize_dynamic

from headcount_export.onnx_runner import ENCODER_INPUT
from headcount_models.verifier import PATCH_PX
from headcount_models.weights import load_weights
from scripts.verifier.network import Verifier

# They turn its log-odds into what is added to GNANet's, and were chosen on held-out cameras.
GAIN, BIAS = 1.5, 0.3
# The first that has GELU as one operator.
_OPSET = 20


def write_int8(model: onnx.ModelProto, graph: Path) -> None:
    # With 8-bit weights, sums overflow on x86 processors that lack VNNI.
    quantize_dynamic(model, graph, ["MatMul"], per_channel=True, reduce_range=True)


@torch.no_grad()
def float_graph(folder: Path) -> onnx.ModelProto:
    network = Verifier().eval()
    load_weights(network, folder)
    network.verdict.weight *= GAIN
    network.verdict.bias.mul_(GAIN).add_(BIAS)
    patch = torch.zeros(1, *PATCH_PX[::-1], 3, dtype=torch.uint8)
    program = torch.onnx.export(
        network, (patch,), input_names=[ENCODER_INPUT], opset_version=_OPSET, verbose=False
    )
    # The metadata holds stack traces, with the paths of whoever exported.
    ClearMetadataAndDocStringPass()(program.model)
    model: onnx.ModelProto = program.model_proto
    del model.graph.value_info[:]
    return model


@torch.no_grad()
def restored(graph: Path) -> Verifier:
    """Give the network that a graph was exported from, as nearly as its rounded weights tell."""
    network, stored = Verifier(), onnx.load(graph).graph
    values = {each.name: torch.tensor(to_array(each)) for each in stored.initializer}
    network.load_state_dict(values, strict=False)
    # The graph has lost the names of the matrices, but it multiplies by them in this order.
    matrices = [node.input[1] for node in stored.node if node.op_type == "MatMulInteger"]
    layers = [each for each in network.modules() if isinstance(each, torch.nn.Linear)]
    for layer, name in zip(layers, matrices, strict=True):
        layer.weight.copy_((values[name] * values[name.replace("quantized", "scale")]).T)
    network.verdict.weight /= GAIN
    network.verdict.bias.sub_(BIAS).div_(GAIN)
    return network
