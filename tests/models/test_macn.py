import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from headcount_models.data.labels import LabelledPicture, Labels
from headcount_models.embedders import new_embedder
from headcount_models.macn.attention import PyramidSplit
from headcount_models.macn.augmenting import even_crop, paper_crop
from headcount_models.macn.config import PRESETS
from headcount_models.macn.density import density_map
from headcount_models.macn.loss import macn_loss, true_density, true_levels
from tests.rig import media


@given(st.floats(8, 56), st.floats(8, 24))
def test_a_head_weighs_one_also_when_two_tiles_share_it(x, y):
    left, right = (true_density(np.array([(x - start, y)]), 32) for start in (0, 32))
    assert left.sum() + right.sum() == pytest.approx(1, abs=1e-5)
    assert np.count_nonzero(np.hstack([left, right])) == 15 * 15


def test_the_levels_part_at_a_fifth_of_the_mean_and_at_the_mean():
    assert true_levels(torch.tensor([[[0, 0.1, 0.3, 0.9, 3.7]]])).tolist() == [[[0, 0, 1, 1, 2]]]
    assert not true_levels(torch.zeros(1, 2, 2)).any()


def test_pyramid_split_attention_shares_a_weight_of_one_among_its_kernels():
    split, features = PyramidSplit(16, (1, 2, 4, 4)), torch.randn(2, 16, 9, 9)
    plain = [
        kernel(share) for kernel, share in zip(split.kernels, features.chunk(4, 1), strict=True)
    ]
    weights = [out / each for out, each in zip(split(features).chunk(4, 1), plain, strict=True)]
    assert [kernel.kernel_size[0] for kernel in split.kernels] == [3, 5, 7, 9]
    assert torch.allclose(sum(weights), torch.ones(1), atol=1e-4)


@given(st.integers(1, 600), st.integers(1, 600))
def test_tiles_go_back_to_their_places(width, height):
    picture = np.random.default_rng(0).integers(0, 255, (height, width, 3), dtype=np.uint8)
    assert (density_map(lambda tiles: tiles[:, ::8, ::8, 0], picture) == picture[::8, ::8, 0]).all()


@pytest.mark.parametrize("cut", [paper_crop, even_crop])
def test_crops_keep_their_labels_on_the_heads(tmp_path, cut):
    ((picture, boxes),) = media.discs(1)
    path = media.write_image(tmp_path / "discs.png", np.tile(picture, (2, 2, 1)))
    labelled, rng = (
        LabelledPicture(path, Labels.of_boxes(np.array(boxes, float))),
        np.random.default_rng(0),
    )
    shades = []
    for crop in (cut(labelled, rng) for _ in range(40)):
        x, y = crop.labels.xy[(abs(crop.labels.xy - 128) < 127).all(1)].astype(int).T
        shades += [*crop.centre[y, x].mean(1) / crop.centre.mean()]
    assert len(shades) > 20
    assert max(shades) < 0.7


def test_nothing_is_learnt_where_heads_are_neither_right_nor_wrong():
    density = torch.ones(1, 4, 4, requires_grad=True)
    labels = Labels(np.empty((0, 2)), np.empty(0), np.array([(0.0, 0, 16, 32)]))
    macn_loss(density, torch.zeros(1, 3, 4, 4), [labels], PRESETS["compact"]).backward()
    assert density.grad[0].bool().tolist() == [[False, False, True, True]] * 4


def test_the_paper_preset_overfits_a_few_real_crops():
    """The crops are around the sample's heads, which are model-labelled."""
    picture = media.sample_frames(1)[0]
    heads = np.array([[512.9, 163.1], [657.7, 247.1]])
    corners = [*(heads.astype(int) - [(9, 12), (22, 20)]), np.array([100, 400])]
    crops = torch.from_numpy(np.stack([picture[y : y + 32, x : x + 32] for x, y in corners]))
    labels = [Labels.of_points(heads - corner) for corner in corners]
    truth = np.array([true_density(each.xy, 32).reshape(8, 4, 8, 4).sum((1, 3)) for each in labels])

    network = new_embedder(PRESETS["paper"], 0, pretrained=False)
    assert sum(isinstance(each, torch.nn.Conv2d) for each in network.backbone.modules()) == 13
    # From the paper's small first weights, it would take hundreds of steps more.
    for part in (network.laterals, network.splits, network.generate):
        for layer in (each for each in part.modules() if isinstance(each, torch.nn.Conv2d)):
            torch.nn.init.kaiming_normal_(layer.weight)
    optimiser = torch.optim.Adam(network.parameters(), 1e-4, fused=True)

    def misplaced_people():
        return abs(network(crops).detach().numpy() - truth).sum((1, 2)).max()

    assert misplaced_people() > 0.9
    for step in range(1, 81):
        optimiser.zero_grad()
        macn_loss(*network.maps(crops), labels, network.config).backward()
        optimiser.step()
        if step % 5 == 0 and misplaced_people() < 0.25:
            break
    assert misplaced_people() < 0.25
