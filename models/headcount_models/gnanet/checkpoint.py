"""Moves a GNANet between torch and a model folder."""

from pathlib import Path

from headcount_models.folder import Manifest
from headcount_models.gnanet.network import GNANet
from headcount_models.weights import load_weights, save_weights


def save_network(network: GNANet, manifest: Manifest, folder: Path) -> None:
    save_weights(network, folder)
    manifest.write(folder)


def load_network(folder: Path) -> GNANet:
    """Give the folder's network, ready for inference on the CPU."""
    network = GNANet(Manifest.read(folder).config)
    load_weights(network, folder)
    return network.eval()
