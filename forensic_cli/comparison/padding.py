"""Bars, borders and the corners that turning leaves. They stand for what was cropped away, and are no edit."""

import math

import cv2
import numpy as np

from forensic_cli.comparison.alignment import Laid
from forensic_cli.imaging.operations import grow

SAME_COLOUR, OTHER_COLOUR = 14, 20  # levels
REPLACED = 0.6  # of a margin; less, and the page was merely blank there
ASKEW = 1.0  # degrees; a slighter turn leaves only slivers


def unpadded(laid: Laid, turn: float) -> np.ndarray:
    """`laid.shared` without the margins of one colour that run along the original's sides."""
    shared, suspect = laid.shared.copy(), laid.suspect
    ys, xs = np.ogrid[: shared.shape[0], : shared.shape[1]]
    cos, sin = np.float32(math.cos(math.radians(turn))), np.float32(math.sin(math.radians(turn)))
    axes = [(xs * cos + ys * sin).astype(np.float32), (ys * cos - xs * sin).astype(np.float32)]
    tilt = min(turn % 90, -turn % 90)
    is_askew = tilt > ASKEW
    if tilt and not is_askew:
        rim = 2 + round(max(shared.shape) * math.radians(tilt) / 2)
        shared[:rim] = shared[-rim:] = shared[:, :rim] = shared[:, -rim:] = False
    for colour in np.unique(suspect[[0, 0, -1, -1], [0, -1, 0, -1]], axis=0).astype(float):
        blank = cv2.inRange(suspect, colour - SAME_COLOUR, colour + SAME_COLOUR) > 0
        content = grow(~blank, -2)  # without JPEG's ringing
        if not content.any() or not grow(blank, -1)[[0, 0, -1, -1], [0, -1, 0, -1]].any():
            continue
        if is_askew and colour.std() > SAME_COLOUR:  # programs fill with black, white or grey
            continue
        replaced = cv2.inRange(laid.original, colour - OTHER_COLOUR, colour + OTHER_COLOUR) == 0
        for along in axes:
            reach = along[content]
            for depth in (reach.min() - along, along - reach.max()):
                own = (depth > 3) & laid.shared
                is_margin = own.any() and blank[depth > 3].mean() > 0.9 and replaced[own].mean() > REPLACED
                if is_margin or (is_askew and (not own.any() or blank[own].mean() > 0.9)):
                    shared &= depth < -3
    return shared
