"""A stand-in for NVIDIA's `tensorrt` package, whose networks compute in torch on the CPU.

Layers follow TensorRT's documented rules, and refuse the mixed types and ranks that a strongly
typed network refuses. It shows nothing of real kernels, their speed or their memory.
"""

# torch-tensorrt passes arguments by TensorRT's names.
# ruff: noqa: A002

import copyreg
import ctypes
import math
import pickle
from functools import partial, reduce

import numpy as np
import torch
from torch.nn import functional
from torch.utils._python_dispatch import _disable_current_modes


class Blank(type):
    """Has every attribute, and each is a class of its own. It serves for enums and settings."""

    def __getattr__(cls, name):
        if name.startswith("__"):
            raise AttributeError(name)
        members = {"__init__": lambda *_, **__: None, "path": (*cls.path, name)}
        setattr(cls, name, Blank(name, (), members))
        return getattr(cls, name)

    def __instancecheck__(cls, other):
        return type(other) is Blank and other.path[:-1] == cls.path

    def __int__(cls):
        return 0


def _member(path):
    return reduce(getattr, path, trt)


copyreg.pickle(Blank, lambda member: (_member, (member.path,)))

_MODULE = {"__path__": [], "__file__": "tensorrt", "__loader__": None, "__package__": "tensorrt"}
trt = Blank("tensorrt", (), _MODULE | {"__version__": "11.0.0", "path": ()})
trt.tensorrt = trt.tensorrt_rtx = trt
trt.float32, trt.float16, trt.bool = trt.DataType.FLOAT, trt.DataType.HALF, trt.DataType.BOOL
trt.int32, trt.int64 = trt.DataType.INT32, trt.DataType.INT64
_TYPES = {
    getattr(trt, name): getattr(torch, name)
    for name in ("float32", "float16", "int32", "int64", "bool")
}
_NAMES = {theirs: ours for ours, theirs in _TYPES.items()}


def _at(address, dtype, shape):
    """View raw memory, which is how TensorRT is given weights, inputs and outputs."""
    memory = (ctypes.c_byte * (math.prod(shape) * dtype.itemsize)).from_address(address)
    return torch.frombuffer(memory, dtype=dtype).view(shape)


class Weights:
    def __init__(self, dtype=None, address=0, count=0):
        with _disable_current_modes():
            self.values = _at(address, _TYPES[dtype], (count,)).clone() if count else None


class ITensor:
    def __init__(self, layer, name=""):
        self.layer, self.name, self._example = layer, name, None

    def example(self):
        """Shapes and types are those that inputs of zeros give."""
        if self._example is None:
            with _disable_current_modes():
                self._example = self.layer.run(ITensor.example)
        return self._example

    def __getstate__(self):
        return vars(self) | {"_example": None}

    shape = property(lambda self: tuple(self.example().shape))
    dtype = property(lambda self: _NAMES[self.example().dtype])


class Layer:
    """`compute` takes the layer and its inputs' values. Only known settings can be changed."""

    def __init__(self, compute, inputs, **settings):
        vars(self).update(settings, compute=compute, inputs=dict(enumerate(inputs)))
        vars(self).update(name="", metadata="", type=trt.LayerType.ANY, output=ITensor(self))

    def __setattr__(self, name, value):
        assert name in vars(self), f"the stand-in's {self.compute.__name__} has no {name}"
        vars(self)[name], self.output._example = value, None

    def set_input(self, place, tensor):
        self.inputs = self.inputs | {place: tensor}

    def get_output(self, place):
        return self.output

    def run(self, value_of):
        given = (self.inputs.get(place) for place in range(max(self.inputs, default=-1) + 1))
        return self.compute(self, *(each and value_of(each) for each in given))


def _alike(*values):
    kinds = {(each.dtype, each.ndim) for each in values}
    assert len(kinds) == 1, f"TensorRT takes inputs of one type and rank, not {kinds}"


def _axes(mask):
    return [axis for axis in range(8) if mask >> axis & 1]


def _constant(layer):
    return layer.values


def _cast(layer, values):
    return values.to(_TYPES[layer.to_type])


def _convolution(layer, values, kernel=None, bias=None):
    if kernel is None:
        kernel = layer.kernel.values.view(layer.maps, -1, *layer.kernel_shape)
    if bias is None and layer.bias:
        bias = layer.bias.values
    _alike(values, kernel)
    settings = layer.stride_nd, layer.padding_nd, layer.dilation_nd, layer.num_groups
    bias = None if bias is None else bias.float()
    return functional.conv2d(values.float(), kernel.float(), bias, *settings).to(values.dtype)


def _deconvolution(layer, values):
    kernel = layer.kernel.values.view(values.shape[1], -1, *layer.kernel_shape)
    _alike(values, kernel)
    extra = np.subtract(layer.pre_padding, layer.post_padding).tolist()
    settings = layer.stride_nd, layer.pre_padding, extra, layer.num_groups, layer.dilation_nd
    bias = layer.bias and layer.bias.values.float()
    spread = functional.conv_transpose2d(values.float(), kernel.float(), bias, *settings)
    return spread.to(values.dtype)


