import copy

import torch
from torch import nn

from forensic_cli.models.adapters import AdaptedLinear
from forensic_cli.training.int8 import Int8Linear, to_int8


def test_answers_and_gradients_survive_a_loud_channel():
    torch.manual_seed(0)
    exact = nn.Sequential(AdaptedLinear(nn.Linear(64, 96), 4), nn.GELU(), nn.Linear(96, 32).requires_grad_(False))
    tokens, wanted = torch.randn(2, 20, 64), torch.randn(2, 20, 32)
    tokens[..., 5] *= 300
    exact[0].base.weight[:, 5] /= 300
    exact[0].down.weight.data[:, 5] /= 300
    rounded = copy.deepcopy(exact)
    to_int8(rounded, lambda: rounded(tokens))
    assert [type(layer) for layer in (rounded[0].base, rounded[0].up, rounded[2])] == [
        Int8Linear,
        nn.Linear,
        Int8Linear,
    ]
    results = []
    for network in (exact, rounded):
        (answer := network(tokens)).mul(wanted).sum().backward()
        results.append((answer.detach(), network[0].up.weight.grad))
    for expected, found in zip(*results, strict=True):
        assert (found - expected).norm() < 0.03 * expected.norm()
