"""Frozen linear layers that multiply in 8 bits and pass gradients on, twice as fast as in bfloat16."""

import shutil
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from forensic_cli.errors import UsageError
from forensic_cli.models.dino import Block
from forensic_cli.models.storage import whole_rows


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, rows: Tensor, levels: Tensor, transposed: Tensor, steps: Tensor) -> Tensor:
        context.save_for_backward(levels, steps)
        whole, row_steps = whole_rows(rows)
        return torch._int_mm(whole, transposed) * row_steps * steps

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None, None]:
        levels, steps = context.saved_tensors
        whole, row_steps = whole_rows(gradient * steps)
        return torch._int_mm(whole, levels) * row_steps, None, None, None


class Int8Linear(nn.Module):
    """A few of a transformer's channels are far louder than the rest, which would then round to nothing.

    So input and weights first share each channel's loudness between them (Xiao et al. 2023).
    """

    balance: Tensor
    levels: Tensor
    transposed: Tensor
    steps: Tensor
    bias: Tensor

    def __init__(self, layer: nn.Linear, loudness: Tensor) -> None:
        super().__init__()
        weight = layer.weight.detach().float()
        gains = (loudness / _loudness(weight).clamp(min=1e-9)).sqrt().clamp(min=1e-3)
        levels, steps = whole_rows(weight * gains)
        kept = {"balance": 1 / gains, "levels": levels, "transposed": levels.T.contiguous(), "steps": steps[:, 0]}
        for name, tensor in (kept | {"bias": layer.bias.detach().float()}).items():
            self.register_buffer(name, tensor, persistent=False)

    def forward(self, tokens: Tensor) -> Tensor:
        product = _Product.apply(tokens.flatten(0, -2) * self.balance, self.levels, self.transposed, self.steps)
        product = (product + self.bias).unflatten(0, tokens.shape[:-1])
        return product.to(torch.get_autocast_dtype("cpu")) if torch.is_autocast_enabled("cpu") else product


def compile_in_int8(network: nn.Module, trial: Callable[[], object]) -> bool:
    """Whether there was anything to gain."""
    blocks = nn.ModuleList(module for module in network.modules() if isinstance(module, Block))
    if not blocks or not torch.cpu.get_capabilities().get("avx512_vnni"):  # PyTorch's other way is slow
        return False
    if not shutil.which(torch._inductor.config.cpp.cxx[-1]):
        raise UsageError("--int8 needs a C++ compiler: install g++, or name another in CXX")
    to_int8(blocks, trial)
    for block in blocks:  # uncompiled, the rounding takes all the time that it saves
        block.compile(dynamic=False)
    return True


@torch.no_grad()
def to_int8(module: nn.Module, trial: Callable[[], object]) -> None:
    """Replace the frozen linear layers. `trial` sends typical pictures through them, to show their loudness."""
    frozen = {
        layer: name
        for name, layer in module.named_modules()
        if isinstance(layer, nn.Linear) and not layer.weight.requires_grad
    }
    heard: dict[nn.Module, Tensor] = {}
    for layer in frozen:
        layer.register_forward_pre_hook(lambda layer, given: heard.update({layer: _loudness(given[0])}))
    trial()
    for layer, name in frozen.items():
        module.set_submodule(name, Int8Linear(layer, heard[layer]))


def _loudness(values: Tensor) -> Tensor:
    return values.float().flatten(0, -2).square().mean(0).sqrt()
