"""Has a large export read by a child process, as reading it here would hold up the cameras."""

import os
import pickle
import resource
import subprocess
import sys
from typing import IO
from zoneinfo import ZoneInfo

from headcount.tills.columns import Layout
from headcount.tills.export import Export, read_export
from headcount_models.errors import HeadcountError

# Such a file is read in a few hundredths of a second, and a child needs a second to start.
_SMALL_BYTES = 1 << 17
_MEMORY_BYTES, _PATIENCE_S = 1 << 30, 600


def read_apart(file: IO[bytes], zone: ZoneInfo, layout: Layout) -> Export:
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    if size <= _SMALL_BYTES:
        return read_export(file, zone, layout)
    env = {key: value for key, value in os.environ.items() if not key.startswith("HEADCOUNT_")}
    # The file's own position may lag behind that of its buffer.
    os.lseek(file.fileno(), 0, os.SEEK_SET)
    try:
        output = subprocess.check_output(
            [sys.executable, "-Pm", __name__, zone.key, layout.model_dump_json()],
            stdin=file,
            env=env | {"OPENBLAS_NUM_THREADS": "1"},
            timeout=_PATIENCE_S,
        )
    except subprocess.SubprocessError:
        raise HeadcountError(
            "the file could not be read in time, or in the memory that is free"
        ) from None
    found: Export | ValueError = pickle.loads(output)
    if isinstance(found, ValueError):
        raise found
    return found


def _main(timezone: str, layout: str) -> None:
    os.nice(10)
    resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY_BYTES, _MEMORY_BYTES))
    found: Export | ValueError
    try:
        found = read_export(
            sys.stdin.buffer, ZoneInfo(timezone), Layout.model_validate_json(layout)
        )
    except ValueError as error:
        found = error
    pickle.dump(found, sys.stdout.buffer, pickle.HIGHEST_PROTOCOL)


if __name__ == "__main__":
    _main(*sys.argv[1:])
