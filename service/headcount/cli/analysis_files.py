"""The files that `headcount analyze` writes."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import NamedTuple, TextIO

from headcount.cli.targets import check_target
from headcount.cli.terminal import console
from headcount.ingest.frames import Decoded
from headcount.outputs.crossings_file import crossings_csv
from headcount.outputs.cvat_file import picture_name
from headcount.outputs.summary_file import Periods, SummaryFile
from headcount.outputs.text_files import format_of, json_lines
from headcount.outputs.tracks_file import tracks_csv
from headcount.pipeline import Analysed
from headcount.render.drawing import draw_result
from headcount.render.pictures import jpeg
from headcount.render.privacy import picture_of
from headcount.render.video_file import VideoFile, check_video_name
from headcount.settings.camera import AnalysisSettings
from headcount_models.errors import HeadcountError

_SAVED_QUALITY = 95


class AnalysisFiles(NamedTuple):
    """Each is named as its flag is. Without `out`, results go to standard output."""

    out: Path | None
    summary: Path | None
    crossings: Path | None
    tracks: Path | None
    video: Path | None
    frames: Path | None

    def check(self, sources: Sequence[str | Path]) -> None:
        if self.out:
            format_of(self.out)
        if self.video:
            check_video_name(self.video)
        tables = {"--summary": self.summary, "--crossings": self.crossings, "--tracks": self.tracks}
        for flag, table in tables.items():
            if table and table.suffix.lower() != ".csv":
                raise HeadcountError(f"{table}: {flag} must end in .csv")
        files = list(filter(None, (self.out, *tables.values(), self.video)))
        for file in files:
            check_target(file, *sources)
            if sum(other.resolve() == file.resolve() for other in files) > 1:
                raise HeadcountError(f"{file}: is given for two outputs")
        if self.frames and self.frames.exists() and any(self.frames.iterdir()):
            raise HeadcountError(f"{self.frames}: --frames needs a new or empty folder")

    def check_for(self, settings: AnalysisSettings, *, still: bool) -> None:
        if self.crossings and not settings.lines:
            raise HeadcountError("--crossings: needs a --config with `lines`")
        if settings.privacy == "no_pictures" and (self.video or self.frames):
            raise HeadcountError("privacy: no_pictures allows neither --video nor --frames")
        if self.tracks and still:
            raise HeadcountError("--tracks: with --still there are no tracks")
        if self.tracks and not settings.floor:
            console.print("warning: --tracks has no metres, as no --config gives a `floor`")

    def open(
        self,
        stack: ExitStack,
        first: Analysed,
        name: str,
        periods: Periods,
        skipped: Sequence[Decoded],
    ) -> Iterator[Callable[[Analysed], None]]:
        """Yield what writes a result to each. The `stack` finishes them."""

        def text(path: Path) -> TextIO:
            file = path.open("w", encoding="utf-8", errors="replace", newline="")
            return stack.enter_context(file)

        if self.video:
            film = VideoFile(self.video, first.source.display.size, first.settings.fps)
            yield partial(_draw, stack.enter_context(closing(film)))
        results = format_of(self.out)(text(self.out)) if self.out else json_lines(sys.stdout)
        write = stack.enter_context(results)
        yield lambda analysed: write(analysed.result)
        if self.summary:
            summary = SummaryFile(text(self.summary), name, periods, skipped)
            yield stack.enter_context(closing(summary)).write
        if self.crossings:
            yield crossings_csv(text(self.crossings))
        if self.tracks:
            yield tracks_csv(text(self.tracks))
        if self.frames:
            self.frames.mkdir(parents=True, exist_ok=True)
            yield partial(_save, self.frames)


def _draw(film: VideoFile, analysed: Analysed) -> None:
    picture = picture_of(analysed, analysed.settings)
    draw_result(picture, analysed.result, analysed.settings)
    film.write(picture, analysed.source.pts_s)


def _save(folder: Path, analysed: Analysed) -> None:
    saved = (folder / picture_name(analysed.result)).with_suffix(".jpg")
    saved.write_bytes(jpeg(picture_of(analysed, analysed.settings), _SAVED_QUALITY))
