import numpy as np
import pytest
import torch

from headcount import HeadcountError
from headcount.inference.loading import model_folder
from headcount_models.data.crops import Crop
from headcount_models.data.labels import Labels
from headcount_models.gnanet.checkpoint import load_network
from headcount_models.gnanet.config import configure
from headcount_models.gnanet.distilling import distillation_loss, holding_loss, student_of
from headcount_models.gnanet.network import grid_of
from headcount_models.gnanet.runner import TorchRunner
from headcount_models.gnanet.sampling import inference_draw
from headcount_models.gnanet.task import new_network
from headcount_models.pretrained import fill_backbone
from tests.rig import media


@pytest.fixture(scope="module")
def teacher():
    return load_network(model_folder("default"))


def loss_of(student, teacher):
    pictures = [frame[192:288, 224:320] for frame in media.sample_frames(2)]
    features = student.encoder(torch.from_numpy(np.stack(pictures)))
    maps = student([features] * 3, inference_draw(student.config, grid_of(features)))
    return distillation_loss(TorchRunner(teacher), pictures, features, maps)


def test_a_model_has_nothing_to_learn_from_itself(teacher):
    assert loss_of(teacher, teacher).item() == pytest.approx(0, abs=1e-4)


def test_the_first_models_maps_are_held_only_in_doubtful_places_without_a_head(teacher):
    first, picture = TorchRunner(teacher), media.sample_frames(1)[0][192:288, 224:320]
    doubtful = Labels(np.array([[20.0, 20]]), np.array([12.0]), np.array([[10.0, 10, 50, 40]]))
    crops = [Crop(picture, labels, None) for labels in (Labels.of_points([]), doubtful)]
    maps = torch.from_numpy(np.stack([first.maps([first.encode(picture)] * 3)] * 2))
    assert holding_loss(first, crops, maps).item() == pytest.approx(0, abs=1e-6)

    drifted = (maps + 1).requires_grad_()
    holding_loss(first, crops, drifted).backward()
    held = np.zeros((2, 48, 48), bool)
    held[1, 5:20, 5:25], held[1, 7:14, 7:14] = True, False
    assert np.array_equal(drifted.grad[:, 0] > 0, held)
    assert holding_loss(first, crops[:1], drifted[:1]) == 0


@pytest.fixture
def student(teacher):
    frames = [frame[128:384, 224:608] for frame in media.sample_frames(9)[4::2]]
    return student_of(teacher, "light", np.stack(frames))


def test_pruning_keeps_far_more_than_taking_the_first_channels_does(student, teacher):
    pruned = loss_of(student, teacher).item()
    fill_backbone(student.encoder.backbone, teacher.encoder.backbone.state_dict())
    assert pruned < 0.5 * loss_of(student, teacher).item()


def test_a_light_student_takes_the_head_and_comes_nearer_to_its_teacher(student, teacher):
    assert student.head.decoder.maps.weight.equal(teacher.head.decoder.maps.weight)
    optimiser, losses = torch.optim.Adam(student.encoder.parameters(), 5e-4), []
    for _ in range(10):
        optimiser.zero_grad()
        (loss := loss_of(student, teacher)).backward()
        optimiser.step()
        losses.append(loss.item())
    assert losses[-1] < 0.7 * losses[0]


@pytest.mark.parametrize(
    ("own", "taught"), [("compact", "paper"), ("paper", "light"), ("light", "compact")]
)
def test_a_student_that_the_teacher_cannot_fill_is_refused(own, taught):
    teacher = new_network(configure(own), 0)
    with pytest.raises(HeadcountError, match=f"a {own} model cannot teach a {taught} one"):
        student_of(teacher, taught, np.zeros((1, 32, 32, 3), np.uint8))
