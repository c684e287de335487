"""D-Net: a feature pyramid network with a second, fixed encoder and a global-feature module."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from forensic_cli.kinds import EDIT_KINDS
from forensic_cli.models.config import DNetConfig
from forensic_cli.models.fixed_encoders import LEVELS, HaarEncoder, SrmEncoder
from forensic_cli.models.layers import Output, conv_bn_relu, resize_like


class SpatialPyramid(nn.Module):
    """SPGFE: parallel convolutions of several sizes, joined by a 1×1."""

    def __init__(self, inputs: int, outputs: int, kernels: tuple[int, ...]) -> None:
        super().__init__()
        self.branches = nn.ModuleList(conv_bn_relu(inputs, outputs // 2, kernel) for kernel in kernels)
        self.join = conv_bn_relu(outputs // 2 * len(kernels), outputs, 1)

    def forward(self, maps: Tensor) -> Tensor:
        return self.join(torch.cat([branch(maps) for branch in self.branches], 1))


class DNet(nn.Module):
    def __init__(self, config: DNetConfig) -> None:
        super().__init__()
        self.config = config
        self.multiple = 2**config.depth
        self.fixed: HaarEncoder | SrmEncoder | None = None
        if config.fixed_encoder != "none":
            self.fixed = SrmEncoder() if config.fixed_encoder == "srm" else HaarEncoder(config.normalised_bands)
        # Which fixed map joins which learnt level; level n has stride 2**n.
        self.joins: dict[int, int] = {}
        if self.fixed and config.fusion == "hierarchical":
            self.joins = {index + 1: index for index in range(LEVELS)}
        elif self.fixed:
            self.joins = {config.depth: LEVELS - 1}
        widths = [config.width * 2 ** min(level, 3) for level in range(config.depth + 1)]
        joined = [w + (self.fixed.channels if self.fixed and n in self.joins else 0) for n, w in enumerate(widths)]
        self.summary_size = widths[-1]

        self.levels = nn.ModuleList([conv_bn_relu(3, widths[0])])
        for inputs, outputs in zip(joined, widths[1:], strict=False):
            halve = (
                conv_bn_relu(inputs, outputs, stride=2)
                if config.downsampling == "conv"
                else nn.Sequential(nn.MaxPool2d(2), conv_bn_relu(inputs, outputs))
            )
            self.levels.append(nn.Sequential(halve, conv_bn_relu(outputs, outputs)))
        self.top = (
            SpatialPyramid(joined[-1], widths[-1], config.spgfe_kernels)
            if config.spgfe
            else conv_bn_relu(joined[-1], widths[-1], 1)
        )
        self.laterals = nn.ModuleList(nn.Conv2d(joined[n], widths[n], 1) for n in range(config.depth))
        self.narrowers = nn.ModuleList(nn.Conv2d(widths[n + 1], widths[n], 1) for n in range(config.depth))
        self.smoothers = nn.ModuleList(conv_bn_relu(widths[n], widths[n]) for n in range(config.depth))
        self.mask_head = nn.Conv2d(widths[0], 1, 1)

    def backbone_parameters(self) -> list[nn.Parameter]:
        return []  # nothing is pretrained

    def forward(self, pictures: Tensor) -> Output:
        """`pictures`: B×3×H×W, normalised RGB; H and W are multiples of `self.multiple`."""
        fixed = self.fixed(pictures) if self.fixed else []
        encoded, maps = [], pictures
        for number, level in enumerate(self.levels):
            maps = level(maps)
            if number in self.joins:
                extra = fixed[self.joins[number]]
                maps = torch.cat([maps, F.avg_pool2d(extra, extra.shape[-1] // maps.shape[-1])], 1)
            encoded.append(maps)
        deepest = maps = self.top(maps)
        for number in reversed(range(self.config.depth)):
            lateral = self.laterals[number](encoded[number])
            maps = self.smoothers[number](lateral + resize_like(self.narrowers[number](maps), lateral))
        mask = self.mask_head(maps).float()
        return Output(
            mask=mask,
            image=F.avg_pool2d(mask, self.config.score_window, ceil_mode=True).amax((1, 2, 3)),  # not in the paper
            edge=None,
            kind=mask.new_zeros(len(mask), len(EDIT_KINDS), 1, 1),
            summary=deepest.detach().float().mean((2, 3)),
        )
