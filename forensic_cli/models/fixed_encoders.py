"""D-Net's fixed encoders. Each gives maps at strides 2, 4 and 8, from filters that are buffers and never learn."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from forensic_cli.models.layers import conv_bn_relu

LEVELS = 3


class HaarEncoder(nn.Module):
    """A three-level Haar transform: for each colour, the average and the horizontal, vertical and diagonal details."""

    channels = 12
    filters: Tensor

    def __init__(self, normalised: bool = False) -> None:
        super().__init__()
        self.norms = nn.ModuleList(
            nn.BatchNorm2d(self.channels) if normalised else nn.Identity() for _ in range(LEVELS)
        )
        signs = [[[1, 1], [1, 1]], [[1, 1], [-1, -1]], [[1, -1], [1, -1]], [[1, -1], [-1, 1]]]
        # A quarter, not the orthonormal half, with which the average would double at each level.
        self.register_buffer("filters", torch.tensor(signs)[:, None].repeat(3, 1, 1, 1) / 4)

    def forward(self, pictures: Tensor) -> list[Tensor]:
        levels = []
        # Half precision would drown the faintest details.
        with torch.autocast("cuda" if pictures.is_cuda else "cpu", enabled=False):
            for norm in self.norms:
                bands = F.conv2d(pictures, self.filters, stride=2, groups=3)
                levels.append(norm(bands))
                pictures = bands[:, ::4]
        return levels


class SrmEncoder(nn.Module):
    """Three residual filters of the spatial rich model (Fridrich and Kodovsky 2012), then three learnt convolutions."""

    channels = 12
    filters: Tensor

    def __init__(self) -> None:
        super().__init__()
        second_order = torch.tensor([0.0, 1, -2, 1, 0])
        square3 = -torch.outer(second_order, second_order) / 4
        half = [[-1.0, 2, -2, 2, -1], [2, -6, 8, -6, 2], [-2, 8, -12, 8, -2]]
        square5 = torch.tensor(half + half[1::-1]) / 12
        line = torch.outer(torch.tensor([0.0, 0, 1, 0, 0]), second_order) / 2
        self.register_buffer("filters", torch.stack([square3, square5, line])[:, None].repeat(1, 3, 1, 1) / 3)
        self.stages = nn.ModuleList(
            conv_bn_relu(self.channels if level else 3, self.channels, kernel=5, stride=2) for level in range(LEVELS)
        )

    def forward(self, pictures: Tensor) -> list[Tensor]:
        maps = [F.conv2d(F.pad(pictures, (2, 2, 2, 2), "replicate"), self.filters)]
        for stage in self.stages:
            maps.append(stage(maps[-1]))
        return maps[1:]
