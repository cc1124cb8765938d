"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

from headcount.settings.server import BackendName

ModelOption = Annotated[
    str | None,
    Option(metavar="NAME|PATH", show_default="default", help="A bundled model or a model folder."),
]
BackendOption = Annotated[
    BackendName | None, Option(show_default="auto", help="What runs the model.")
]
DataOption = Annotated[
    list[Path],
    Option(
        metavar="DIR",
        help="A ShanghaiTech, Mall, Pascal VOC or MOTChallenge folder. Repeat it for more.",
    ),
]
