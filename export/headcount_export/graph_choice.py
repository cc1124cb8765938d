"""Finds out whether an int8 graph runs faster on this processor as it is, or in float32.

The two forms give slightly different results, so each graph is timed once and the winner is kept.
"""

import logging
import platform
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from headcount_export.engine_cache import EngineCache
from headcount_export.onnx_runner import ENCODER_INPUT, Feed, OnnxRunner, open_session
from headcount_models.folder import ENCODER_GRAPH, HEAD_GRAPH, EmbedderManifest, Manifest

_log = logging.getLogger("headcount.engines")

_FORMAT_VERSION = 1
# Raise it with each change to what `cell_graphs` writes.
_CELLS_VERSION = 1
_TRIALS = 5
_TRIAL_PICTURE = (240, 320, 3)
# A near tie goes to int8, which takes less memory. Like machines then also choose alike.
_MAX_FLOAT_TIME_SHARE = 0.9


class GraphChoice:
    """Gives the paths of the graphs to run, and keeps its choices in `cache_folder`."""

    def __init__(self, cache_folder: Path) -> None:
        self._cache = EngineCache(cache_folder, ".onnx")

    def for_gnanet(self, folder: Path) -> tuple[Path, Path]:
        """Give the encoder's graph and the clip head's."""
        picture = _noise(_TRIAL_PICTURE)

        def clip() -> Feed:
            runner = OnnxRunner(folder, threads=1)
            return runner.head_inputs([runner.encode(picture)] * 3)

        encoder = self._faster(folder / ENCODER_GRAPH, lambda: {ENCODER_INPUT: picture[None]})
        return encoder, self._faster(folder / HEAD_GRAPH, clip)

    def for_embedder(self, folder: Path) -> Path:
        width, height = EmbedderManifest.read(folder).config.input_sizes[-1]
        patches = _noise((1, height, width, 3))
        return self._faster(folder / ENCODER_GRAPH, lambda: {ENCODER_INPUT: patches})

    def by_cell(self, folder: Path, graphs: tuple[Path, Path]) -> list[bytes]:
        """Give the graphs that a `CellRunner` takes, from the encoder's and the clip head's."""

        def derived(part: str, graph: Path) -> bytes:
            from headcount_export import cell_graphs

            if part == "head":
                return cell_graphs.head_in_cells(graph, Manifest.read(folder).config.channels)
            rewrite = cell_graphs.stem_in_cells if part == "stem" else cell_graphs.encoder_in_cells
            return rewrite(graph)

        def kept(part: str, graph: Path) -> bytes:
            def build(path: Path) -> None:
                path.write_bytes(derived(part, graph))

            key = f"{part} in cells {_CELLS_VERSION}".encode(), graph.read_bytes()
            try:
                return self._cache.fetch(key, build, Path.read_bytes)
            except OSError:
                return derived(part, graph)

        return [kept("stem", graphs[0]), kept("encoder", graphs[0]), kept("head", graphs[1])]

    def _faster(self, stored: Path, feed: Callable[[], Feed]) -> Path:
        def build(path: Path) -> None:
            # An empty file says that the stored graph won.
            path.write_bytes(_float_if_faster(stored, feed()) or b"")

        try:
            return self._cache.fetch(
                _key(stored), build, lambda path: path if path.stat().st_size else stored
            )
        except OSError as error:
            # A choice that cannot be kept might differ at the next start.
            _log.debug("%s: runs as it is stored: %s", stored, error)
            return stored


def _float_if_faster(stored: Path, feed: Feed) -> bytes | None:
    as_stored = open_session(stored, threads=1)
    # Only a graph's first start on a machine pays for importing onnx.
    from headcount_export import float_graphs

    if not float_graphs.is_int8(stored):
        return None
    derived: bytes = float_graphs.in_float32(stored).SerializeToString()
    int8_s, float_s = _least_times_s([as_stored, open_session(stored, 1, derived=derived)], feed)
    _log.info("%s: takes %.1f ms in int8, %.1f ms in float32", stored, int8_s * 1e3, float_s * 1e3)
    return derived if float_s < _MAX_FLOAT_TIME_SHARE * int8_s else None


def _least_times_s(sessions: list[onnxruntime.InferenceSession], feed: Feed) -> list[float]:
    """The thread's own clock leaves out the time that other programs take."""
    times_s = np.zeros((_TRIALS, len(sessions)))
    for trial, place in np.ndindex(times_s.shape):
        started_s = time.thread_time()
        sessions[place].run(None, feed)
        times_s[trial, place] = time.thread_time() - started_s
    return list(times_s.min(0))


def _key(stored: Path) -> Iterator[bytes]:
    yield repr((_FORMAT_VERSION, onnxruntime.__version__, _processor())).encode()
    yield stored.read_bytes()


def _processor() -> list[str]:
    """Name the processor and its instructions, as machines of several kinds may share a cache."""
    described = Path("/proc/cpuinfo")
    if not described.exists():
        return [platform.machine(), platform.processor()]
    lasting = "model name", "flags", "CPU part", "Features"
    return sorted({line for line in described.read_text().splitlines() if line.startswith(lasting)})


def _noise(shape: tuple[int, ...]) -> NDArray[np.uint8]:
    return np.random.default_rng(0).integers(0, 256, shape, np.uint8)
