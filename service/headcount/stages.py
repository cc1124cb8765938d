"""Adds up the time that this process spends in each stage of a frame's way."""

from contextlib import AbstractContextManager
from typing import Literal, get_args

from prometheus_client import Summary

Stage = Literal[
    "decode",
    "resize",
    "encoder",
    "attention",
    "peaks",
    "verifier",
    "density",
    "tracking",
    "analytics",
    "publish",
]

STAGE_SECONDS = Summary("headcount_stage_seconds", "Time in each stage", ["stage"], registry=None)
_STAGES = {stage: STAGE_SECONDS.labels(stage) for stage in get_args(Stage)}


def timed(stage: Stage) -> AbstractContextManager[object]:
    return _STAGES[stage].time()


def spent_s() -> dict[str, float]:
    samples = (sample for family in STAGE_SECONDS.collect() for sample in family.samples)
    return {each.labels["stage"]: each.value for each in samples if each.name.endswith("_sum")}
