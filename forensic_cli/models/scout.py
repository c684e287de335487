"""The scout, which says what a picture shows and what is laid over it: part of a ResNet-18 (He et al. 2016)."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from forensic_cli.kinds import CONTENTS
from forensic_cli.models.config import ScoutConfig
from forensic_cli.models.layers import Output, conv_bn_relu, resize_like

CHANNELS = (64, 128, 256)
USUAL_LOGIT = -3.0  # overlays cover little


class Residual(nn.Module):
    """Named as in the published weights."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = outputs // inputs
        self.conv1, self.bn1, _ = conv_bn_relu(inputs, outputs, stride=stride)
        self.conv2, self.bn2, _ = conv_bn_relu(outputs, outputs)
        self.downsample = nn.Identity() if stride == 1 else conv_bn_relu(inputs, outputs, 1, stride)[:2]

    def forward(self, maps: Tensor) -> Tensor:
        return F.relu(self.downsample(maps) + self.bn2(self.conv2(F.relu(self.bn1(self.conv1(maps))))))


class ResNetEncoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv1, self.bn1, _ = conv_bn_relu(3, 64, 7, 2)
        self.layer1 = nn.Sequential(Residual(64, 64))
        self.layer2 = nn.Sequential(Residual(64, 128))
        self.layer3 = nn.Sequential(Residual(128, 256), Residual(256, 256))

    def forward(self, pictures: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Maps at strides 4, 8 and 16."""
        fine = self.layer1(F.max_pool2d(F.relu(self.bn1(self.conv1(pictures))), 3, 2, 1))
        middle = self.layer2(fine)
        return fine, middle, self.layer3(middle)


class Scout(nn.Module):
    multiple = 16

    def __init__(self, config: ScoutConfig) -> None:
        super().__init__()
        self.config, self.summary_size = config, config.width
        self.encoder = ResNetEncoder()
        self.whole = nn.Sequential(nn.LayerNorm(2 * CHANNELS[-1]), nn.Linear(2 * CHANNELS[-1], config.width), nn.GELU())
        self.content_head = nn.Linear(config.width, len(CONTENTS))
        self.laterals = nn.ModuleList(conv_bn_relu(channels, config.width, 1) for channels in CHANNELS)
        self.smoothers = nn.ModuleList(conv_bn_relu(config.width, config.width) for _ in CHANNELS)
        self.mask_head = nn.Conv2d(config.width, 1, 1)
        nn.init.constant_(self.mask_head.get_parameter("bias"), USUAL_LOGIT)

    def backbone_parameters(self) -> list[nn.Parameter]:
        return list(self.encoder.parameters())

    def forward(self, pictures: Tensor) -> Output:
        """The mask is of overlays, and the kind is the content, B×4×1×1."""
        encoded = self.encoder(pictures)
        summary = self.whole(torch.cat([encoded[-1].mean((2, 3)), encoded[-1].amax((2, 3))], 1))
        # Lettering is an overlay on a photo but not on a page, so the decoder starts from the whole picture.
        flowing = summary[..., None, None]
        for level in reversed(range(len(CHANNELS))):
            lateral = self.laterals[level](encoded[level])
            flowing = self.smoothers[level](lateral + resize_like(flowing, lateral))
        logits = self.mask_head(flowing).float()
        return Output(
            mask=resize_like(logits, pictures),
            image=logits.amax((1, 2, 3)),
            edge=None,
            kind=self.content_head(summary).float()[..., None, None],
            summary=summary.detach().float(),
        )
