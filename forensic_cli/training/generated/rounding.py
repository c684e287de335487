"""Rounding an encoder to the few levels that a judge is stored in, with little change to what it computes.

Each column's error is made up for in the columns still to be rounded (GPTQ; Frantar et al. 2023).
"""

from collections import defaultdict
from collections.abc import Iterable
from functools import partial

import torch
from torch import Tensor, nn

from forensic_cli.models.siglip import SiglipEncoder
from forensic_cli.models.storage import GROUP, TOP, as_step

DAMPING = 0.01
CLIPPED = 0.3  # steps by which a group's largest weight may exceed the top level


@torch.no_grad()
def round_encoder(encoder: SiglipEncoder, batches: Iterable[Tensor]) -> None:
    """In place. `batches` are pictures like those that it will see."""
    layers = [layer for layer in encoder.blocks.modules() if isinstance(layer, nn.Linear)]
    moments: dict[nn.Module, Tensor] = defaultdict(partial(torch.zeros, ()))

    def observe(layer: nn.Module, inputs: tuple[Tensor]) -> None:
        tokens = inputs[0].flatten(0, 1)
        moments[layer] = moments[layer] + tokens.T @ tokens

    hooks = [layer.register_forward_pre_hook(observe) for layer in layers]
    for pictures in batches:
        encoder(pictures)
    for hook, layer in zip(hooks, layers, strict=True):
        hook.remove()
        layer.weight.copy_(round_matrix(layer.weight, moments.pop(layer)))


def round_matrix(matrix: Tensor, moments: Tensor) -> Tensor:
    """`moments`: the sum of the outer products of its inputs. The loudest inputs go first."""
    order = moments.diag().argsort(descending=True)
    steps = as_step(matrix.unflatten(1, (-1, GROUP)).abs().amax(2) / (TOP + CLIPPED)).T[order // GROUP]
    moments = moments[order][:, order] + DAMPING * moments.diag().mean() * torch.eye(len(order))
    spread = torch.linalg.cholesky(torch.cholesky_inverse(torch.linalg.cholesky(moments)), upper=True)
    spread = spread / spread.diag()[:, None]
    errors = matrix.T[order].contiguous()
    levels = torch.empty_like(errors)
    for start in range(0, len(order), GROUP):
        stop = start + GROUP
        for column in range(start, stop):
            levels[column] = (errors[column] / steps[column]).round().clamp(-TOP, TOP) * steps[column]
            errors[column] -= levels[column]
            errors[column + 1 : stop] -= spread[column, column + 1 : stop, None] * errors[column]
        errors[stop:] -= spread[start:stop, stop:].T @ errors[start:stop]
    return levels[order.argsort()].T
