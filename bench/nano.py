"""A person detector of YOLO-nano's class, with random weights: good for timing alone.

It has the layer widths and depths that are published for YOLOv8n, and one class.
"""

import onnxruntime
import torch
from torch import nn
from torch.nn import functional

from headcount_models.cores import usable_cores


def conv(inputs, outputs, kernel=1, stride=1):
    return nn.Sequential(nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2), nn.SiLU())


class Stage(nn.Module):
    """Half of the channels go through a chain of blocks, and every step's output is merged."""

    def __init__(self, inputs, outputs, depth=1, residual=False):
        super().__init__()
        half, self.residual = outputs // 2, residual
        self.enter, self.merge = conv(inputs, outputs), conv((2 + depth) * half, outputs)
        self.blocks = nn.ModuleList(
            nn.Sequential(conv(half, half, 3), conv(half, half, 3)) for _ in range(depth)
        )

    def forward(self, *inputs):
        parts = list(self.enter(torch.cat(inputs, 1)).chunk(2, 1))
        for block in self.blocks:
            parts.append(block(parts[-1]) + parts[-1] if self.residual else block(parts[-1]))
        return self.merge(torch.cat(parts, 1))


def branch(inputs, outputs):
    return nn.Sequential(conv(inputs, 64, 3), conv(64, 64, 3), nn.Conv2d(64, outputs, 1))


class Nano(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem = conv(3, 16, 3, 2)
        self.stages = nn.ModuleList(
            nn.Sequential(conv(width // 2, width, 3, 2), Stage(width, width, depth, residual=True))
            for width, depth in ((32, 1), (64, 2), (128, 2), (256, 1))
        )
        self.narrow, self.pooled = conv(256, 128), conv(512, 256)
        self.up16, self.up8 = Stage(384, 128), Stage(192, 64)
        self.to16, self.down16 = conv(64, 64, 3, 2), Stage(192, 128)
        self.to32, self.down32 = conv(128, 128, 3, 2), Stage(384, 256)
        self.boxes = nn.ModuleList(branch(width, 64) for width in (64, 128, 256))
        self.scores = nn.ModuleList(branch(width, 1) for width in (64, 128, 256))

    def forward(self, pictures):
        levels = [self.stem(pictures)]
        for stage in self.stages:
            levels.append(stage(levels[-1]))
        pools = [self.narrow(levels[-1])]
        for _ in range(3):
            pools.append(functional.max_pool2d(pools[-1], 5, 1, 2))
        at32 = self.pooled(torch.cat(pools, 1))
        at16 = self.up16(functional.interpolate(at32, scale_factor=2.0), levels[-2])
        at8 = self.up8(functional.interpolate(at16, scale_factor=2.0), levels[-3])
        at16 = self.down16(self.to16(at8), at16)
        at32 = self.down32(self.to32(at16), at32)
        heads = zip((at8, at16, at32), self.boxes, self.scores, strict=True)
        return [torch.cat([boxes(level), scores(level)], 1) for level, boxes, scores in heads]


def session(width, height):
    """Give it on ONNX Runtime. Decoding boxes and suppressing doubles are left out, to its gain."""
    example = (torch.zeros(1, 3, height, width),)
    program = torch.onnx.export(Nano().eval(), example, input_names=["pictures"], verbose=False)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = usable_cores()
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(program.model_proto.SerializeToString(), options)
