"""Counts people with facebook/detr-resnet-50, as published: float32, the short side at 800 px."""

import re

import cv2
import numpy as np
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from transformers import DetrConfig, DetrForObjectDetection, ResNetConfig

REPOSITORY = "facebook/detr-resnet-50"
PERSON, CLASSES = 1, 91
THRESHOLDS = np.arange(1, 10) / 10
MEAN, DEVIATION = np.float32([0.485, 0.456, 0.406]), np.float32([0.229, 0.224, 0.225])
LAYERS = {"conv": "convolution", "bn": "normalization"}


def renamed(name):
    """Move a weight from timm's ResNet, which needs torchvision, to transformers' own."""
    name = re.sub(
        r"(?<=encoder\.model\.)(conv|bn)1", lambda at: f"embedder.embedder.{LAYERS[at[1]]}", name
    )
    name = re.sub(r"\.layer(\d)\.", lambda at: f".encoder.stages.{int(at[1]) - 1}.layers.", name)
    name = re.sub(
        r"\.(conv|bn)(\d)\.", lambda at: f".layer.{int(at[2]) - 1}.{LAYERS[at[1]]}.", name
    )
    name = name.replace("downsample.0", "shortcut.convolution")
    return name.replace("downsample.1", "shortcut.normalization")


class Detr:
    def __init__(self):
        weights = load_file(hf_hub_download(REPOSITORY, "model.safetensors"))
        self._model, report = DetrForObjectDetection.from_pretrained(
            None,
            config=DetrConfig(backbone_config=ResNetConfig(), num_labels=CLASSES),
            state_dict={renamed(name): tensor for name, tensor in weights.items()},
            output_loading_info=True,
            use_kernels=False,
        )
        assert not report["missing_keys"], report

    def counts(self, picture):
        """Give the count at each of `THRESHOLDS`."""
        factor = min(800 / min(picture.shape[:2]), 1333 / max(picture.shape))
        scaled = cv2.resize(picture, None, None, factor, factor).astype(np.float32) / 255
        pixels = torch.from_numpy((scaled - MEAN) / DEVIATION).permute(2, 0, 1)[None]
        scores = self._model(pixels).logits[0].softmax(-1)[:, PERSON].numpy()
        return (scores > THRESHOLDS[:, None]).sum(1)
