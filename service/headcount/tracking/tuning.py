"""The tracking stage's settings. `bench.tracking --tune` searches them on training data."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tuning:
    """Distances are in head sizes, so one setting serves near and far people. A head is 0.23 m.

    Attributes:
        jitter: The standard deviation of a head's found place.
        first_speed: That of a new track's speed, a second.
        drift: How fast a speed changes, a second.
        unmatched_cost: A pair that costs more is not made.
        proof: The sum of scores, over sightings in a row, that confirms a track.
        lifetime_s: For this long after its last sign, motion can continue a track.
        return_s: For this long after its last sighting, appearance can.
        carry_s: For this long after its last sighting, a track is carried.
        weak_score: The lowest score of a peak that carries a track.
        carry_likeness: The lowest ACSiam response that does.
        doubt: A rival pair that costs less than this more calls for appearance.
        even_likeness: The cosine between two looks that speaks neither for nor against.
        look_weight: The cost of each unit of cosine below that.
        return_likeness: The lowest cosine at which a new track is taken for a lost one.
        looks: The most body crops in a frame.
        carries: The most ACSiam searches in a frame.
    """

    jitter: float = 0.35
    first_speed: float = 3.5
    drift: float = 1.8
    unmatched_cost: float = 4.0
    proof: float = 2.1
    lifetime_s: float = 1.1
    return_s: float = 4.0
    carry_s: float = 1.1
    weak_score: float = 0.15
    carry_likeness: float = 0.8
    doubt: float = 4.0
    even_likeness: float = 0.55
    look_weight: float = 8.0
    return_likeness: float = 0.4
    looks: int = 4
    carries: int = 2
