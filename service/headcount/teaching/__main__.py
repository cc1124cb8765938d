"""The process that labels or fine-tunes. It reads what to do from its input, and ends with that."""

import os
import sys
import threading

from pydantic import TypeAdapter

from headcount.teaching.labelling import label
from headcount.teaching.messages import Labelling, Report, Request
from headcount_models.errors import HeadcountError


def _end_with_the_service() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def _tell(report: Report) -> None:
    print(report.model_dump_json(), flush=True)


def main() -> None:
    request = TypeAdapter[Labelling | Request](Labelling | Request).validate_json(
        sys.stdin.readline()
    )
    threading.Thread(target=_end_with_the_service, daemon=True).start()
    try:
        if isinstance(request, Labelling):
            label(request, _tell)
        else:
            # Importing torch takes seconds, in which the service may already be gone.
            from headcount.teaching.fine_tuning import teach

            teach(request, _tell)
    except HeadcountError as error:
        _tell(Report(error=str(error)))
    except OSError as error:
        _tell(Report(error=f"its files cannot be written: {error.strerror}"))


if __name__ == "__main__":
    main()
