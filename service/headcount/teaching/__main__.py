"""The process that fine-tunes. It reads a `Job` from its input, and ends when that closes."""

import os
import sys
import threading

from headcount.teaching.job import Job, Report
from headcount_models.errors import HeadcountError


def _end_with_the_service() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def _tell(report: Report) -> None:
    print(report.model_dump_json(), flush=True)


def main() -> None:
    job = Job.model_validate_json(sys.stdin.readline())
    threading.Thread(target=_end_with_the_service, daemon=True).start()
    # Importing torch takes seconds, in which the service may already be gone.
    from headcount.teaching.on_audit import compare_on_audit
    from headcount.teaching.tuning import teach

    try:
        for report in teach(job):
            _tell(report)
        assert report.outcome
        for later in compare_on_audit(job, report.outcome):
            _tell(later)
    except HeadcountError as error:
        _tell(Report(error=str(error)))
    except OSError as error:
        _tell(Report(error=f"its files cannot be written: {error.strerror}"))


if __name__ == "__main__":
    main()
