"""Bent lines, U-turns, staff and flow, on made-up tracks."""

import numpy as np
import pytest
import shapely
from pydantic import ValidationError

from headcount.analytics.alerts import of_result
from headcount.settings.area import AreaSettings
from headcount.settings.camera import AnalysisSettings
from headcount.store.records import read_totals, totals_record
from tests.rig.scene import ACROSS, Scene, walk

VEE = [(0.25, 0.25), (0.5, 0.5), (0.75, 0.25)]
HOOK = [(0.1, 0.2), (0.9, 0.2), (0.9, 0.8), (0.5, 0.8), (0.5, 0.6)]
TILL = {"id": "till", "points": [(0, 0.8), (1, 0.8), (1, 1), (0, 1)]}
WRONG_WAY = {"id": "wrong", "measure": "flow", "line": "door", "direction": "out", "above": 0}


def counts(figures):
    return tuple(figures.lines["door"][name] for name in ("in", "out", "staff"))


def path(*places):
    return [{1: place} for place in places]


def shop(totals=(), till=(), **line):
    return Scene(totals, lines=[ACROSS | line], zones=[TILL | dict(till)])


@pytest.mark.parametrize(
    ("points", "frames", "expected"),
    [
        (VEE, walk(*range(60, 140, 4)), (1, 0, 0)),
        (VEE, walk(*range(140, 60, -4)), (0, 1, 0)),
        (VEE[::-1], walk(*range(60, 140, 4)), (0, 1, 0)),
        (VEE, walk(80, *[98, 102] * 20, 80), (0, 0, 0)),
        (VEE, path(*((x, 80) for x in range(40, 160, 4))), (1, 1, 0)),
        (VEE, path(*((x, 112) for x in range(10, 190, 4))), (0, 0, 0)),
        (VEE, walk(*range(4, 90, 4), x=20), (0, 0, 0)),
        (HOOK, walk(*range(110, 50, -4), x=70), (0, 0, 0)),
    ],
    ids=["bend", "back", "swapped", "on it", "both legs", "below it", "past the end", "in a hook"],
)
def test_a_bent_line(points, frames, expected):
    assert counts(shop(points=points).show(*frames)) == expected


@pytest.mark.parametrize("seed", range(8))
def test_in_less_out_is_the_change_of_side_however_a_line_bends_and_a_walker_strays(seed):
    rng = np.random.default_rng(seed)
    xs = np.linspace(0, 1, rng.integers(2, 17))
    points = np.column_stack([xs, rng.uniform(0.3, 0.7, len(xs))]).tolist()
    below = shapely.Polygon(np.multiply([*points, (1, 1), (0, 1)], 200))
    line, scene = shapely.LineString(np.multiply(points, 200)), shop(points=points)
    place, judged = np.array([100.0, 20]), 0
    scene.show({1: place})
    for _ in range(300):
        place = (place + rng.normal(0, 9, 2)).clip((50, 20), (150, 180))
        came, went, _ = counts(scene.show({1: place}))
        if line.distance(shapely.Point(place)) > 5.01:
            judged += 1
            assert came - went == below.contains(shapely.Point(place))
    assert judged > 50


@pytest.mark.parametrize(
    ("ys", "expected"),
    [
        ([80, *[120] * 20, *[80] * 40], (0, 0, 0)),
        ([120, *[80] * 20, *[120] * 40], (0, 0, 0)),
        ([80, *[120] * 30, *[80] * 40], (1, 1, 0)),
        ([80, 120, 80, *[120] * 40], (1, 0, 0)),
        ([80, 120, *[None] * 40], (1, 0, 0)),
    ],
    ids=["turns back", "steps out", "stays longer", "hesitates", "leaves the view"],
)
def test_someone_who_turns_back_within_min_stay_counts_neither_way(ys, expected):
    assert counts(shop(min_stay_s=5).show(*walk(*ys))) == expected


def test_one_persons_exit_does_not_cancel_anothers_entry():
    frames = {1: (80, 80), 2: (120, 120)}, *[{1: (80, 120), 2: (120, 80)}] * 30
    assert counts(shop(min_stay_s=5).show(*frames)) == (1, 1, 0)


