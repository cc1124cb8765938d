import pytest
import torch

from headcount_export.rounding import rounded_together


@pytest.fixture
def filters():
    return torch.randn(16, 72, generator=torch.Generator().manual_seed(0))


def smooth_windows(seed):
    """Neighbouring pixels are much alike."""
    return torch.randn(72, 2000, generator=torch.Generator().manual_seed(seed)).cumsum(0)


def nearest(filters):
    step = filters.abs().amax(1, keepdim=True) / 64
    return (filters / step).round() * step


def test_quantising_leaves_the_rounded_filters_as_they_are(filters):
    rounded = rounded_together(filters, smooth_windows(1))
    assert torch.allclose(nearest(rounded), rounded, atol=1e-6)


def test_the_errors_cancel_on_other_pictures_too(filters):
    together, alone = (
        ((each - filters) @ smooth_windows(2)).std()
        for each in (rounded_together(filters, smooth_windows(1)), nearest(filters))
    )
    assert together < alone / 2


def test_a_layer_that_is_never_active_is_rounded_to_the_nearest_steps(filters):
    filters[0] = 0
    rounded = rounded_together(filters, torch.zeros(72, 10))
    assert not rounded[0].any()
    assert torch.allclose(rounded[1:], nearest(filters[1:]), atol=1e-6)
