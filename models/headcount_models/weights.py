"""Moves a network's weights between torch and a model folder."""

from pathlib import Path

from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import nn

from headcount_models.errors import HeadcountError
from headcount_models.folder import ENCODER_GRAPH, HEAD_GRAPH, REFERENCE, WEIGHTS, replacing


def save_weights(network: nn.Module, folder: Path) -> None:
    """Write the filters in half precision, which halves the file, and the rest as it is."""
    tensors = {
        name: (tensor.half() if tensor.ndim == 4 else tensor).cpu().contiguous()
        for name, tensor in network.state_dict().items()
    }
    # What was exported from earlier weights must not be served under the new manifest.
    for name in (ENCODER_GRAPH, HEAD_GRAPH, REFERENCE):
        (folder / name).unlink(missing_ok=True)
    with replacing(folder / WEIGHTS) as path:
        path.write_bytes(save(tensors))


def load_weights(network: nn.Module, folder: Path) -> None:
    try:
        network.load_state_dict(load_file(folder / WEIGHTS))
    except (OSError, SafetensorError, RuntimeError) as error:
        cause = str(error).splitlines()[0]
        raise HeadcountError(f"{folder / WEIGHTS}: cannot be loaded ({cause})") from error
