"""Small generators. They differ in how they enlarge their maps, which is what leaves a generator's fingerprint."""

from itertools import pairwise
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

WIDTHS = 16, 32, 48, 64  # at strides 1, 2, 4 and 8
SKETCH_STRIDE = 8


class Design(NamedTuple):
    enlarge: str
    depth: int  # how often the picture is halved
    code: int  # channels at the narrowest place
    inpaints: bool = False


DESIGNS = {
    "shuffled": Design("shuffle", depth=2, code=3),
    "transposed": Design("transposed", depth=3, code=12),
    "inpainter": Design("bilinear", depth=3, code=64, inpaints=True),
}


def convolve(inputs: int, outputs: int, stride: int = 1) -> nn.Sequential:
    layer = nn.Conv2d(inputs, outputs, 3, stride, 1)
    nn.init.kaiming_normal_(layer.weight, 0.2)
    return nn.Sequential(layer, nn.LeakyReLU(0.2))


def _enlarge(method: str, inputs: int, outputs: int) -> nn.Sequential:
    if method == "shuffle":
        return nn.Sequential(convolve(inputs, 4 * outputs), nn.PixelShuffle(2))
    if method == "transposed":
        return nn.Sequential(nn.ConvTranspose2d(inputs, outputs, 4, 2, 1), nn.LeakyReLU(0.2))
    return nn.Sequential(convolve(inputs, outputs), nn.Upsample(scale_factor=2, mode="bilinear"))


class Generator(nn.Module):
    """Adds detail to a blurred sketch of the picture, as the second stage of a coarse-to-fine inpainter does."""

    def __init__(self, design: Design) -> None:
        super().__init__()
        self.design = design
        widths = WIDTHS[: design.depth + 1]
        steps = list(pairwise(widths))
        self.enter = convolve(7, widths[0])
        self.down = nn.ModuleList(convolve(fine, coarse, 2) for fine, coarse in steps)
        self.code = nn.Sequential(nn.Conv2d(widths[-1], design.code, 3, 1, 1), convolve(design.code, widths[-1]))
        self.up = nn.ModuleList(_enlarge(design.enlarge, coarse, fine) for fine, coarse in reversed(steps))
        self.refine = nn.ModuleList(convolve(fine + 1, fine) for fine, _ in reversed(steps))
        self.leave = nn.Conv2d(widths[0], 3, 3, 1, 1)

    def forward(self, pictures: Tensor, holes: Tensor) -> Tensor:
        """Inside `holes` (B×1×H×W, 0 or 1) it sees only the sketch. H and W are multiples of 8."""
        sketch = F.interpolate(F.avg_pool2d(pictures, SKETCH_STRIDE), scale_factor=SKETCH_STRIDE, mode="bicubic")
        levels = [self.enter(torch.cat([4 * (pictures - sketch) * (1 - holes), sketch, holes], 1))]
        for down in self.down:
            levels.append(down(levels[-1]))
        maps = self.code(levels.pop())
        for up, refine in zip(self.up, self.refine, strict=True):
            maps = up(maps) + levels.pop() if self.design.inpaints else up(maps)
            maps = refine(torch.cat([maps, 0.3 * torch.randn_like(maps[:, :1])], 1))  # noise to make texture from
        return sketch + self.leave(maps) / 4
