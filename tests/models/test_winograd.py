import torch
from torch.nn import functional

from headcount_models import winograd


def test_it_gives_the_values_and_gradients_of_a_plain_convolution():
    inputs = [torch.randn(shape, requires_grad=True) for shape in ((2, 5, 8, 12), (7, 5, 3, 3), 7)]
    weights = torch.randn(2, 7, 8, 12)

    def with_gradients(output):
        return output, *torch.autograd.grad((output * weights).sum(), inputs)

    quick = with_gradients(winograd.convolve(*inputs))
    plain = with_gradients(functional.conv2d(*inputs, padding=1))
    torch.testing.assert_close(quick, plain, atol=1e-3, rtol=1e-3)
