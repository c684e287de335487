"""The UPerNet decoder (Xiao et al. 2018): pyramid pooling, then a top-down feature pyramid."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from forensic_cli.models.layers import average_to, conv_bn_relu, resize_like

POOLING_BINS = (1, 2, 4, 6)


class PyramidPooling(nn.Module):
    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        # No batch norm in the branches: the 1×1 bin of a single picture has no variance.
        self.branches = nn.ModuleList(nn.Conv2d(inputs, width, 1) for _ in POOLING_BINS)
        self.merge = conv_bn_relu(inputs + width * len(POOLING_BINS), width)

    def forward(self, maps: Tensor) -> Tensor:
        pooled = [
            resize_like(F.relu(branch(average_to(maps, bins, bins))), maps)
            for branch, bins in zip(self.branches, POOLING_BINS, strict=True)
        ]
        return self.merge(torch.cat([maps, *pooled], 1))


class UPerNet(nn.Module):
    def __init__(self, channels: Sequence[int], width: int, ppm: bool) -> None:
        super().__init__()
        self.top = PyramidPooling(channels[-1], width) if ppm else conv_bn_relu(channels[-1], width, 1)
        self.laterals = nn.ModuleList(conv_bn_relu(inputs, width, 1) for inputs in channels[:-1])
        self.smoothers = nn.ModuleList(conv_bn_relu(width, width) for _ in channels[:-1])
        self.fuse = nn.Sequential(conv_bn_relu(width * len(channels), width, 1), conv_bn_relu(width, width))

    def forward(self, encoded: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
        """The fused map, at the finest encoder stride, and the deepest decoder map D4."""
        deepest = flowing = self.top(encoded[-1])
        levels = [deepest]
        for index in reversed(range(len(self.laterals))):
            lateral = self.laterals[index](encoded[index])
            flowing = lateral + resize_like(flowing, lateral)
            levels.append(self.smoothers[index](flowing))
        return self.fuse(torch.cat([resize_like(level, levels[-1]) for level in levels], 1)), deepest
