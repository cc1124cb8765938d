import tracemalloc

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.cluster import DBSCAN
from sklearn.metrics import adjusted_rand_score, average_precision_score

from headcount import HeadcountError
from headcount_models.embedders import new_embedder
from headcount_models.metrics.retrieval import Seen, score_retrieval
from headcount_models.reid.clustering import cluster, fused_distance
from headcount_models.reid.config import PRESETS, Metric
from headcount_models.reid.loss import CHANNEL_ORDERS, ReidLoss, hard_triplet_loss
from headcount_models.reid.people import read_market
from headcount_models.reid.task import ReidTask
from headcount_models.training import Plan
from tests.rig.people import write_market


def around(people, spread, seed=0):
    """Give a vector of length 1 for each, near that person's own."""
    rng = np.random.default_rng(seed)
    vectors = rng.normal(size=(max(people) + 1, 16))[people] + rng.normal(
        0, spread, (len(people), 16)
    )
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)


@pytest.mark.parametrize(("preset", "dimensions"), [("compact", 256), ("paper", 1024)])
def test_each_preset_takes_a_step_that_reaches_both_branches(tmp_path, preset, dimensions):
    network = new_embedder(PRESETS[preset], 0, pretrained=False)
    people = read_market(write_market(tmp_path, 4), "bounding_box_train")
    task = ReidTask(network, *people.split(), Plan("m", "scratch", [], batch=8))
    before = [branch[0].weight.clone() for branch in (network.shared, network.distinct)]
    optimiser = task.optimiser()
    task.loss(np.random.default_rng(0)).backward()
    optimiser.step()
    assert not network.shared[0].weight.equal(before[0])
    assert not network.distinct[0].weight.equal(before[1])
    vectors = network.eval()(torch.zeros(1, *network.config.size[::-1], 3, dtype=torch.uint8))
    assert vectors.shape == (1, dimensions)
    assert vectors.norm().item() == pytest.approx(1)


def test_another_channel_order_is_the_same_person_to_one_branch_and_not_to_the_other():
    assert len(set(CHANNEL_ORDERS)) == 6
    loss, vectors = (
        ReidLoss(people=3, dimensions=64),
        torch.eye(2, 128) + torch.eye(2, 128).roll(64, 1),
    )
    loss.shared.data[:, :2] = loss.distinct.data[:, :2] = 0
    loss(vectors / 2**0.5, people=torch.tensor([1, 1]), orders=torch.tensor([0, 4])).backward()
    # Each crop pulls its own class towards itself.
    assert loss.shared.grad[:, :2].argmin(0).tolist() == [1, 1]
    assert loss.distinct.grad[:, :2].argmin(0).tolist() == [6 + 0, 6 + 4]


def test_the_triplet_loss_takes_the_hardest_of_each_kind():
    people = np.arange(12) // 3
    vectors = around(people, 1.0)
    distances = cdist(vectors, vectors)
    each = [
        max(0, row[people == person].max() - row[people != person].min() + 0.3)
        for row, person in zip(distances, people, strict=True)
    ]
    loss = hard_triplet_loss(torch.from_numpy(vectors), torch.from_numpy(people))
    assert loss.item() == pytest.approx(np.mean(each), abs=1e-5)


@pytest.mark.parametrize("metrics", [list(Metric), *([each] for each in Metric)])
def test_clusters_are_those_of_dbscan_on_the_whole_fused_matrix(metrics):
    vectors = around(np.arange(300) // 6, 0.3)
    whole = np.mean([cdist(vectors, vectors, each.value) for each in metrics], 0).clip(0)
    assert fused_distance(vectors[:, None], vectors, metrics) == pytest.approx(whole, abs=1e-5)
    labels, radius = cluster(vectors, metrics, 4, None)
    expected = DBSCAN(radius, min_samples=4, metric="precomputed").fit_predict(whole)
    assert labels.max() > 20
    assert adjusted_rand_score(labels, expected) == 1


def test_clustering_takes_memory_in_line_with_the_crops():
    def peak(crops):
        vectors = around(np.arange(crops) // 5, 0.3)
        tracemalloc.start()
        cluster(vectors, [Metric.EUCLIDEAN], 4, None)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(4000) < 5 * peak(1000)


@given(st.integers(0, 1000))
def test_map_and_ranks_agree_with_a_plain_reading_of_the_protocol(seed):
    people, cameras = np.arange(24) // 4, np.arange(24) % 3
    seen = Seen(around(people, 1.0, seed), people, cameras)
    precisions, firsts = [], []
    for vector, person, camera in zip(*seen, strict=True):
        counted = (people != person) | (cameras != camera)
        right, likeness = people[counted] == person, seen.vectors[counted] @ vector
        precisions.append(average_precision_score(right, likeness))
        firsts.append(right[likeness.argmax()])
    figures = score_retrieval(seen, seen)
    assert (figures["map"], figures["rank1"]) == pytest.approx(
        (np.mean(precisions), np.mean(firsts))
    )


def test_the_market_layout_leaves_out_junk_and_names_a_stray_picture(tmp_path):
    query = write_market(tmp_path, 2) / "query"
    for name in ("-1_c1s1_000001_00.jpg", "Thumbs.db", "._0100_c1s1.jpg", "0007_C12_5.JPG"):
        (query / name).touch()
    people = read_market(tmp_path, "query")
    assert (people.person.tolist(), people.camera.tolist()) == ([7, 100, 101], [12, 1, 1])
    (query / "holiday.jpg").touch()
    with pytest.raises(HeadcountError, match=r"holiday\.jpg: expected a name like"):
        read_market(tmp_path, "query")
