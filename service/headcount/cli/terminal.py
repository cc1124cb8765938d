"""Progress and warnings on standard error, which leaves standard output to the results."""

import logging

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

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


class Warnings(logging.Handler):
    """Prints log records above the progress bar."""

    def emit(self, record: logging.LogRecord) -> None:
        console.print(f"warning: {record.getMessage()}")
