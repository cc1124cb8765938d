"""The light preset's encoder. It gives what the compact one gives, so they share a clip head."""

from torch import Tensor, nn
from torch.nn import functional

from headcount_models.gnanet.compact import DETAIL_CHANNELS, conv, widening
from headcount_models.gnanet.inputs import normalised
from headcount_models.mobilenet import InvertedBlock, MobileNetV4


class Encoder(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.backbone = MobileNetV4()
        stride4, stride8, stride16, stride32 = self.backbone.widths
        self.from32, self.from16 = conv(stride32, stride16, 1), conv(stride16, stride8, 1)
        self.detail = conv(stride4, DETAIL_CHANNELS, 1)
        # The backbone has only five layers down to stride 8, where small heads are told apart.
        self.middle = nn.Sequential(
            InvertedBlock(stride8, stride8, 2, (0, 3)), conv(stride8, channels, 1)
        )
        self.context = conv(stride16, channels, 1)
        self.widen = widening(channels)

    def forward(self, pictures: Tensor) -> tuple[Tensor, ...]:
        stride4, stride8, stride16, stride32 = self.backbone(normalised(pictures))
        stride16 = stride16 + functional.interpolate(self.from32(stride32), stride16.shape[2:])
        stride8 = stride8 + functional.interpolate(self.from16(stride16), scale_factor=2.0)
        context = self.context(stride16)
        return context + self.widen(context), self.middle(stride8), self.detail(stride4)
