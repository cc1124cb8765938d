"""The shape of a GNANet, its named presets and the paper's variants of them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Literal, assert_never, cast

CLIP_FRAMES = 3
CLIP_INTERVAL_S = 0.2
PAD_TO_PX = 16
MAP_STRIDE_PX = 2
# The heat's logit, the x and y offset in head sizes, the size, a correction to the score, and
# the log of how many more heads have merged into a peak.
MAPS = 6
# A model with feet has two more: how far, in steps, the feet are from where they usually are.
FOOT_MAPS = 2
FOOT_STEP_SIZES = 4.0
# From the head of someone who stands upright to their feet, as x and y in head sizes.
USUAL_FOOT = (0.0, 6.9)
# The size map holds log(size / SIZE_UNIT_PX).
SIZE_UNIT_PX = 16.0
# What training can start from, besides a trained model.
FRESH_STARTS = ("imagenet", "scratch")

Preset = Literal["compact", "paper"]
GNANetPreset = Literal["compact", "light", "paper"]
Sampling = Literal["gaussian", "random", "local", "disk", "deformable"]


class Variant(StrEnum):
    """The paper's single-image form (V-B-5) and its ablations (V-D)."""

    SINGLE_IMAGE = "single-image"
    NO_SCENE = "no-scene"
    NO_TARGET = "no-target"
    NO_TEMPORAL = "no-temporal"
    ONE_FOCUS = "one-focus"
    RANDOM = "random"
    LOCAL = "local"
    DISK = "disk"
    DEFORMABLE = "deformable"


@dataclass(frozen=True)
class GNANetConfig:
    """Everything needed to rebuild the network around a checkpoint.

    Attributes:
        backbone: Hugging Face name of the ImageNet weights that training starts from.
        channels: Width of the features that attend to each other.
        focuses: Standard deviations of the key positions, in cells of the attention grid.
        keys: Keys for each focus, draw and frame.
        tile: Side of the square of queries that share keys. 1 draws for each query.
        draws: Monte Carlo draws averaged at inference. Training takes one.
        preset: Whose encoder, decoder and training recipe to use.
        sampling: How key positions are chosen.
        scene: Whether the clip attends to itself to make the scene context.
        target: Whether the context attends to the centre frame.
        temporal: Whether the context attends to all frames.
        single_image: S-GNANet, whose context is the centre frame itself.
        feet: Whether it also says where each person stands.
    """

    backbone: str
    channels: int
    focuses: tuple[float, ...]
    keys: int
    tile: int
    draws: int
    preset: GNANetPreset = "compact"
    sampling: Sampling = "gaussian"
    scene: bool = True
    target: bool = True
    temporal: bool = True
    single_image: bool = False
    feet: bool = False


PRESETS: dict[GNANetPreset, GNANetConfig] = {
    # The paper's focuses of 3, 5 and 10 cells at stride 8 span the same pixels as these at 16.
    "compact": GNANetConfig(
        backbone="timm/resnet18.a1_in1k",
        channels=64,
        focuses=(1.5, 2.5, 5.0),
        keys=12,
        tile=4,
        draws=3,
    ),
    "paper": GNANetConfig(
        backbone="timm/vgg16.tv_in1k",
        channels=512,
        focuses=(3.0, 5.0, 10.0),
        keys=32,
        tile=1,
        draws=3,
        preset="paper",
    ),
}
PRESETS["light"] = replace(PRESETS["compact"], preset="light")


def configure(preset: GNANetPreset, variants: Iterable[str] = ()) -> GNANetConfig:
    """Give a preset with the named `Variant`s applied."""
    config = PRESETS[preset]
    for variant in map(Variant, variants):
        match variant:
            case Variant.SINGLE_IMAGE:
                config = replace(config, single_image=True, scene=False, temporal=False)
            case Variant.NO_SCENE:
                config = replace(config, scene=False)
            case Variant.NO_TARGET:
                config = replace(config, target=False)
            case Variant.NO_TEMPORAL:
                config = replace(config, temporal=False)
            case Variant.ONE_FOCUS:
                config = replace(config, focuses=PRESETS[preset].focuses[1:2])
            case Variant.RANDOM | Variant.LOCAL | Variant.DISK | Variant.DEFORMABLE:
                config = replace(config, sampling=cast("Sampling", variant.value))
            case _:
                assert_never(variant)
    return config
