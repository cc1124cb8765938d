"""The VGG-16 backbone, with the parameter names of the published weights."""

from torch import Tensor, nn

_STAGES = ((64, 64), (128, 128), (256, 256, 256), (512, 512, 512), (512, 512, 512))


class VGG16(nn.Module):
    """Gives the features at the end of each of its first `stages`, from stride 1 upward."""

    def __init__(self, stages: int) -> None:
        super().__init__()
        self.widths = tuple(stage[-1] for stage in _STAGES[:stages])
        layers: list[nn.Module] = []
        inputs = 3
        for stage in _STAGES[:stages]:
            for width in stage:
                layer = nn.Conv2d(inputs, width, 3, padding=1)
                # With no normalisation, torch's default scale would lose the signal.
                nn.init.kaiming_normal_(layer.weight, nonlinearity="relu")
                layers += layer, nn.ReLU(inplace=True)
                inputs = width
            layers.append(nn.MaxPool2d(2))
        self.features = nn.Sequential(*layers[:-1])

    def forward(self, features: Tensor) -> tuple[Tensor, ...]:
        ends = []
        for layer in self.features:
            if isinstance(layer, nn.MaxPool2d):
                ends.append(features)
            features = layer(features)
        return (*ends, features)
