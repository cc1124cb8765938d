"""The teacher's frozen parts, DINOv2 and DETR, from the Hugging Face hub or the user's folder."""

import os
import re
from pathlib import Path
from typing import Any

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from safetensors.torch import load_file
from torch import Tensor
from transformers import DetrConfig, DetrForObjectDetection, Dinov2Model, ResNetConfig
from transformers.utils import logging

from headcount_models.errors import HeadcountError
from headcount_models.hardware import Hardware
from headcount_models.teacher.config import PATCH_PX, TeacherConfig
from headcount_models.teacher.fusion import Bodies

FOLDER_VARIABLE = "HEADCOUNT_PRETRAINED_DIR"
_WEIGHTS = "model.safetensors"
_MEAN, _DEVIATION = (123.7, 116.3, 103.5), (58.4, 57.1, 57.4)
_PERSON, _COCO_CLASSES = 1, 91
_TIMM_LAYERS = {"conv": "convolution", "bn": "normalization"}


class Dinov2:
    """The frozen backbone."""

    def __init__(self, config: TeacherConfig, hardware: Hardware) -> None:
        self._layers, self._hardware = config.layers, hardware
        network = Dinov2Model.from_pretrained(_folder_of(config.backbone), dtype=hardware.dtype)
        self._network = torch.nn.Module.to(network, hardware.device)
        self._norm = network.layernorm

    @torch.no_grad()
    def features(self, picture: NDArray[np.uint8]) -> Tensor:
        """Give (1, channels, rows, columns) for an RGB picture whose sides are whole patches."""
        states = self._network(_pixels(picture, self._hardware), output_hidden_states=True)
        patches = torch.cat([self._norm(states.hidden_states[at][:, 1:]) for at in self._layers], 2)
        return patches.reshape(1, len(picture) // PATCH_PX, -1, patches.shape[2]).movedim(3, 1)


class Detr:
    """The frozen person detector."""

    def __init__(self, name: str, hardware: Hardware) -> None:
        weights = load_file(_folder_of(name) / _WEIGHTS)
        self._hardware = hardware
        config = DetrConfig(backbone_config=ResNetConfig())
        config.num_labels = _COCO_CLASSES
        loaded: Any = DetrForObjectDetection.from_pretrained(
            None,
            config=config,
            state_dict={_without_timm(key): tensor for key, tensor in weights.items()},
            output_loading_info=True,
            use_kernels=False,
        )
        self._network, report = loaded
        if report["missing_keys"]:
            raise HeadcountError(f"{name}: these are not the weights of a DETR on ResNet-50")
        hardware.place(self._network)

    @torch.no_grad()
    def bodies(self, picture: NDArray[np.uint8]) -> Bodies:
        """Give all of DETR's guesses, in shares of the picture's width and height."""
        with self._hardware.autocast():
            states = self._network.model(_pixels(picture, self._hardware).float())
        # Half precision would move a box by several pixels.
        queries = states.last_hidden_state[0].float()
        scores = self._network.class_labels_classifier(queries).softmax(1)[:, _PERSON]
        middle, extent = self._network.bbox_predictor(queries).sigmoid().chunk(2, 1)
        boxes = torch.cat([middle - extent / 2, middle + extent / 2], 1).clip(0, 1)
        return Bodies(boxes.double().cpu().numpy(), scores.double().cpu().numpy())


def _pixels(picture: NDArray[np.uint8], hardware: Hardware) -> Tensor:
    normalised = (picture[None] - np.array(_MEAN, np.float32)) / np.array(_DEVIATION, np.float32)
    return hardware.tensor(normalised).permute(0, 3, 1, 2).to(hardware.dtype)


def _folder_of(name: str) -> Path:
    logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    files, own_name = ("config.json", _WEIGHTS), name.rpartition("/")[2]
    if root := os.environ.get(FOLDER_VARIABLE):
        folder = Path(root).expanduser() / own_name
        if not all((folder / file).is_file() for file in files):
            raise HeadcountError(
                f"{folder}: must hold {' and '.join(files)} of {name} from the Hugging Face hub"
            )
        return folder
    try:
        config, _ = (hf_hub_download(name, file) for file in files)
    except OSError as error:
        raise HeadcountError(
            f"cannot fetch {name} from the Hugging Face hub ({type(error).__name__}); check the "
            f"connection, or copy its {' and '.join(files)} into FOLDER/{own_name} and set "
            f"{FOLDER_VARIABLE}=FOLDER"
        ) from error
    return Path(config).parent


def _without_timm(key: str) -> str:
    """Move a weight from timm's ResNet, which needs torchvision, to transformers' own."""
    key = re.sub(
        r"(?<=encoder\.model\.)(conv|bn)1",
        lambda at: f"embedder.embedder.{_TIMM_LAYERS[at[1]]}",
        key,
    )
    key = re.sub(r"\.layer(\d)\.", lambda at: f".encoder.stages.{int(at[1]) - 1}.layers.", key)
    key = re.sub(
        r"\.(conv|bn)(\d)\.", lambda at: f".layer.{int(at[2]) - 1}.{_TIMM_LAYERS[at[1]]}.", key
    )
    key = key.replace("downsample.0", "shortcut.convolution")
    return key.replace("downsample.1", "shortcut.normalization")