def _select(layer, condition, *values):
    _alike(*values)
    return torch.where(condition, *values)


def _scale(layer, values):
    scale, shift = (each.values.view(-1, 1, 1) for each in (layer.scale, layer.shift))
    return (values.float() * scale + shift).to(values.dtype)


def _pooling(layer, values):
    window = layer.window, layer.stride_nd, layer.padding_nd
    if layer.kind is trt.PoolingType.MAX:
        return functional.max_pool2d(values, *window)
    return functional.avg_pool2d(values, *window, False, not layer.average_count_excludes_padding)


def _pointwise(layer, *values):
    _alike(*values)
    known = {
        "SUM": torch.add,
        "SUB": torch.sub,
        "PROD": torch.mul,
        "DIV": partial(torch.div, rounding_mode=None if values[0].is_floating_point() else "trunc"),
        "FLOOR_DIV": torch.floor_divide,
        "MAX": torch.maximum,
        "MIN": torch.minimum,
        "POW": torch.pow,
        "LESS": torch.lt,
        "GREATER": torch.gt,
        "RECIP": torch.reciprocal,
    }
    name = layer.kind.__name__
    return (known.get(name) or getattr(torch, name.lower()))(*values)


def _shuffle(layer, values, shape=None):
    values = values.permute(layer.first_transpose or tuple(range(values.ndim)))
    sides = layer.reshape_dims if shape is None else shape.tolist()
    if sides is not None:
        values = values.reshape([side or values.shape[at] for at, side in enumerate(sides)])
    return values.permute(layer.second_transpose or tuple(range(values.ndim)))


def _slice(layer, values, start=None, shape=None, stride=None):
    given = zip((start, shape, stride), (layer.start, layer.shape, layer.stride), strict=True)
    ranges = (fixed if computed is None else computed.tolist() for computed, fixed in given)
    for axis, (first, count, step) in enumerate(zip(*ranges, strict=True)):
        values = values.index_select(axis, first + step * torch.arange(count))
    return values


def _gather(layer, values, index):
    assert index.dtype in (torch.int32, torch.int64)
    shape = *values.shape[: layer.axis], *index.shape, *values.shape[layer.axis + 1 :]
    return values.index_select(layer.axis, index.flatten()).reshape(shape)


def _concatenation(layer, *values):
    _alike(*values)
    return torch.cat(values, max(values[0].ndim - 3, 0) if layer.axis is None else layer.axis)


def _product(layer, *values):
    _alike(*values)
    left, right = (
        each.float().mT if operation is trt.MatrixOperation.TRANSPOSE else each.float()
        for each, operation in zip(values, layer.operations, strict=True)
    )
    return (left @ right).to(values[0].dtype)


def _softmax(layer, values):
    return values.softmax(*_axes(layer.axes))


def _reduce(layer, values):
    known = {"SUM": torch.sum, "AVG": torch.mean, "MAX": torch.amax}
    return known[layer.kind.__name__](values, _axes(layer.axes), layer.keep_dims)


def _resize(layer, values):
    size = layer.shape or np.multiply(values.shape, layer.scales).astype(int).tolist()
    mode, corners = {
        ("NEAREST", "ASYMMETRIC"): ("nearest", None),
        ("LINEAR", "HALF_PIXEL"): ("bilinear", False),
        ("LINEAR", "ALIGN_CORNERS"): ("bilinear", True),
    }[layer.resize_mode.__name__, layer.coordinate_transformation.__name__]
    return functional.interpolate(values, size[2:], mode=mode, align_corners=corners)


def _shape(layer, values):
    return torch.tensor(values.shape)


def _unsqueeze(layer, values, axes):
    return reduce(torch.unsqueeze, sorted(axes.flatten().tolist()), values)


