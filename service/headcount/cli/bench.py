"""`headcount bench`."""

import json
import logging
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from headcount import offline
from headcount.bundled import SAMPLE_CLIP
from headcount.cli.options import BackendOption, DeviceOption, FpsOption, MaxSideOption, ModelOption
from headcount.cli.targets import check_target
from headcount.cli.terminal import Warnings
from headcount.inference.loading import load_model
from headcount.ingest.nvdec import nvdec
from headcount.settings.camera import CameraSettings
from headcount.settings.config_file import explaining_settings
from headcount.settings.server import MAX_CAMERAS

if TYPE_CHECKING:
    from headcount.capacity import Trial

_ROW = "{:>7} {:>8} {:>7} {:>6} {:>6} {:>6} {:>5} {:>9}  {}"


def bench(
    source: Annotated[
        str | None,
        Argument(show_default="the bundled clip", help="A camera's URL, or a video to play live."),
    ] = None,
    cameras: Annotated[
        int | None,
        Option(min=1, max=MAX_CAMERAS, help="Run this many, in place of a search for the most."),
    ] = None,
    seconds: Annotated[int, Option(min=1, max=86400, help="The length of each trial.")] = 15,
    out: Annotated[Path | None, Option(metavar="FILE.json", help="Also write the figures.")] = None,
    fps: FpsOption = None,
    max_side: MaxSideOption = None,
    config: Annotated[
        Path | None, Option(metavar="FILE.yaml", help="A camera's settings, such as a password.")
    ] = None,
    model: ModelOption = None,
    backend: BackendOption = None,
    device: DeviceOption = None,
) -> None:
    """Find how many cameras like SOURCE this machine holds, and where their time goes."""
    from headcount import capacity

    logging.getLogger("headcount.inference").addHandler(Warnings(logging.WARNING))
    source = str(SAMPLE_CLIP) if source is None else source
    settings = offline.read_settings(config, fps=fps, max_side=max_side)
    with explaining_settings():
        camera = CameraSettings(id="bench", url=source, **dict(settings) | {"model": None})
    if out:
        check_target(out, source, config)
    loaded = load_model(
        model or settings.model or "default", backend or "auto", device or "auto", live=True
    )
    decoder = nvdec() if loaded.device == "cuda" else None
    run = partial(capacity.run_trial, loaded, camera, decoder, seconds)

    print(f"{loaded.name} on {loaded.backend_name} ({loaded.device})\n")
    trials: list[tuple[Trial, bool]] = []
    for trial, held in capacity.search(run, MAX_CAMERAS, cameras):
        if not trials:
            titles = "cameras,FPS each,dropped,p50 ms,p95 ms,p99 ms,cores,memory MB,held"
            print(_ROW.format(*titles.split(",")))
        print(_row(trial, held), flush=True)
        trials.append((trial, held))
    alone, most = trials[0][0], max((trial.cameras for trial, held in trials if held), default=0)
    stages = ", ".join(f"{stage} {ms:.1f}" for stage, ms in alone.stages_ms.items())
    print(f"\nMilliseconds for each result of one camera: {stages}")
    if not cameras:
        print(f"Cameras held: {most}" + (f", at {alone.fps:.1f} FPS" if most else ""))
    if out:
        figures = {"version": 1, "model": loaded.name, "backend": loaded.backend_name}
        figures |= {"device": loaded.device, "held": most}
        figures |= {"trials": [asdict(trial) | {"held": held} for trial, held in trials]}
        out.write_text(json.dumps(figures, indent=2) + "\n")


def _row(trial: "Trial", held: bool) -> str:
    return _ROW.format(
        trial.cameras,
        f"{trial.fps:.1f}",
        f"{trial.dropped:.1%}",
        *(f"{ms:.0f}" for ms in trial.latency_ms.values()),
        f"{trial.cores:.2f}",
        f"{trial.memory_mb:.0f}" if trial.memory_mb else "",
        "yes" if held else "no",
    )
