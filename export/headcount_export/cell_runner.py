"""Runs the graphs of `cell_graphs`, which compute chosen cells over what they gave before."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from onnxruntime import InferenceSession, OrtValue

from headcount_export.onnx_runner import ENCODER_OUTPUTS, Feed, open_session
from headcount_models.folder import ENCODER_GRAPH, HEAD_GRAPH, Manifest
from headcount_models.gnanet.config import FOOT_MAPS, MAP_STRIDE_PX, MAPS, PAD_TO_PX, GNANetConfig
from headcount_models.gnanet.inputs import GREY
from headcount_models.gnanet.sampling import cell_draw

Floats = NDArray[np.float32]
Chosen = NDArray[np.bool_]

# The widest filter reaches this many cells past the picture's edge.
_BORDER_CELLS = 3
# The first two layers read this far above a cell, left of it, and past its other edges.
_ABOVE_PX, _LEFT_PX, _PAST_PX = 5, 6, 2
_WINDOW = 23, 9
_PLACE_PX = 8
# Those layers take 10 kB for each cell, so they get few enough at a time to stay in a cache.
_STEM_CELLS = 128
_MAP_SIDE = PAD_TO_PX // MAP_STRIDE_PX
_KINDS = {"tensor(uint8)": np.uint8, "tensor(float)": np.float32}


@dataclass(frozen=True)
class Canvas:
    """What each layer last gave for each cell of one source's picture. It changes in place."""

    encoder: list[OrtValue]
    head: list[OrtValue]
    maps: Floats


@dataclass(frozen=True)
class CellFeatures:
    """A frame's whole `context` by cell number, and the other features of its `chosen` cells."""

    canvas: Canvas
    chosen: Chosen
    context: Floats
    skips: Sequence[Floats]


def can_run_by_cell(config: GNANetConfig) -> bool:
    """The layers of the paper preset are too large to keep."""
    return config.preset != "paper" and config.sampling != "deformable" and config.tile > 1


class CellRunner:
    """Several threads may use it at once, each for another source."""

    def __init__(self, folder: Path, graphs: Sequence[bytes], threads: int | None = None) -> None:
        self._config = Manifest.read(folder).config
        self._stem, encoder, head = (
            open_session(folder / name, threads, derived=graph)
            for name, graph in zip((ENCODER_GRAPH, ENCODER_GRAPH, HEAD_GRAPH), graphs, strict=True)
        )
        self._encoder, self._head = _Remembering(encoder), _Remembering(head)

    def encode(
        self, picture: NDArray[np.uint8], chosen: Chosen, last: CellFeatures | None
    ) -> CellFeatures:
        """Encode the `chosen` cells of a padded picture. Without a `last` one, choose them all."""
        canvas = last.canvas if last else self._canvas(chosen.shape)
        if last and not chosen.any():
            return CellFeatures(canvas, chosen, last.context, ())
        cells = _numbered(chosen)
        pooled = np.concatenate(
            [self._stem.run(None, {"windows": each})[0] for each in _windows(picture, chosen)]
        )
        feed: Feed = {"pooled": pooled.reshape(1, -1, *pooled.shape[2:]), **_placing(chosen)}
        fresh, *skips = self._encoder.run(feed, canvas.encoder)
        shape = _count(chosen.shape), self._config.channels
        context = last.context.copy() if last else np.zeros(shape, np.float32)
        context[cells] = fresh[0, :, :, 0].T
        return CellFeatures(canvas, chosen, context, skips)

    def maps(self, clip: Sequence[CellFeatures], one_draw: bool = False) -> Floats:
        """Give the centre frame's whole maps. They hold until this is called for the next frame."""
        canvas, chosen = clip[1].canvas, clip[1].chosen
        if not chosen.any():
            return canvas.maps
        before, centre, after = (each.context for each in clip)
        config = replace(self._config, draws=1) if one_draw else self._config
        feed: Feed = {
            "whole_before": before,
            "whole_context": centre,
            "whole_after": after,
            **dict(zip(ENCODER_OUTPUTS[1:], clip[1].skips, strict=True)),
            **cell_draw(config, chosen, chosen.shape[1] + _BORDER_CELLS)._asdict(),
            **_placing(chosen),
        }
        (fresh,) = self._head.run(feed, canvas.head)
        rows, columns = chosen.nonzero()
        by_cell = canvas.maps.reshape(-1, len(chosen), _MAP_SIDE, chosen.shape[1], _MAP_SIDE)
        squares = fresh.reshape(-1, len(rows), _MAP_SIDE, _MAP_SIDE)
        by_cell[:, rows, :, columns] = squares.swapaxes(0, 1)
        return canvas.maps

    def _canvas(self, grid: tuple[int, ...]) -> Canvas:
        shape = MAPS + FOOT_MAPS * self._config.feet, *np.multiply(grid, _MAP_SIDE)
        encoder, head = (graph.blank(_count(grid)) for graph in (self._encoder, self._head))
        return Canvas(encoder, head, np.zeros(shape, np.float32))


