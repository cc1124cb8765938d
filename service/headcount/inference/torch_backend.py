"""The torch and TensorRT back ends. Features and maps stay on the network's device."""

import threading
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import product
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from headcount.inference.batching import Batcher
from headcount.stages import timed
from headcount_export.fixed_graphs import Buckets, Compiler, FixedHead, Graph
from headcount_models.gnanet.counting import MIN_SCORE
from headcount_models.gnanet.device_peaks import find_maxima
from headcount_models.gnanet.inputs import pad, padded_size
from headcount_models.gnanet.network import Features, GNANet, grid_of
from headcount_models.gnanet.peaks import Maxima, Peaks, heads_at
from headcount_models.patches import Picture

_BATCH_WAIT_S = 0.005
_KEPT_GRIDS = 8


class _Encoded(NamedTuple):
    padded_to: tuple[int, int]
    features: Features


class _Query(NamedTuple):
    clip: Sequence[_Encoded]
    size: tuple[int, int]
    threshold: float


class TorchBackend:
    """A `Backend`. A picture that fits a bucket is padded to it, and any other runs uncompiled.

    Args:
        network: On its device and in its precision.
        buckets: The shapes for `compiler`, which gets each when it is first met.
        layout: How features lie in memory.
    """

    def __init__(
        self,
        network: GNANet,
        buckets: Buckets,
        compiler: Compiler = lambda module, example: module,
        layout: torch.memory_format = torch.channels_last,
    ) -> None:
        self._network = network.requires_grad_(False)
        self._network.to(memory_format=layout)  # type: ignore[call-overload]
        self._buckets, self._compiler, self._layout = buckets, compiler, layout
        self._weights = next(network.encoder.parameters())
        self._graphs: dict[object, Graph] = {}
        self._head = lru_cache(_KEPT_GRIDS)(partial(FixedHead, network))
        limit, device = max(buckets.batches), threading.Lock()
        self._encoding = Batcher(self._encode_all, limit, _BATCH_WAIT_S, device)
        self._locating = Batcher(self._locate_all, limit, _BATCH_WAIT_S, device)

    def encode(self, picture: Picture) -> _Encoded:
        size = padded_size(picture)
        padded = pad(picture, self._buckets.size_for(*size) or size)
        return self._encoding.submit(padded.shape, padded)

    def locate(self, clip: Sequence[_Encoded], size: tuple[int, int], threshold: float) -> Peaks:
        maxima = self._locating.submit(clip[1].padded_to, _Query(clip, size, threshold))
        with timed("peaks"):
            return heads_at(maxima, size, threshold)

    def rehearse(self, pictures: Sequence[Picture]) -> Iterator[Peaks]:
        """Give a clip's peaks by every compiled graph, from the last place in its batch."""
        size = pictures[1].shape[1], pictures[1].shape[0]
        for bucket, batch in product(self._buckets.sizes, self._buckets.batches):
            clip = [self._encode_all([pad(each, bucket)] * batch)[-1] for each in pictures]
            maxima = self._locate_all([_Query(clip, size, MIN_SCORE)] * batch)[-1]
            yield heads_at(maxima, size, MIN_SCORE)

    def _encode_all(self, pictures: Sequence[Picture]) -> list[_Encoded]:
        size = padded_size(pictures[0])
        with timed("encoder"):
            pixels = torch.from_numpy(np.stack(pictures)).to(self._weights.device)
            rows = self._filled(torch.split(pixels.to(self._weights.dtype), 1), size)
            outputs = self._run("encoder", size, lambda: self._network.encoder, (rows,))
        return [
            _Encoded(size, tuple(output[place : place + 1] for output in outputs))
            for place in range(len(pictures))
        ]

    def _locate_all(self, queries: Sequence[_Query]) -> list[Maxima]:
        size, centre = queries[0].clip[1]
        rows = [
            (*(frame.features[0] for frame in query.clip), *query.clip[1].features[1:])
            for query in queries
        ]
        with timed("attention"):
            inputs = tuple(
                self._filled(column, size).clone(memory_format=self._layout)
                for column in zip(*rows, strict=True)
            )
            (maps,) = self._run("head", size, lambda: self._head(grid_of(centre)), inputs)
        with timed("peaks"):
            return [
                find_maxima(maps[place], query.size, query.threshold)
                for place, query in enumerate(queries)
            ]

    def _filled(self, rows: Sequence[Tensor], size: tuple[int, int]) -> Tensor:
        """Join rows into a batch. For a compiled graph, repeats of the first fill it up."""
        batch = self._buckets.batch_for(len(rows)) if size in self._buckets.sizes else len(rows)
        return torch.cat([*rows, *[rows[0]] * (batch - len(rows))])

    @torch.no_grad()
    def _run(
        self,
        part: str,
        size: tuple[int, int],
        module: Callable[[], nn.Module],
        inputs: tuple[Tensor, ...],
    ) -> tuple[Tensor, ...]:
        key = part, size, len(inputs[0])
        if size in self._buckets.sizes and key not in self._graphs:
            self._graphs[key] = self._compiler(module(), inputs)
        outputs = (self._graphs[key] if key in self._graphs else module())(*inputs)
        if self._weights.is_cuda:
            # Otherwise a later stage would get this one's time, and a later batch its errors.
            torch.cuda.synchronize()
        return tuple(outputs)
