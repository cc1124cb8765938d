"""The networks that take patches to features or maps, and their checkpoints."""

from pathlib import Path

import torch

from headcount_models.acsiam.network import ACSiam
from headcount_models.folder import EmbedderConfig, EmbedderManifest
from headcount_models.macn.config import MACNConfig
from headcount_models.macn.network import MACN
from headcount_models.pretrained import load_pretrained
from headcount_models.reid.config import ReidConfig
from headcount_models.reid.network import MMF
from headcount_models.weights import load_weights, save_weights

Embedder = MMF | ACSiam | MACN


def new_embedder(config: EmbedderConfig, seed: int, *, pretrained: bool) -> Embedder:
    """Make an untrained network. ACSiam has no backbone that can be `pretrained`."""
    torch.manual_seed(seed)
    network = _build(config)
    if pretrained and not isinstance(network, ACSiam):
        load_pretrained(network.backbone, network.config.backbone)
    return network


def save_embedder(network: Embedder, name: str, training: dict[str, object], folder: Path) -> None:
    save_weights(network, folder)
    EmbedderManifest(name, network.config, training).write(folder)


def load_embedder(folder: Path) -> Embedder:
    """Give the folder's network as it was trained, on the CPU."""
    network = _build(EmbedderManifest.read(folder).config)
    load_weights(network, folder)
    return network.eval()


def load_for_inference(folder: Path) -> Embedder:
    network = load_embedder(folder)
    return (network.folded() if isinstance(network, ACSiam) else network).requires_grad_(False)


def _build(config: EmbedderConfig) -> Embedder:
    if isinstance(config, MACNConfig):
        return MACN(config)
    return MMF(config) if isinstance(config, ReidConfig) else ACSiam(config)
