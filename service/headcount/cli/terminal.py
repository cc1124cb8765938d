"""Progress and warnings on standard error, which leaves standard output to the results."""

import logging
from collections.abc import Generator, Iterator

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from headcount.ingest.recordings import Recording
from headcount.pipeline import Analysed

console = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)


def progress_bar(*, show: bool = True) -> Progress:
    """Make a bar whose tasks have a `detail` field."""
    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TextColumn("{task.fields[detail]}", markup=False),
        TimeRemainingColumn(elapsed_when_finished=True),
        console=console,
        redirect_stdout=False,
        refresh_per_second=4,
        disable=not show,
    )


def with_progress(
    results: Iterator[Analysed], recording: Recording, *, show: bool
) -> Generator[Analysed, None, None]:
    with progress_bar(show=show) as bar:
        task = bar.add_task(recording.name, total=recording.duration_s, detail="")
        for count, analysed in enumerate(results, 1):
            yield analysed
            detail = f"{count} frames, {analysed.result['count']} people"
            bar.update(task, completed=analysed.source.pts_s, detail=detail)
        bar.update(task, total=1, completed=1)


class Warnings(logging.Handler):
    """Prints log records above the progress bar."""

    def emit(self, record: logging.LogRecord) -> None:
        console.print(f"warning: {record.getMessage()}")
