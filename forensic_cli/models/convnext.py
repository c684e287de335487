"""ConvNeXt V2 (Woo et al. 2023), the encoder of the Re-MTKD paper. Its weights are named as published."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

# By size: the first stage's channels, which each later one doubles, and the blocks of each.
SIZES = {
    "atto": (40, (2, 2, 6, 2)),
    "femto": (48, (2, 2, 6, 2)),
    "pico": (64, (2, 2, 6, 2)),
    "nano": (80, (2, 2, 8, 2)),
    "tiny": (96, (3, 3, 9, 3)),
    "base": (128, (3, 3, 27, 3)),
    "large": (192, (3, 3, 27, 3)),
}
LINEAR_FROM = 96  # narrower networks were published with 1×1 convolutions in place of linear layers
EPSILON = 1e-6


class ChannelNorm(nn.LayerNorm):
    def __init__(self, channels: int) -> None:
        super().__init__(channels, EPSILON)

    def forward(self, maps: Tensor) -> Tensor:
        return super().forward(maps.permute(0, 2, 3, 1)).permute(0, 3, 1, 2)


class ResponseNorm(nn.Module):
    """GRN: a channel gains by how loud it is among the others, over the whole picture."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.weight, self.bias = (nn.Parameter(torch.zeros(channels)) for _ in range(2))

    def forward(self, places: Tensor) -> Tensor:
        loudness = (places.square().sum((1, 2), keepdim=True).float() + EPSILON**2).sqrt()
        gain = 1 + self.weight * loudness / (loudness.mean(3, keepdim=True) + EPSILON)
        return torch.addcmul(self.bias.to(places.dtype), places, gain.to(places.dtype))


class Mlp(nn.Module):
    def __init__(self, channels: int, as_linear: bool) -> None:
        super().__init__()
        sizes = (channels, 4 * channels), (4 * channels, channels)
        self.fc1, self.fc2 = (nn.Linear(*size) if as_linear else nn.Conv2d(*size, 1) for size in sizes)
        self.grn = ResponseNorm(4 * channels)

    def forward(self, places: Tensor) -> Tensor:
        """B×H×W×C."""
        hidden = F.gelu(F.linear(places, self.fc1.weight.flatten(1), self.fc1.bias))
        return F.linear(self.grn(hidden), self.fc2.weight.flatten(1), self.fc2.bias)


class Block(nn.Module):
    def __init__(self, channels: int, as_linear: bool) -> None:
        super().__init__()
        self.conv_dw = nn.Conv2d(channels, channels, 7, padding=3, groups=channels)
        self.norm = nn.LayerNorm(channels, EPSILON)
        self.mlp = Mlp(channels, as_linear)

    def forward(self, maps: Tensor) -> Tensor:
        return maps + self.mlp(self.norm(self.conv_dw(maps).permute(0, 2, 3, 1))).permute(0, 3, 1, 2)


class Stage(nn.Module):
    def __init__(self, inputs: int, channels: int, blocks: int, as_linear: bool) -> None:
        super().__init__()
        halving = (ChannelNorm(inputs), nn.Conv2d(inputs, channels, 2, 2)) if inputs != channels else ()
        self.downsample = nn.Sequential(*halving)
        self.blocks = nn.Sequential(*(Block(channels, as_linear) for _ in range(blocks)))

    def forward(self, maps: Tensor) -> Tensor:
        return self.blocks(self.downsample(maps))


class ConvNextEncoder(nn.Module):
    """Maps at strides 4, 8, 16 and 32."""

    multiple = 32

    def __init__(self, name: str) -> None:
        super().__init__()
        width, depths = SIZES[name.removeprefix("convnextv2-")]
        self.channels = tuple(width << level for level in range(len(depths)))
        self.stem = nn.Sequential(nn.Conv2d(3, width, 4, 4), ChannelNorm(width))
        sizes = zip((width, *self.channels), self.channels, depths, strict=False)
        self.stages = nn.ModuleList(Stage(*size, width >= LINEAR_FROM) for size in sizes)

    def backbone_parameters(self) -> list[nn.Parameter]:
        return list(self.parameters())

    def forward(self, pictures: Tensor) -> list[Tensor]:
        maps = [self.stem(pictures)]
        for stage in self.stages:
            maps.append(stage(maps[-1]))
        return maps[1:]
