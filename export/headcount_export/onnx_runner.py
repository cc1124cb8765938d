"""Runs the exported graphs on ONNX Runtime. Needs no torch."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from headcount_models.cores import usable_cores
from headcount_models.errors import HeadcountError
from headcount_models.folder import ENCODER_GRAPH, HEAD_GRAPH, Manifest
from headcount_models.gnanet.sampling import Draw, inference_draw

ENCODER_INPUT = "pictures"
# The paper preset has only the first.
ENCODER_OUTPUTS = ("context", "middle", "detail")

_CUDA = "CUDAExecutionProvider"

Feed = dict[str, NDArray[np.generic]]
Features = Sequence[NDArray[np.float32]]


def head_input_names(features: int) -> tuple[str, ...]:
    """Name the clip head's inputs, for an encoder with that many outputs."""
    return ("before", "context", "after", *ENCODER_OUTPUTS[1:features], *Draw._fields)


class OnnxRunner:
    """A `Runner` for an exported model folder. Several threads may use it at once."""

    def __init__(
        self,
        folder: Path,
        *,
        threads: int | None = None,
        cuda: bool = False,
        graphs: tuple[Path, Path] | None = None,
    ) -> None:
        """Load the folder's encoder and clip head, or the two `graphs` in their place.

        `threads` work on each call; by default, one for each core.
        """
        self._config = Manifest.read(folder).config
        graphs = graphs or (folder / ENCODER_GRAPH, folder / HEAD_GRAPH)
        self._encoder, self._head = (open_session(each, threads, cuda) for each in graphs)

    def encode(self, picture: NDArray[np.uint8]) -> Features:
        features: Features = self._encoder.run(None, {ENCODER_INPUT: picture[None]})
        return features

    def maps(self, clip: Sequence[Features]) -> NDArray[np.float32]:
        maps: NDArray[np.float32] = self._head.run(None, self.head_inputs(clip))[0][0]
        return maps

    def head_inputs(self, clip: Sequence[Features]) -> Feed:
        (before, *_), (context, *skips), (after, *_) = clip
        draw = inference_draw(self._config, context.shape[2:])
        values: list[NDArray[np.generic]] = [before, context, after, *skips, *draw]
        return dict(zip(head_input_names(len(clip[1])), values, strict=True))


class OnnxEmbedder:
    """An `Embed` for the graph of a re-ID, an ACSiam or a MACN model."""

    def __init__(self, graph: Path, *, threads: int | None = None, cuda: bool = False) -> None:
        self._session = open_session(graph, threads, cuda)

    def __call__(self, patches: NDArray[np.uint8]) -> NDArray[np.float32]:
        features: NDArray[np.float32] = self._session.run(None, {ENCODER_INPUT: patches})[0]
        return features


def open_session(
    path: Path, threads: int | None, cuda: bool = False, derived: bytes | None = None
) -> onnxruntime.InferenceSession:
    """Load the graph at `path`, or one that was `derived` from it. CUDA gets it in float16."""
    if not path.is_file():
        raise HeadcountError(f"{path.parent}: has no {path.name}; run `headcount export` on it")
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    # By default the runtime pins a thread to each core of the machine, whatever taskset says.
    options.intra_op_num_threads = threads or usable_cores()
    # An idle thread that spins takes a core from the decoders and from the other graph.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    # A memory plan is kept for every input shape, and uploads come in all shapes.
    options.enable_mem_pattern = False
    # An arena would keep the most memory that the session ever needed.
    options.enable_cpu_mem_arena = False
    providers = ["CPUExecutionProvider"]
    if cuda:
        _load_cuda()
        providers.insert(0, _CUDA)
    try:
        graph = _for_cuda(path) if cuda else derived or path
        session = onnxruntime.InferenceSession(graph, options, providers=providers)
    except Exception as error:  # The runtime's errors share no narrower base.
        raise HeadcountError(f"{path}: is damaged; run `headcount export` again") from error
    # The runtime lists providers that cannot load, and takes the CPU in their place.
    if session.get_providers()[0] != providers[0]:
        raise HeadcountError(
            "its CUDA provider did not load; run: pip install 'onnxruntime-gpu[cuda,cudnn]'"
        )
    session.disable_fallback()
    return session


def _for_cuda(path: Path) -> bytes:
    """The CUDA provider would run an int8 graph in float32, and round after every layer too."""
    from headcount_export.float_graphs import in_float16

    graph: bytes = in_float16(path).SerializeToString()
    return graph


def _load_cuda() -> None:
    if _CUDA not in onnxruntime.get_available_providers():
        raise HeadcountError(
            "this build has no CUDA provider; run: pip uninstall onnxruntime && "
            "pip install 'onnxruntime-gpu[cuda,cudnn]'"
        )
    onnxruntime.preload_dlls()