@pytest.mark.parametrize("what", ["gone", "end", "reconnect", "restart", "edit", "swap"])
def test_a_held_crossing_is_counted_once_whatever_comes_between(what):
    scene = shop(min_stay_s=600)
    assert counts(scene.show(*walk(80, 120))) == (0, 0, 0)
    if what == "reconnect":
        scene.shapes.forget_tracks()
    elif what == "restart":
        scene = shop(read_totals(totals_record(scene.shapes.totals)), min_stay_s=600)
    elif what in ("edit", "swap"):
        points = ACROSS["points"][:: -1 if what == "swap" else 1]
        scene.shapes.configure(AnalysisSettings(lines=[ACROSS | {"points": points}]))
    expected = (0, 1, 0) if what == "swap" else (1, 0, 0)
    assert (
        counts(scene.show(*[{}] * (80 if what == "gone" else 1), ending=what == "end")) == expected
    )
    assert counts(shop(scene.shapes.totals).show({})) == (1, 0, 0)


@pytest.mark.parametrize(
    ("ys", "till", "line", "expected"),
    [
        ([*[180] * 15, 120, 80, 120], {}, {}, (0, 0, 2)),
        ([*[180] * 5, 120, 80], {}, {}, (0, 1, 0)),
        ([*[180] * 15, 120, 80], {"min_visit_s": 10}, {}, (0, 1, 0)),
        ([80, 120, *[180] * 15, 80], {}, {}, (1, 0, 1)),
        ([80, 120, *[180] * 30], {}, {"min_stay_s": 5}, (0, 0, 1)),
        ([*[180] * 15, *[120] * 200, 80], {}, {}, (0, 0, 1)),
    ],
    ids=["staff", "passer-by", "under min_visit_s", "arriving", "arriving, held", "much later"],
)
def test_someone_who_has_stayed_in_a_staff_zone_counts_as_staff(ys, till, line, expected):
    assert counts(shop(till=till, staff_zones=["till"], **line).show(*walk(*ys))) == expected


def test_a_customer_beside_staff_is_a_visitor():
    scene = shop(staff_zones=["till"])
    scene.show(*[{1: (80, 180), 2: (120, 120)}] * 15)
    figures = scene.show({1: (80, 80), 2: (120, 80)})
    assert (counts(figures), figures.crossings) == ((0, 1, 1), [("door", "out", 2)])


def test_flow_has_every_crossing_at_once_and_for_a_minute():
    few = WRONG_WAY | {"id": "few", "above": None, "below": 1}
    rules = AnalysisSettings(lines=[ACROSS], alerts=[WRONG_WAY, few]).alerts
    scene = shop(min_stay_s=30, staff_zones=["till"])

    def readings(*ys):
        result = {"lines": scene.show(*walk(*ys)).lines}
        return [(each.high, each.low) for each in of_result("gate", rules, result)]

    assert rules[0].for_s == 0
    # Until it has been watched for a minute, nobody knows that a line's flow is low.
    assert readings(80, *[180] * 15) == [(False, False), (False, False)]
    assert readings(80) == readings(*[80] * 295) == [(True, False), (False, True)]
    assert readings(*[80] * 10) == [(False, True), (True, False)]


@pytest.mark.parametrize(
    ("line", "rule", "cause"),
    [
        ({"points": [(0, 0)]}, {}, "at least 2"),
        ({"points": [(n / 20, 0) for n in range(17)]}, {}, "at most 16"),
        ({"points": [(0, 0), (1, 0), (1, 1), (0, 0)]}, {}, "must differ"),
        ({"points": [(0, 0), (1, 1), (1, 0), (0, 1)]}, {}, "must not cross"),
        ({"points": [(0, 0), (1, 0), (0.5, 0)]}, {}, "must not cross"),
        ({"staff_zones": ["desk"]}, {}, "the staff zone desk of the line door"),
        ({}, {"line": "gate"}, "the line of the alert wrong"),
        ({}, {"direction": None}, "is needed for flow"),
        ({}, {"measure": "count"}, "only with the measure flow"),
        ({}, {"zone": "till"}, "takes no zone"),
    ],
)
def test_settings_that_cannot_work_are_refused(line, rule, cause):
    with pytest.raises(ValidationError, match=cause):
        AnalysisSettings(zones=[TILL], lines=[ACROSS | line], alerts=[WRONG_WAY | rule])


def test_an_area_has_no_flow():
    with pytest.raises(ValidationError, match="give it to the camera"):
        AreaSettings(id="shop", doors=[{"camera": "a", "line": "door"}], alerts=[WRONG_WAY])
