"""A transformer's linear layers in integers, for analysis on x86 CPUs that lack bfloat16."""

import torch
from torch import Tensor, nn

from forensic_cli.models.dino import Block
from forensic_cli.models.storage import whole_rows

INPUT_TOP = 254


class IntegerLinear(nn.Module):
    """Each token has a step of its own, since a few are a hundred times as loud as the rest."""

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        has_vnni = any(torch.cpu.get_capabilities().get(name) for name in ("avx_vnni", "avx512_vnni"))
        levels, steps = whole_rows(layer.weight.float(), 127 if has_vnni else 63)  # older instructions would overflow
        self.packed, self.steps = torch.ops.onednn.qlinear_prepack(levels, None), steps[:, 0]
        self.zeros, self.bias = torch.zeros(len(levels), dtype=torch.long), layer.bias.float()

    def forward(self, tokens: Tensor) -> Tensor:
        least = tokens.amin(-1, keepdim=True)
        reach = torch.maximum(tokens.amax(-1, keepdim=True), -least).clamp_(min=1e-12)
        lowest = min(0.0, float((least / reach).min().nan_to_num()))  # near 0 after a GELU
        step = (1 - lowest) / INPUT_TOP
        zero = round(-lowest / step + 0.5)
        levels = torch.addcmul(torch.tensor(zero + 0.5), tokens, 1 / (step * reach)).to(torch.uint8)
        product = torch.ops.onednn.qlinear_pointwise(
            levels, step, zero, self.packed, self.steps, self.zeros, None, 1.0, 0, torch.float32, "none", [], ""
        )
        return torch.addcmul(self.bias, product, reach, out=product)


def use_integers(network: nn.Module) -> None:
    for block in [module for module in network.modules() if isinstance(module, Block)]:
        for name, layer in list(block.named_children()):
            if isinstance(layer, nn.Linear):
                setattr(block, name, IntegerLinear(layer))
