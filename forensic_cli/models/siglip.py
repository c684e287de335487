"""SigLIP 2's picture encoder (Tschannen et al. 2025), read out at several depths."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from forensic_cli.models.config import JudgeConfig
from forensic_cli.models.dino import HEAD_WIDTH, Block

PATCH = 16
TAPS = 6
LARGE = JudgeConfig(width=1024, blocks=24, side=256, pooled=True)


class AttentionPool(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.probe = nn.Parameter(torch.zeros(1, 1, width))
        self.attention = nn.MultiheadAttention(width, width // HEAD_WIDTH, batch_first=True)
        self.layernorm = nn.LayerNorm(width, eps=1e-6)
        self.fc1, self.fc2 = nn.Linear(width, 4 * width), nn.Linear(4 * width, width)

    def forward(self, tokens: Tensor) -> Tensor:
        pooled = self.attention(self.probe.expand(len(tokens), -1, -1), tokens, tokens, need_weights=False)[0][:, 0]
        return pooled + self.fc2(F.gelu(self.fc1(self.layernorm(pooled)), approximate="tanh"))


class SiglipEncoder(nn.Module):
    def __init__(self, config: JudgeConfig) -> None:
        super().__init__()
        self.width, self.side = config.width, config.side
        self.taps = range(config.blocks, 0, -max(1, config.blocks // TAPS))
        self.size = (2 * len(self.taps) + config.pooled) * self.width
        self.patches = nn.Conv2d(3, self.width, PATCH, PATCH)
        self.positions = nn.Parameter(torch.zeros((self.side // PATCH) ** 2, self.width))
        self.blocks = nn.ModuleList(Block(self.width, gelu="tanh") for _ in range(config.blocks))
        self.norm = nn.LayerNorm(self.width, eps=1e-6)
        self.pool = AttentionPool(self.width) if config.pooled else None

    def forward(self, pictures: Tensor) -> Tensor:
        """B×3×side×side in -1..1 to B×size: each tap's mean and spread, then the model's own summary."""
        tokens = self.patches(pictures).flatten(2).mT + self.positions
        pooled: list[Tensor] = []
        for depth, block in enumerate(self.blocks, 1):
            tokens = block(tokens)
            if depth in self.taps:
                pooled += torch.std_mean(F.layer_norm(tokens.float(), (self.width,)), 1)[::-1]
        return torch.cat([*pooled, self.pool(self.norm(tokens)).float()] if self.pool else pooled, 1)

    def adopt(self, published: dict[str, Tensor]) -> None:
        """Take what it needs of the hub's weights, which may be for another side."""
        weights = from_published(published)
        grid = weights["positions"].T.unflatten(1, (math.isqrt(len(weights["positions"])), -1))[None]
        grid = F.interpolate(grid, (self.side // PATCH,) * 2, mode="bicubic", antialias=True)
        weights["positions"] = grid[0].flatten(1).T
        self.load_state_dict({name: weights[name] for name in self.state_dict()})


def from_published(published: dict[str, Tensor]) -> dict[str, Tensor]:
    """The hub's weights of the picture encoder, under this module's names, with the matrices in bfloat16."""
    renamed = {
        "embeddings.patch_embedding": "patches", "embeddings.position_embedding.weight": "positions",
        "encoder.layers": "blocks", "layer_norm": "norm", "self_attn.out_proj": "proj", "mlp.": "",
        "post_layernorm": "norm", "head.": "pool.",
    }  # fmt: skip
    weights = {}
    for name, tensor in published.items():
        if not name.startswith("vision_model."):
            continue
        name = name.removeprefix("vision_model.")
        for old, new in renamed.items():
            name = name.replace(old, new)
        weights[name] = tensor.bfloat16() if tensor.ndim > 1 and name.endswith("weight") else tensor
    for name in [name for name in weights if "self_attn.q_proj" in name]:
        roles = [weights.pop(name.replace("q_proj", f"{role}_proj")) for role in "qkv"]
        weights[name.replace("self_attn.q_proj", "qkv")] = torch.cat(roles)
    return weights
