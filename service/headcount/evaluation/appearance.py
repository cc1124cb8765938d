"""Scores the two models that know people by their looks."""

from pathlib import Path

import numpy as np

from headcount.inference.backend import Embedding
from headcount_models.acsiam.config import ACSiamConfig
from headcount_models.acsiam.following import Box, Follower
from headcount_models.data.labels import read_rgb
from headcount_models.data.otb import TargetSequence, read_otb
from headcount_models.errors import HeadcountError
from headcount_models.metrics.following import score_following
from headcount_models.metrics.retrieval import Seen, score_retrieval
from headcount_models.reid.config import ReidConfig
from headcount_models.reid.embedding import embed_crops
from headcount_models.reid.people import read_market


def score_reid(root: Path, reid: Embedding[ReidConfig]) -> dict[str, object]:
    """`root` is in the layout of Market-1501."""
    parts = read_market(root, "query"), read_market(root, "bounding_box_test")
    queries, gallery = (
        Seen(embed_crops(reid.embed, part.crops, reid.config.size), part.person, part.camera)
        for part in parts
    )
    return {"gallery": len(gallery.person), **score_retrieval(queries, gallery)}


def score_acsiam(root: Path, acsiam: Embedding[ACSiamConfig]) -> dict[str, object]:
    """`root` is one OTB sequence, or a folder of them. Each weighs the same."""
    scores = {each.name: _score(each, acsiam) for each in read_otb(root)}
    means = {
        figure: float(np.mean([score[figure] for score in scores.values()]))
        for figure in ("success", "precision")
    }
    return {**means, "sequences": scores}


def _score(sequence: TargetSequence, acsiam: Embedding[ACSiamConfig]) -> dict[str, float]:
    first, (picture, *rest) = Box(*sequence.boxes[0]), sequence.frames
    try:
        follower = Follower(acsiam.embed, acsiam.config, read_rgb(picture), first)
    except HeadcountError as error:
        raise HeadcountError(f"{sequence.name}: {error}") from None
    boxes = [first, *(follower.step(read_rgb(path))[0] for path in rest)]
    return score_following(np.array(boxes), sequence.boxes)
