"""The hard loss of Re-MTKD, Eq. 2 to 5."""

import torch
import torch.nn.functional as F
from torch import Tensor

from forensic_cli.models.layers import Output, resize_like
from forensic_cli.training.batches import Batch

AUTHENTIC_PIXEL_WEIGHT, FORGED_PIXEL_WEIGHT = 0.5, 2.5
SIDE_WEIGHT = 0.2  # the paper's beta, for the image and edge terms
EDGE_WIDTH = 7


def hard_loss(output: Output, batch: Batch, bce_weight: float) -> dict[str, Tensor]:
    """The terms by name; "loss" is their weighted sum."""
    mask = batch.masks
    forged = mask.flatten(1).amax(1)
    weights = AUTHENTIC_PIXEL_WEIGHT + (FORGED_PIXEL_WEIGHT - AUTHENTIC_PIXEL_WEIGHT) * mask
    bce = F.binary_cross_entropy_with_logits(output.mask, mask, weights)
    segmentation = bce_weight * bce + (1 - bce_weight) * dice_loss(output.mask, mask)
    image = F.binary_cross_entropy_with_logits(output.image, forged)
    edge = mask.new_zeros(()) if output.edge is None else dice_loss(resize_like(output.edge, mask), edge_label(mask))
    loss = segmentation + SIDE_WEIGHT * (image + edge)
    return {"loss": loss, "segmentation": segmentation, "image": image, "edge": edge}


def dice_loss(logits: Tensor, target: Tensor) -> Tensor:
    """The mean over the forged pictures of each one's Dice loss. Pooling the batch would hide small edits."""
    predicted, target = logits.float().sigmoid().flatten(1), target.flatten(1)
    losses = 1 - 2 * (predicted * target).sum(1) / (predicted.square().sum(1) + target.square().sum(1) + 1e-6)
    forged = target.amax(1)
    return (losses * forged).sum() / forged.sum().clamp(min=1)


def edge_label(mask: Tensor) -> Tensor:
    """Dilation minus erosion."""
    share = F.avg_pool2d(mask, (EDGE_WIDTH, 1), 1, (EDGE_WIDTH // 2, 0), count_include_pad=False)
    share = F.avg_pool2d(share, (1, EDGE_WIDTH), 1, (0, EDGE_WIDTH // 2), count_include_pad=False)
    return ((share > 0.01) & (share < 0.99)).float()


def kind_loss(output: Output, batch: Batch) -> Tensor:
    """Cross-entropy of the kind over edited places, in pictures whose kind is known."""
    edited = F.adaptive_avg_pool2d(batch.masks, (output.kind.shape[2], output.kind.shape[3]))
    logits = (output.kind * edited).sum((2, 3)) / edited.sum((2, 3)).clamp(min=1e-6)
    losses = F.cross_entropy(logits, batch.kinds, ignore_index=-1, reduction="none")
    return losses.sum() / torch.count_nonzero(batch.kinds >= 0).clamp(min=1)
