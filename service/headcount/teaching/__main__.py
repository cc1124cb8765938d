"""The process that fine-tunes. It reads a `Request` from its input, and ends when that closes."""

import os
import sys
import threading

from headcount.teaching.messages import Report, Request
from headcount_models.errors import HeadcountError


def _end_with_the_service() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def _tell(report: Report) -> None:
    print(report.model_dump_json(), flush=True)


def main() -> None:
    request = Request.model_validate_json(sys.stdin.readline())
    threading.Thread(target=_end_with_the_service, daemon=True).start()
    # Importing torch takes seconds, in which the service may already be gone.
    from headcount.teaching.fine_tuning import teach

    try:
        teach(request, _tell)
    except HeadcountError as error:
        _tell(Report(error=str(error)))
    except OSError as error:
        _tell(Report(error=f"its files cannot be written: {error.strerror}"))


if __name__ == "__main__":
    main()
