"""The shape of the teacher."""

from dataclasses import dataclass

PATCH_PX = 14


@dataclass(frozen=True)
class TeacherConfig:
    """Everything needed to rebuild the teacher around its decoder's checkpoint.

    Attributes:
        backbone: Hugging Face name of the frozen DINOv2.
        bodies: Hugging Face name of the frozen DETR.
        layers: The backbone's layers, counted from 1, whose features the decoder reads.
        width: The channels of one of those layers.
        channels: The width of the decoder.
    """

    backbone: str = "facebook/dinov2-base"
    bodies: str = "facebook/detr-resnet-50"
    layers: tuple[int, ...] = (6, 9, 12)
    width: int = 768
    channels: int = 160


PRESETS = {
    "compact": TeacherConfig(),
    "light": TeacherConfig("facebook/dinov2-small", width=384),
}