class Network:
    def __init__(self):
        self.inputs, self.outputs = [], []

    def get_flag(self, flag):
        return flag is trt.NetworkDefinitionCreationFlag.STRONGLY_TYPED

    def add_input(self, name, dtype, shape):
        with _disable_current_modes():
            zeros = torch.zeros(shape, dtype=_TYPES[dtype])
        self.inputs.append(ITensor(Layer(_constant, [], values=zeros), name))
        return self.inputs[-1]

    def mark_output(self, tensor):
        self.outputs.append(tensor)

    def add_constant(self, shape, weights):
        with _disable_current_modes():
            values = weights.values if isinstance(weights, Weights) else torch.tensor(weights)
            return Layer(_constant, [], values=values.view(tuple(shape)))

    def add_cast(self, input, to_type):
        return Layer(_cast, [input], to_type=to_type)

    def add_convolution_nd(self, input, num_output_maps, kernel_shape, kernel, bias):
        given = {"maps": num_output_maps, "kernel_shape": kernel_shape, "kernel": kernel}
        settings = {"stride_nd": 1, "padding_nd": 0, "dilation_nd": 1, "num_groups": 1}
        return Layer(_convolution, [input], bias=bias, **given, **settings)

    def add_deconvolution_nd(self, **given):
        layer = self.add_convolution_nd(**given)
        vars(layer).update(compute=_deconvolution, pre_padding=(0, 0), post_padding=(0, 0))
        return layer

    def add_select(self, condition, then_input, else_input):
        return Layer(_select, [condition, then_input, else_input])

    def add_scale_nd(self, input, mode, shift, scale, power, channel_axis):
        assert (mode, power, channel_axis) == (trt.ScaleMode.CHANNEL, None, 1)
        return Layer(_scale, [input], shift=shift, scale=scale)

    def add_pooling_nd(self, input, type, window_size):
        settings = {"stride_nd": 1, "padding_nd": 0, "average_count_excludes_padding": True}
        return Layer(_pooling, [input], kind=type, window=window_size, **settings)

    def add_elementwise(self, input1, input2, op):
        return Layer(_pointwise, [input1, input2], kind=op)

    def add_unary(self, input, op):
        return Layer(_pointwise, [input], kind=op)

    add_activation = add_unary

    def add_shuffle(self, input):
        settings = dict.fromkeys(["first_transpose", "reshape_dims", "second_transpose"])
        return Layer(_shuffle, [input], **settings)

    add_identity = add_shuffle

    def add_slice(self, input, start, shape, stride):
        return Layer(_slice, [input], start=[*start], shape=[*shape], stride=[*stride])

    def add_gather(self, input, indices, axis):
        return Layer(_gather, [input, indices], axis=axis)

    def add_concatenation(self, inputs):
        return Layer(_concatenation, inputs, axis=None)

    def add_matrix_multiply(self, input0, op0, input1, op1):
        return Layer(_product, [input0, input1], operations=(op0, op1))

    def add_softmax(self, input):
        return Layer(_softmax, [input], axes=None)

    def add_reduce(self, input, op, axes, keep_dims):
        return Layer(_reduce, [input], kind=op, axes=axes, keep_dims=keep_dims)

    def add_resize(self, input):
        settings = dict.fromkeys(["shape", "scales", "resize_mode", "coordinate_transformation"])
        return Layer(_resize, [input], **settings)

    def add_shape(self, input):
        return Layer(_shape, [input])

    def add_unsqueeze(self, input, axes):
        return Layer(_unsqueeze, [input, axes])


class Engine:
    """It is also its own execution context."""

    streamable_weights_size = 0

    def __init__(self, network):
        self._network, self._addresses = network, {}
        tensors = [*network.inputs, *network.outputs]
        self._bindings = {each.name: (each.dtype, each.shape) for each in tensors}

    def serialize(self):
        return b"ftrt" + pickle.dumps(self)

    def create_execution_context(self, strategy):
        return self

    def get_tensor_dtype(self, name):
        return self._bindings[name][0]

    def get_tensor_shape(self, name):
        return self._bindings[name][1]

    def is_shape_inference_io(self, name):
        return False

    def infer_shapes(self):
        return []

    def set_input_shape(self, name, shape):
        assert shape == self.get_tensor_shape(name)

    def set_tensor_address(self, name, address):
        self._addresses[name] = address

    def execute_async_v3(self, stream):
        def bound(tensor):
            dtype, shape = self._bindings[tensor.name]
            return _at(self._addresses[tensor.name], _TYPES[dtype], shape)

        values = {tensor: bound(tensor) for tensor in self._network.inputs}

        def value_of(tensor):
            if tensor not in values:
                values[tensor] = tensor.layer.run(value_of)
            return values[tensor]

        for tensor in self._network.outputs:
            bound(tensor).copy_(value_of(tensor))


class Config:
    """The builder's settings, and its timing cache."""

    def create_timing_cache(self, *_):
        return self

    set_timing_cache = get_timing_cache = create_timing_cache

    def serialize(self):
        return b""


class Builder:
    engines_built = 0

    def __init__(self, logger):
        self.create_builder_config = Config

    def create_network(self, flags):
        return Network()

    def build_engine_with_config(self, network, config):
        Builder.engines_built += 1
        return Engine(network)


class Runtime:
    has_memory = True

    def __init__(self, logger):
        pass

    def deserialize_cuda_engine(self, serialized):
        """TensorRT tells of any failure by giving nothing."""
        with _disable_current_modes():
            return pickle.loads(serialized.removeprefix(b"ftrt")) if self.has_memory else None


trt.Weights, trt.ITensor, trt.Builder, trt.Runtime = Weights, ITensor, Builder, Runtime
trt.Dims = trt.Permutation = tuple
