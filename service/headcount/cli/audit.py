"""`headcount audit`."""

import json
import logging
import math
from contextlib import closing
from itertools import takewhile
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from headcount import offline
from headcount.cli.options import (
    BackendOption,
    CameraOption,
    DeviceOption,
    FpsOption,
    MaxSideOption,
    ModelOption,
    SourceFpsOption,
    ThresholdOption,
)
from headcount.cli.targets import check_target
from headcount.cli.terminal import Warnings, console, with_progress
from headcount.evaluation.audit import FORMAT_VERSION, audit_figures
from headcount.evaluation.audit_report import Evidence, audit_report
from headcount.evaluation.crossings import Crossing, CrossingScore, passages_of, score_crossings
from headcount.evaluation.tally_file import read_tally
from headcount.inference.loading import load_model
from headcount.transfer.one_camera import read_camera
from headcount_models.errors import HeadcountError


def audit(
    video: Annotated[list[str], Argument(help="A recording: one video, several, or a folder.")],
    config: Annotated[Path, Option(metavar="FILE", help="The camera's settings, with its lines.")],
    tally: Annotated[
        Path, Option(metavar="FILE.csv", help="The true crossings: time, direction and line.")
    ],
    camera: CameraOption = None,
    report: Annotated[
        Path | None, Option(metavar="FILE.html", help="Show each disagreement with its frames.")
    ] = None,
    until: Annotated[
        float | None, Option(metavar="SECONDS", min=0, help="The tally covers only this much.")
    ] = None,
    fps: FpsOption = None,
    source_fps: SourceFpsOption = None,
    max_side: MaxSideOption = None,
    threshold: ThresholdOption = None,
    model: ModelOption = None,
    backend: BackendOption = None,
    device: DeviceOption = None,
) -> None:
    """Compare the crossings that are counted in a recording with a tally of the true ones."""
    logging.getLogger("headcount").addHandler(Warnings(logging.WARNING))
    given = read_camera(config, camera)
    settings = offline.read_settings(given, fps=fps, max_side=max_side, threshold=threshold)
    settings = settings.model_copy(update={"alerts": []})
    if not settings.lines:
        raise HeadcountError(f"{config}: has no `lines`, so there are no crossings to audit")
    if report and settings.privacy == "no_pictures":
        raise HeadcountError("privacy: no_pictures does not allow --report")
    last_s = math.inf if until is None else until

    timing = offline.read_timing(source_fps=source_fps)
    with offline.open_source(video, settings, timing) as recording:
        if report:
            check_target(report, config, tally, *video, *recording.files)
        tallied = read_tally(tally, settings.lines, recording.duration_s)
        sure, doubtful = ([each for each in kind if each.time_s <= last_s] for kind in tallied)
        loaded = load_model(
            model or settings.model or "default", backend or "auto", device or "auto"
        )
        # A line without a row was not tallied, unless nobody crossed any.
        named = {each.line for each in (*tallied.sure, *tallied.doubtful)}
        lines = [line.id for line in settings.lines if line.id in named or not named]
        for line in settings.lines:
            if line.id not in lines:
                console.print(f"the line {line.id} has no row in the tally, so it is not scored")
        counted: list[Crossing] = []

        def score() -> CrossingScore:
            return score_crossings(counted, sure, doubtful)

        evidence, results = Evidence(sure, score), offline.run(recording, loaded, settings)
        with closing(with_progress(results, recording, show=console.is_terminal)) as watched:
            for analysed in takewhile(lambda each: each.result["pts"] <= last_s, watched):
                counted += [each for each in passages_of(analysed) if each.line in lines]
                if report:
                    evidence.note(analysed)

    figures = {"version": FORMAT_VERSION, "video": recording.name, "model": loaded.name}
    figures |= audit_figures(score(), lines) | {"partial": len(lines) < len(settings.lines)}
    print(json.dumps(figures, indent=2))
    if report:
        evidence.decide(math.inf)
        report.write_text(audit_report(figures, evidence.frames), "utf-8", "replace")
