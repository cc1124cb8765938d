"""The torch and TensorRT back ends. Features and maps stay on the network's device."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import lru_cache, partial
from typing import NamedTuple, TypeVar, cast

import numpy as np
import torch
from torch import Tensor, nn

from headcount.inference.batching import Query
from headcount.inference.torch_device import DeviceQueue
from headcount.stages import timed
from headcount_export.fixed_graphs import Buckets, Compiler, FixedHead, Graph, Size
from headcount_models.gnanet.counting import MIN_SCORE
from headcount_models.gnanet.device_peaks import find_maxima
from headcount_models.gnanet.inputs import pad, padded_size
from headcount_models.gnanet.network import Features, GNANet, grid_of
from headcount_models.gnanet.peaks import Peaks, heads_at
from headcount_models.patches import Picture

ItemT = TypeVar("ItemT")
ResultT = TypeVar("ResultT")

_KEPT_GRIDS = 16


class _Encoded(NamedTuple):
    padded_to: Size
    features: Features


class TorchBackend:
    """A `Backend` and a `BatchBackend`.

    A picture that nearly fills a bucket is padded to it, and any other runs uncompiled.

    Args:
        network: On its device and in its precision.
        buckets: The shapes for `compiler`, which gets each when it is first met.
        layout: How features lie in memory.
        on_uncompiled: Hears the size of each picture that has no bucket.
    """

    def __init__(
        self,
        network: GNANet,
        buckets: Buckets,
        compiler: Compiler = lambda module, example: module,
        layout: torch.memory_format = torch.channels_last,
        on_uncompiled: Callable[[Size], None] = lambda size: None,
    ) -> None:
        self._network = network.requires_grad_(False)
        self._network.to(memory_format=layout)  # type: ignore[call-overload]
        self._buckets, self._compiler, self._layout = buckets, compiler, layout
        self._on_uncompiled = on_uncompiled
        self._weights = next(network.encoder.parameters())
        self._graphs: dict[object, Graph] = {}
        self._head = lru_cache(_KEPT_GRIDS)(partial(FixedHead, network))
        # An engine has one workspace, and no other graph may run while one is traced.
        self._device = DeviceQueue(self._weights.device)
        self.max_batch = max(buckets.batches)

    def encode(self, picture: Picture) -> _Encoded:
        return self.encode_all([picture])[0]

    def locate(self, clip: Sequence[_Encoded], size: Size, threshold: float) -> Peaks:
        return self.locate_all([Query(clip, size, threshold)])[0]

    def encode_all(self, pictures: Sequence[Picture]) -> list[_Encoded]:
        padded = [pad(picture, self._size_for(picture)) for picture in pictures]
        kinds = [(padded_size(each), None) for each in padded]
        return self._in_batches(padded, kinds, self._encode)

    def locate_all(self, queries: Sequence[Query]) -> list[Peaks]:
        kinds = [(_clip(each)[1].padded_to, (each.size, each.threshold)) for each in queries]
        return self._in_batches(queries, kinds, self._locate)

    def rehearse(self, pictures: Sequence[Picture]) -> Iterator[Peaks]:
        """Run a clip through every compiled graph, in the last place of its batch.

        Give its peaks wherever the bucket holds the whole of it.
        """
        for bucket in self._buckets.sizes:
            parts = [each[: bucket[1], : bucket[0]] for each in pictures]
            size = parts[1].shape[1], parts[1].shape[0]
            for batch in self._buckets.batches_for(bucket):
                clip = [self._encode([pad(each, bucket)] * batch, batch)[-1] for each in parts]
                peaks = self._locate([Query(clip, size, MIN_SCORE)] * batch, batch)[-1]
                if parts[1].shape == pictures[1].shape:
                    yield peaks

    def _size_for(self, picture: Picture) -> Size:
        own = padded_size(picture)
        bucket = self._buckets.size_for(*own)
        if not bucket:
            self._on_uncompiled(own)
        return bucket or own

    def _in_batches(
        self,
        items: Sequence[ItemT],
        kinds: Sequence[tuple[Size, Hashable]],
        run: Callable[[Sequence[ItemT], int], list[ResultT]],
    ) -> list[ResultT]:
        """Run the items of each kind together. A kind starts with the padded size."""
        results: dict[int, ResultT] = {}
        for kind in dict.fromkeys(kinds):
            places = [place for place, each in enumerate(kinds) if each == kind]
            while places:
                batch = self._buckets.batch_for(kind[0], len(places))
                taken, places = places[:batch], places[batch:]
                results.update(zip(taken, run([items[at] for at in taken], batch), strict=True))
        return [results[place] for place in range(len(items))]

    def _encode(self, pictures: Sequence[Picture], batch: int) -> list[_Encoded]:
        size = padded_size(pictures[0])
        pixels = torch.from_numpy(np.stack(_filled(pictures, batch)))
        with self._device.turn(), timed("encoder"):
            rows = pixels.to(self._weights.device).to(self._weights.dtype)
            outputs = self._run("encoder", size, lambda: self._network.encoder, (rows,))
            # A view would keep the whole batch in memory for as long as one camera holds it.
            return [
                _Encoded(size, tuple(output[place : place + 1].clone() for output in outputs))
                for place in range(len(pictures))
            ]

    def _locate(self, queries: Sequence[Query], batch: int) -> list[Peaks]:
        (_, size, threshold), (padded_to, centre) = queries[0], _clip(queries[0])[1]
        rows = [
            (*(frame.features[0] for frame in clip), *clip[1].features[1:])
            for clip in map(_clip, _filled(queries, batch))
        ]
        with self._device.turn(), timed("attention"):
            inputs = tuple(
                torch.cat(column).clone(memory_format=self._layout)
                for column in zip(*rows, strict=True)
            )
            (maps,) = self._run("head", padded_to, lambda: self._head(grid_of(centre)), inputs)
        with timed("peaks"):
            with self._device.turn():
                maxima = find_maxima(maps[: len(queries)], size, threshold)
            return [heads_at(each, size, threshold) for each in maxima]

    @torch.no_grad()
    def _run(
        self, part: str, size: Size, module: Callable[[], nn.Module], inputs: tuple[Tensor, ...]
    ) -> tuple[Tensor, ...]:
        key = part, size, len(inputs[0])
        if size in self._buckets.sizes and key not in self._graphs:
            self._graphs[key] = self._compiler(module(), inputs)
        outputs = (self._graphs[key] if key in self._graphs else module())(*inputs)
        # Otherwise a later stage would get this one's time, and a later batch its errors.
        self._device.wait()
        return tuple(outputs)


def _clip(query: Query) -> Sequence[_Encoded]:
    return cast("Sequence[_Encoded]", query.clip)


def _filled(items: Sequence[ItemT], batch: int) -> list[ItemT]:
    """A compiled graph has a fixed batch, which repeats of the first item fill up."""
    return [*items, *[items[0]] * (batch - len(items))]
