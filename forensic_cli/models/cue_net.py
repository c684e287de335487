"""Cue-Net, from the Re-MTKD paper: encoder, UPerNet decoder, Edge-Aware Module and image head."""

import math

import torch
from torch import Tensor, nn

from forensic_cli.kinds import EDIT_KINDS
from forensic_cli.models.config import CueNetConfig
from forensic_cli.models.convnext import ConvNextEncoder
from forensic_cli.models.dino import WIDTHS, DinoEncoder
from forensic_cli.models.layers import Output, conv_bn_relu, resize_like
from forensic_cli.models.upernet import UPerNet

EDGE_LEVELS = {"low": (1,), "high": (3,), "fused": (1, 3)}  # E2 and E4, counted from zero


class EdgeAwareModule(nn.Module):
    """Eq. 1: the outline of the edit, from a fine and a coarse encoder map."""

    def __init__(self, channels: tuple[int, ...], width: int, levels: tuple[int, ...]) -> None:
        super().__init__()
        self.levels = levels
        self.reduce = nn.ModuleList(conv_bn_relu(channels[level], width, 1) for level in levels)
        # Ends in a plain convolution: a ReLU before the sigmoid would keep every output above 0.5.
        self.predict = nn.Sequential(conv_bn_relu(width * len(levels), width), nn.Conv2d(width, 1, 1))

    def forward(self, encoded: list[Tensor]) -> Tensor:
        reduced = [reduce(encoded[level]) for reduce, level in zip(self.reduce, self.levels, strict=True)]
        return self.predict(torch.cat([resize_like(maps, reduced[0]) for maps in reduced], 1))


class ImageHead(nn.Module):
    """One logit per picture, from E4."""

    def __init__(self, channels: int, pooling: str) -> None:
        super().__init__()
        self.pooling = pooling
        self.classify = nn.Sequential(nn.LayerNorm(channels), nn.Linear(channels, 1))

    def forward(self, maps: Tensor) -> Tensor:
        places = maps.flatten(2).mT
        if self.pooling == "mean":
            return self.classify(places.mean(1))[:, 0]
        # A soft maximum, so that a small edit is not averaged away.
        return self.classify(places)[..., 0].float().logsumexp(1) - math.log(places.shape[1])


class CueNet(nn.Module):
    def __init__(self, config: CueNetConfig) -> None:
        super().__init__()
        self.config = config
        self.encoder: DinoEncoder | ConvNextEncoder = (
            DinoEncoder(config.encoder, config.blocks) if config.encoder in WIDTHS else ConvNextEncoder(config.encoder)
        )
        channels = self.encoder.channels
        self.multiple = self.encoder.multiple
        self.summary_size = config.width
        self.decoder = UPerNet(channels, config.width, config.ppm)
        self.mask_head = nn.Conv2d(config.width, 1, 1)
        self.image_head = ImageHead(channels[3], config.pooling)
        self.edge_module = (
            None if config.edge == "none" else EdgeAwareModule(channels, config.width // 2, EDGE_LEVELS[config.edge])
        )
        self.kind_head = nn.Conv2d(channels[2], len(EDIT_KINDS), 1)
        for parameter in self.kind_head.parameters():
            nn.init.zeros_(parameter)  # names no kind until it has been taught one

    def backbone_parameters(self) -> list[nn.Parameter]:
        return self.encoder.backbone_parameters()

    def forward(self, pictures: Tensor) -> Output:
        """`pictures`: B×3×H×W, normalised RGB; H and W are multiples of `self.multiple`."""
        encoded = self.encoder(pictures)
        fused, deepest = self.decoder(encoded)
        return Output(
            mask=resize_like(self.mask_head(fused).float(), pictures),
            image=self.image_head(encoded[3]).float(),
            edge=self.edge_module(encoded).float() if self.edge_module else None,
            # Detached: naming the kind is our addition, and must not alter what the paper's loss teaches.
            kind=self.kind_head(encoded[2].detach()).float(),
            summary=deepest.detach().float().mean((2, 3)),
        )
