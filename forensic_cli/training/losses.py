"""The papers' losses. Each has one value per picture; a batch's loss is their mean."""

import torch
import torch.nn.functional as F
from torch import Tensor

from forensic_cli.models.layers import Output, average_to, resize_like
from forensic_cli.training.batches import Batch

AUTHENTIC_PIXEL_WEIGHT, FORGED_PIXEL_WEIGHT = 0.5, 2.5
SIDE_WEIGHT = 0.2  # the paper's beta, for the image and edge terms
EDGE_WIDTH = 7

Terms = dict[str, Tensor]  # "loss" is the weighted sum of the others


def hard_loss(output: Output, batch: Batch, bce_weight: float) -> Terms:
    """Re-MTKD, Eq. 2 to 5."""
    mask, forged = batch.masks, batch.forged
    # Dice counts forged pictures only, and their mean does not depend on how many authentic ones lie between.
    counted = forged * len(forged) / forged.sum().clamp(min=1)
    weights = AUTHENTIC_PIXEL_WEIGHT + (FORGED_PIXEL_WEIGHT - AUTHENTIC_PIXEL_WEIGHT) * mask
    segmentation = bce_weight * _bce(output.mask, mask, weights) + (1 - bce_weight) * counted * _dice(output.mask, mask)
    image = _bce(output.image, forged)
    edge = torch.zeros_like(image)
    if output.edge is not None:
        edge = counted * _dice(resize_like(output.edge, mask), edge_label(mask))
    loss = segmentation + SIDE_WEIGHT * (image + edge)
    return {"loss": loss, "segmentation": segmentation, "image": image, "edge": edge}


def d_net_loss(
    output: Output, batch: Batch, dice_weight: float = 0, edited_weight: float = 1, image_weight: float = 0
) -> Terms:
    """D-Net's Eq. 4, at the default weights."""
    entropy = _bce(output.mask, batch.masks, 1 + (edited_weight - 1) * batch.masks)
    segmentation = entropy + dice_weight * batch.forged * _dice(output.mask, batch.masks)
    image = _bce(output.image, batch.forged)
    return {"loss": segmentation + image_weight * image, "segmentation": segmentation, "image": image}


def scout_loss(output: Output, batch: Batch) -> Terms:
    overlay = 4 * _bce(output.mask, batch.masks, 1 + batch.masks) + batch.forged * _dice(output.mask, batch.masks)
    overlay += 0.15 * _bce(output.image, batch.forged)  # a false speck costs little by its area
    content = F.cross_entropy(output.kind.flatten(1), batch.contents, reduction="none", label_smoothing=0.03)
    return {"loss": overlay + 0.4 * content, "overlay": overlay, "content": content}


def soft_loss(
    output: Output, mask: Tensor, image: Tensor, bce_weight: float, variant: int, dice_floor: float = 0
) -> Tensor:
    """Re-MTKD, Eq. 6, against a teacher's probabilities. Variant 1 is the mask's term, 2 the image's, 3 both."""
    segmentation = bce_weight * _bce(output.mask, mask) + (1 - bce_weight) * _dice(output.mask, mask, dice_floor)
    return segmentation * (variant != 2) + _bce(output.image, image) * (variant != 1)


def kind_loss(output: Output, batch: Batch) -> Tensor:
    """Cross-entropy of the kind over edited places; zero where the kind is not known."""
    edited = average_to(batch.masks, *output.kind.shape[2:])
    logits = (output.kind * edited).sum((2, 3)) / edited.sum((2, 3)).clamp(min=1e-6)
    return F.cross_entropy(logits, batch.kinds, ignore_index=-1, reduction="none")


def edge_label(mask: Tensor) -> Tensor:
    """Dilation minus erosion."""
    share = F.avg_pool2d(mask, (EDGE_WIDTH, 1), 1, (EDGE_WIDTH // 2, 0), count_include_pad=False)
    share = F.avg_pool2d(share, (1, EDGE_WIDTH), 1, (0, EDGE_WIDTH // 2), count_include_pad=False)
    return ((share > 0.01) & (share < 0.99)).float()


def _bce(logits: Tensor, target: Tensor, weights: Tensor | None = None) -> Tensor:
    return (
        F.binary_cross_entropy_with_logits(logits, target, weights, reduction="none").reshape(len(target), -1).mean(1)
    )


def _dice(logits: Tensor, target: Tensor, floor: float = 0) -> Tensor:
    """With a squared denominator, so that a soft target is its own optimum.

    With no `floor`, a share of the pixels, two nearly empty maps differ as much as two full ones.
    """
    predicted, target = logits.sigmoid().flatten(1), target.flatten(1)
    total = predicted.square().sum(1) + target.square().sum(1) + floor * target.shape[1] + 1e-6
    return (predicted - target).square().sum(1) / total
