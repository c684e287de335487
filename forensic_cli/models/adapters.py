"""Low-rank adapters (Hu et al. 2022): train a small update to a frozen linear layer."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

TYPICAL_WEIGHT = 0.02


class AdaptedLinear(nn.Module):
    scale: Tensor

    def __init__(self, base: nn.Linear, rank: int) -> None:
        super().__init__()
        self.base = base.requires_grad_(False)
        self.down = nn.Linear(base.in_features, rank, bias=False)
        self.up = nn.Linear(rank, base.out_features, bias=False)
        nn.init.zeros_(self.up.weight)
        # DINOv2's rows differ tenfold in size. Updates in proportion let one learning rate suit them all.
        self.register_buffer("scale", base.weight.square().mean(1, keepdim=True).sqrt() / TYPICAL_WEIGHT)

    def forward(self, tokens: Tensor) -> Tensor:
        return self.base(tokens) + F.linear(self.down(tokens), self.scale * self.up.weight)


@torch.no_grad()
def merge_adapters(network: nn.Module) -> None:
    """Fold every adapter into its layer, in place. The network computes the same function afterwards."""
    for name, module in list(network.named_modules()):
        if isinstance(module, AdaptedLinear):
            module.base.weight += module.scale * module.up.weight @ module.down.weight
            network.set_submodule(name, module.base)


def learnt_weights(network: nn.Module) -> dict[str, Tensor]:
    """The network's state without its frozen weights."""
    frozen = {name for name, parameter in network.named_parameters() if not parameter.requires_grad}
    return {name: tensor for name, tensor in network.state_dict().items() if name not in frozen}
