"""The network in the form that GPU compilers take: half precision, and few, fixed shapes."""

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


@dataclass(frozen=True)
class Buckets:
    """The (width, height) and batch sizes that are compiled, each from small to large."""

    sizes: tuple[tuple[int, int], ...] = ((640, 480), (1280, 720), (1280, 960))
    batches: tuple[int, ...] = (1, 4)

    def size_for(self, width: int, height: int) -> tuple[int, int] | None:
        return next((size for size in self.sizes if width <= size[0] and height <= size[1]), None)

    def batch_for(self, count: int) -> int:
        return next(batch for batch in self.batches if count <= batch)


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
    return torch.compile(module, fullgraph=True, dynamic=False)
