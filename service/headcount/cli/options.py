"""Options that several commands share."""

from typing import Annotated, Literal

from typer import Option

from headcount.settings.camera import Counter
from headcount.settings.server import BackendName, Device

Precision = Literal["auto", "int8", "fp32"]

ReidModelOption = Annotated[
    str | None,
    Option(metavar="NAME|PATH", show_default="default", help="Tells people apart by their looks."),
]
ACSiamModelOption = Annotated[
    str | None,
    Option(metavar="NAME|PATH", show_default="default", help="Follows heads that were missed."),
]
MACNModelOption = Annotated[
    str | None, Option(metavar="NAME|PATH", show_default="default", help="Counts by density.")
]
CounterOption = Annotated[
    Counter | None, Option(show_default="points", help="auto takes density in a crush.")
]
ModelOption = Annotated[
    str | None,
    Option(metavar="NAME|PATH", show_default="default", help="A bundled model or a model folder."),
]
BackendOption = Annotated[
    BackendName | None, Option(show_default="auto", help="What runs the model.")
]
DeviceOption = Annotated[
    Device | None, Option(show_default="auto", help="auto takes a GPU where one works.")
]
MaxSideOption = Annotated[
    int | None, Option(show_default="1280", help="Scale larger pictures down to this.")
]
OwnMaxSideOption = Annotated[
    int | None, Option(show_default="1280", help="The camera's, for validation and your frames.")
]
ThresholdOption = Annotated[
    float | None, Option(show_default="the model's", help="The lowest score of a head.")
]
SourceFpsOption = Annotated[
    float | None, Option(help="The rate of a folder's frames, or of a video that states none.")
]
FpsOption = Annotated[
    float | None, Option(show_default="5", help="Frames kept a second; 0 keeps all.")
]
