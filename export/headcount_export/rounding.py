"""Rounds an encoder's filters to int8's steps so that their errors cancel on real pictures.

Rounding each weight to its nearest step moves the heads' scores more than all the rest of int8
does. Here each weight's error is passed on to the weights that see alike inputs and are still to be
rounded, as in GPTQ (Frantar, Ashkboos, Hoefler and Alistarh, 2023).
"""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from onnx import numpy_helper
from torch import Tensor
from torch.nn import functional

from headcount_export.onnx_runner import ENCODER_INPUT, open_session

# The steps on either side of zero, with the reduced range that `int8` asks for.
_STEPS = 64
# The cost grows with the cube of a filter's weights, and longer filters gain little.
_MAX_WEIGHTS = 1152
_CROP_PX = 192
_WINDOWS_PER_PICTURE = 256
_DAMPING = 0.01


def with_rounded_filters(encoder: Path, pictures: Iterable[NDArray[np.uint8]]) -> onnx.ModelProto:
    """Give the float32 graph with its filters on the steps that quantising will take."""
    model, probe = onnx.load(encoder), onnx.load(encoder)
    constants = {each.name: each for each in model.graph.initializer}
    convolutions = [
        node
        for node in model.graph.node
        if node.op_type == "Conv"
        and _attribute(node, "group", 1) == 1
        and np.prod(constants[node.input[1]].dims[1:]) <= _MAX_WEIGHTS
    ]
    del probe.graph.output[:]
    names = sorted({node.input[0] for node in convolutions})
    probe.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    session = open_session(encoder, None, derived=probe.SerializeToString())

    windows: dict[str, list[Tensor]] = {node.input[1]: [] for node in convolutions}
    for picture in pictures:
        top, left = (max(0, side - _CROP_PX) // 2 for side in picture.shape[:2])
        crop = picture[None, top : top + _CROP_PX, left : left + _CROP_PX]
        inputs = dict(zip(names, session.run(names, {ENCODER_INPUT: crop}), strict=True))
        for node in convolutions:
            kernel = constants[node.input[1]].dims[2:]
            windows[node.input[1]].append(_windows(node, kernel, inputs[node.input[0]]))
    for name, seen in windows.items():
        filters = torch.tensor(numpy_helper.to_array(constants[name]))
        rounded = rounded_together(filters.flatten(1), torch.cat(seen, 1)).reshape(filters.shape)
        constants[name].CopyFrom(numpy_helper.from_array(rounded.numpy(), name))
    return model


def rounded_together(filters: Tensor, windows: Tensor) -> Tensor:
    """Round (filters, weights), given (weights, samples) of what they are applied to."""
    alike = (windows @ windows.T).double()
    alike += torch.eye(len(alike)) * (_DAMPING * alike.diagonal().mean() + 1e-9)
    passing = torch.linalg.cholesky(torch.linalg.inv(alike), upper=True).float()
    limit = filters.abs().amax(1)
    step, left = limit.clamp(1e-12) / _STEPS, filters.T.clone(memory_format=torch.contiguous_format)
    # Each filter's largest weight sets its step, so it stays as it is.
    kept = torch.where(left.abs() == limit, left, torch.nan)
    for index, weights in enumerate(left):
        rounded = (weights / step).round().clamp(-_STEPS, _STEPS) * step
        rounded = torch.where(kept[index].isnan(), rounded, kept[index])
        error = (weights - rounded) / passing[index, index]
        left[index + 1 :].addr_(passing[index, index + 1 :], error, alpha=-1)
        left[index] = rounded
    return left.T


def _windows(node: onnx.NodeProto, kernel: Iterable[int], features: NDArray[np.float32]) -> Tensor:
    dilation, stride = (_attribute(node, name, [1, 1]) for name in ("dilations", "strides"))
    padding = _attribute(node, "pads", [0, 0])[:2]
    every = functional.unfold(torch.from_numpy(features), (*kernel,), dilation, padding, stride)[0]
    return every[:, :: -(-every.shape[1] // _WINDOWS_PER_PICTURE) | 1].clone()


def _attribute(node: onnx.NodeProto, name: str, default: Any) -> Any:
    found = [onnx.helper.get_attribute_value(each) for each in node.attribute if each.name == name]
    return found[0] if found else default
