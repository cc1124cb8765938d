"""The tracking stage's settings. `bench.tracking --tune` searches them on training data."""

from dataclasses import dataclass

# A track that is slower than this, in head sizes a second, stands in one place.
STILL_SPEED = 1.2


@dataclass(frozen=True)
class TrackerConfig:
    """Distances are in head sizes, so one setting serves near and far people. A head is 0.23 m.

    Attributes:
        jitter: The standard deviation of a head's found place.
        first_speed: That of a new track's speed, a second.
        top_speed: The fastest that anyone is taken to go, a second.
        drift: How fast a speed changes, a second.
        swerve: How much faster it changes, as a share of the speed itself.
        unmatched_cost: A pair that costs more is not made.
        evidence: The sum of scores, over sightings in a row, that confirms a track.
        moving_evidence: The sum that confirms a track once it has gone as far as `travel`.
        best_score: The score that one of that track's peaks must reach, if none was a head.
        body_reach: A doubtful track this near to the body under a clearer head is part of it.
        backtrack_s: A track is taken to have come the same way for this long before it was seen.
        start_score: The lowest score of a peak that starts a track.
        lifetime_s: For this long after its last sign, motion can continue a track.
        new_lifetime_s: The same for a track that is not confirmed.
        exit_margin: A missed track that is this far outside the picture has left it.
        return_s: For this long after its last sign, a new track can take a walker's id.
        resume_s: The same for someone who stood still.
        resume_reach: How near to the expected place that new track must begin.
        stray: How much further for each second that a walker was unseen.
        resume_similarity: The lowest cosine between the two, where both have an embedding.
        carry_s: For this long after its last sighting, a track is carried.
        weak_score: The lowest score of a peak that carries a track.
        carry_similarity: The lowest ACSiam response that does.
        doubt: A rival pair that costs less than this more calls for appearance.
        even_similarity: The cosine between two embeddings that speaks neither for nor against.
        appearance_weight: The cost of each unit of cosine below that.
        return_similarity: The lowest cosine at which a new track anywhere in reach takes the id.
        max_embeddings: The most body crops in a frame.
        max_searches: The most ACSiam searches in a frame.
    """

    jitter: float = 0.35
    first_speed: float = 7.5
    top_speed: float = 30.0
    drift: float = 1.8
    swerve: float = 0.3
    unmatched_cost: float = 4.5
    evidence: float = 2.1
    moving_evidence: float = 1.6
    travel: float = 1.0
    best_score: float = 0.4
    body_reach: float = 2.0
    backtrack_s: float = 0.2
    start_score: float = 0.3
    lifetime_s: float = 1.1
    new_lifetime_s: float = 0.5
    exit_margin: float = 0.5
    return_s: float = 4.0
    resume_s: float = 10.0
    resume_reach: float = 1.5
    stray: float = 1.0
    resume_similarity: float = 0.2
    carry_s: float = 1.1
    weak_score: float = 0.1
    carry_similarity: float = 0.8
    doubt: float = 1.0
    even_similarity: float = 0.55
    appearance_weight: float = 8.0
    return_similarity: float = 0.4
    max_embeddings: int = 4
    max_searches: int = 2
