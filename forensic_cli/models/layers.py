"""Small parts that the networks share."""

from typing import NamedTuple

import torch.nn.functional as F
from torch import Tensor, nn


class Output(NamedTuple):
    """A network's logits for a batch of B pictures of H×W pixels."""

    mask: Tensor  # B×1×H×W
    image: Tensor  # B
    edge: Tensor | None  # B×1×h×w, coarser than the picture
    kind: Tensor  # B×3×h×w, in the order of EDIT_KINDS
    summary: Tensor  # B×d, the deepest decoder map averaged over the picture


def conv_bn_relu(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, (kernel - 1) // 2, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


def average_to(maps: Tensor, rows: int, columns: int) -> Tensor:
    # MPS pools only to sizes that divide the input's.
    pooled = F.adaptive_avg_pool2d(maps.cpu() if maps.device.type == "mps" else maps, (rows, columns))
    return pooled.to(maps.device)


def resize_like(maps: Tensor, reference: Tensor) -> Tensor:
    if maps.shape[-2:] == reference.shape[-2:]:
        return maps
    return F.interpolate(maps, reference.shape[-2:], mode="bilinear", align_corners=False)
