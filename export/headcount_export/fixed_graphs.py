"""The network in the form that GPU compilers take: half precision, and few, fixed shapes."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from headcount_models.gnanet.config import CLIP_FRAMES
from headcount_models.gnanet.network import GNANet
from headcount_models.gnanet.sampling import inference_draw

Graph = Callable[..., tuple[Tensor, ...]]
# Takes a module and example inputs to a graph for inputs of just those shapes.
Compiler = Callable[[nn.Module, tuple[Tensor, ...]], Graph]
Size = tuple[int, int]

# Padding may add this share to a picture's work. Beyond it, the picture runs at its own size.
_MAX_PADDING = 0.25
_MAX_SHAPES = 256


@dataclass(frozen=True)
class Buckets:
    """The shapes that are compiled.

    Attributes:
        sizes: Each is a (width, height). The defaults are what common cameras come to under the
            default `max_side`.
        batches: From 1 upwards.
        max_batch_px: No batch of several pictures has more pixels than this.
    """

    sizes: tuple[Size, ...] = ((640, 368), (640, 480), (768, 576), (1280, 720), (1280, 960))
    batches: tuple[int, ...] = (1, 8, 64)
    max_batch_px: float = math.inf

    def size_for(self, width: int, height: int) -> Size | None:
        holding = (size for size in self.sizes if width <= size[0] and height <= size[1])
        least = min(holding, key=math.prod, default=None)
        return least if least and math.prod(least) <= (1 + _MAX_PADDING) * width * height else None

    def batches_for(self, size: Size) -> list[int]:
        most = max(self.max_batch_px / math.prod(size), 1)
        return [batch for batch in self.batches if batch <= most]

    def batch_for(self, size: Size, count: int) -> int:
        """Give the batch to run next, when `count` pictures wait. They fill over half of it."""
        batch = max(each for each in self.batches_for(size) if each < 2 * count)
        return batch if size in self.sizes else min(batch, count)


def halve(network: GNANet) -> GNANet:
    """Turn a network to FP16, but for its last layer: FP16 would flatten the tops of the peaks."""
    network.half()
    network.get_submodule("head.decoder.maps").float()
    return network


class FixedHead(nn.Module):
    """The clip head with the key positions of one attention grid of (rows, columns) built in."""

    def __init__(self, network: GNANet, grid: tuple[int, int]) -> None:
        super().__init__()
        self.head = network.head
        like = next(network.encoder.parameters())
        for name, values in inference_draw(network.config, grid)._asdict().items():
            table = torch.from_numpy(values)
            # Indices stay whole: FP16 counts only to 2,048.
            kind = like.dtype if table.is_floating_point() else torch.int32
            self.register_buffer(name, table.to(like.device, kind))
        self.eval()

    def forward(self, *features: Tensor) -> tuple[Tensor]:
        """Take the three frames' contexts, then the rest of the centre frame's features."""
        draw = tuple(self.buffers(recurse=False))
        return (self.head(features[:CLIP_FRAMES], features[CLIP_FRAMES:], draw),)


def compile_in_torch(module: nn.Module, example: tuple[Tensor, ...]) -> Graph:
    """A `Compiler`. torch takes the shapes from the first call."""
    compiled = torch.compile(module, fullgraph=True, dynamic=False)

    def run(*inputs: Tensor) -> tuple[Tensor, ...]:
        # torch counts all shapes of a module together, and by default refuses the ninth.
        with torch._dynamo.config.patch(recompile_limit=_MAX_SHAPES):
            outputs: tuple[Tensor, ...] = compiled(*inputs)
        return outputs

    return run