class _Remembering:
    """A graph whose last outputs are its memories, in the order of those inputs."""

    def __init__(self, session: InferenceSession) -> None:
        self._session = session
        self._memories = [each for each in session.get_inputs() if each.name.startswith("memory")]
        self._inputs = {each.name for each in session.get_inputs()}
        outputs = [each.name for each in session.get_outputs()]
        self._results, self._written = (
            outputs[: -len(self._memories)],
            outputs[-len(self._memories) :],
        )

    def blank(self, cells: int) -> list[OrtValue]:
        arrays = (np.zeros((cells, *each.shape[1:]), _KINDS[each.type]) for each in self._memories)
        return [OrtValue.ortvalue_from_numpy(each) for each in arrays]

    def run(self, feed: Feed, memories: Sequence[OrtValue]) -> list[Floats]:
        binding = self._session.io_binding()
        for name in self._inputs & feed.keys():
            binding.bind_cpu_input(name, feed[name])
        for name in self._results:
            binding.bind_output(name)
        # With one buffer for both, the runtime writes the chosen cells and copies nothing.
        for read, written, memory in zip(self._memories, self._written, memories, strict=True):
            binding.bind_ortvalue_input(read.name, memory)
            binding.bind_ortvalue_output(written, memory)
        self._session.run_with_iobinding(binding)
        outputs = binding.get_outputs_as_ortvaluevector()
        return [outputs[place].numpy() for place in range(len(self._results))]


def _count(grid: tuple[int, ...]) -> int:
    """One border serves both sides, as numbers run on into the next row, and wrap at the top."""
    return (grid[0] + _BORDER_CELLS) * (grid[1] + _BORDER_CELLS) + _BORDER_CELLS


def _numbered(chosen: Chosen) -> NDArray[np.int64]:
    rows, columns = chosen.nonzero()
    return np.asarray(rows * (chosen.shape[1] + _BORDER_CELLS) + columns)


def _placing(chosen: Chosen) -> Feed:
    return {
        "cells": _numbered(chosen)[:, None],
        "pitch": np.array([chosen.shape[1] + _BORDER_CELLS]),
    }


def _windows(picture: NDArray[np.uint8], chosen: Chosen) -> Iterator[NDArray[np.uint8]]:
    edges = _ABOVE_PX, _PAST_PX, _LEFT_PX, _PAST_PX
    framed = cv2.copyMakeBorder(picture, *edges, cv2.BORDER_CONSTANT, value=[GREY] * 3)
    row, pixel, _ = framed.strides
    # As one item, a place's pixels are copied at once.
    places = np.ndarray(
        (*chosen.shape, *_WINDOW),
        f"V{_PLACE_PX * pixel}",
        framed,
        strides=(PAD_TO_PX * row, PAD_TO_PX * pixel, row, 2 * pixel),
    )
    rows, columns = chosen.nonzero()
    for first in range(0, len(rows), _STEM_CELLS):
        some = slice(first, first + _STEM_CELLS)
        windows = places[rows[some], columns[some]]
        yield windows.view(np.uint8).reshape(-1, *_WINDOW, _PLACE_PX * pixel)
