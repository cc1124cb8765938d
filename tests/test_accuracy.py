"""The shipped int8 model with default settings, the same for every scene."""

from bench import accuracy


def test_shanghaitech_b(shared_data):
    score = accuracy.shanghaitech(shared_data / "shanghaitech-b")
    assert score.pictures == 32
    assert score.mae <= 15
    assert score.f1 >= 0.75


def test_mall(shared_data):
    score = accuracy.mall(shared_data / "mall")
    assert score.pictures == 200
    assert score.mae <= 2.6


def test_pets(shared_data):
    assert accuracy.bodies(shared_data / "tracks" / "pets09-s2l1.mp4").f1 >= 0.82


def test_an_empty_car_park(shared_data):
    assert accuracy.mean_count(shared_data / "rooms" / "car-detection.mp4") <= 0.1
