"""What a cue returns, and how the block-wise ones pick their most suspect patch."""

from dataclasses import dataclass

import cv2
import numpy as np

from forensic_cli.imaging.operations import as_upright


class NotApplicable(Exception):
    """The picture does not carry the trace that a cue reads. The message is a sentence for a non-expert."""


@dataclass(frozen=True)
class Trace:
    """Maps are coarse, and cover the whole picture."""

    strength: float  # 0 if nothing stands out; otherwise on the cue's own scale
    region: np.ndarray  # h×w bool, the patch that the strength belongs to
    view: np.ndarray  # h×w float32 in 0..1, brighter where a place differs from the rest

    def upright(self, orientation: int) -> "Trace":
        return Trace(self.strength, *(as_upright(values, orientation).copy() for values in (self.region, self.view)))


def strongest_patch(evidence: np.ndarray, window: int, least: float) -> Trace:
    """`evidence` is each block's log-likelihood ratio of being unlike the picture, and 0 where it says nothing.

    The strength is the logarithm of how far the best connected patch's total exceeds `least`.
    """
    local = cv2.blur(evidence.astype(np.float32), (window, window))
    solid = cv2.morphologyEx((local > 0.05).view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3)))
    count, labels = cv2.connectedComponents(solid, connectivity=4)
    totals = np.bincount(labels.ravel(), evidence.ravel(), count)
    totals[0] = 0
    view = np.tanh(local.clip(0))
    region = labels == totals.argmax()
    # What holds for most of a picture is its history, not an edit.
    if totals.max() <= least or region.mean() > 0.6:
        return Trace(0.0, np.zeros(evidence.shape, bool), view)
    return Trace(float(np.log(totals.max() / least)), region, view)
