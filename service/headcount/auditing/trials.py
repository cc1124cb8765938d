"""The job that tries other settings on a recording, in the time that the cameras leave."""

from contextlib import suppress

from headcount.auditing.counting import recount, with_lines
from headcount.auditing.recordings import KIND, Recording, changed_settings
from headcount.jobs.job import Job, Priority, job_kind
from headcount.jobs.runner import Jobs
from headcount.jobs.status import Status
from headcount.runtime.errors import ConflictError
from headcount.settings.camera import AnalysisSettings
from headcount_models.errors import HeadcountError

_MAX_WAITING = 8


def start_trial(jobs: Jobs, recording: Recording, settings: AnalysisSettings) -> None:
    """It takes the place of the recording's last one. Moved lines alone are done at once."""
    names = set(changed_settings(recording.settings, settings))
    changes, reanalysed = settings.model_dump(mode="json", include=names), bool(names - {"lines"})
    status = Status(arguments={"changes": changes, "reanalysed": reanalysed})
    if not reanalysed:
        status.state, status.progress = "done", 1
        status.result = {
            "crossings": with_lines(recording, settings.lines),
            "baseline": recording.counted(),
        }
    with jobs.admitting:
        if reanalysed and len(jobs.unfinished(trial)) >= _MAX_WAITING:
            raise ConflictError(f"{_MAX_WAITING} trials are waiting already; try again later")
        jobs.submit(trial, recording.files, status)


def tried_settings(recording: Recording, status: Status) -> AnalysisSettings:
    recorded = recording.settings.model_dump()
    return AnalysisSettings.model_validate(recorded | status.arguments["changes"])


@job_kind(KIND, Priority.HIGH, restarts=2)
def trial(job: Job) -> None:
    """Stored frames count a little differently from live ones, so both sides are counted on them.

    The `baseline` is the count with the recording's own settings. It is kept for the next trial,
    and there is none if their model is gone.
    """
    job.report(0)
    recording, load = Recording(job.files), job.context.analyser.models.load
    recorded, settings = recording.settings, tried_settings(recording, job.status)
    model, own, baseline = load(settings.model).model, None, job.files.record("baseline")
    with suppress(HeadcountError):
        own = model if recorded.model == settings.model else load(recorded.model).model
    start = 0.0
    if own and baseline.get("model") != own.name:
        crossings = recount(recording, own, recorded, lambda done: job.step(done / 2))
        job.files.write_record("baseline", baseline := {"model": own.name, "crossings": crossings})
        start = 0.5
    tried = recount(recording, model, settings, lambda done: job.step(start + done * (1 - start)))
    job.keep(crossings=tried, baseline=baseline.get("crossings"))
