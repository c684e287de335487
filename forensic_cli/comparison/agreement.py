"""How much of two laid pictures' fine detail is the same. Copies share it; two shots of one scene do not."""

import math
from functools import cached_property

import cv2
import numpy as np

from forensic_cli.comparison.alignment import Laid, even_contrast
from forensic_cli.imaging.operations import blur, resize, resize_mask, scaled_shape

WINDOW = 11, 11
FAINTEST, GRAIN = 1.0, 2.5  # grey levels; less detail than this is left to the codec
ALIKE, UNLIKE = 0.85, 0.75  # correlations
CAPTION_LENGTH, CAPTION_REWRITTEN = 0.1, 0.3  # shares of the frame, and of what differs there
MOST_PLACES = 3
SHARPER, SMALLEST_AREA, TRACKED = 1.25, 15_000, 200


class Agreement:
    """Of grey pictures."""

    def __init__(self, laid: Laid) -> None:
        self._laid = _equally_sharp(laid)
        self.shrunk = len(laid.shared) / len(self._laid.shared)  # how many times
        laid = self._laid
        self._greys = [grey.astype(np.float32) for grey in laid[:2]]
        first, second = (blur(grey, 0.8) - blur(grey, 2) for grey in self._greys)
        self._powers = [cv2.blur(detail**2, WINDOW) + 1e-3 for detail in (first, second)]
        self._correlation = cv2.blur(first * second, WINDOW) / np.sqrt(np.abs(self._powers[0] * self._powers[1]))
        self._inner = cv2.erode(laid.shared.view(np.uint8), np.ones(WINDOW)) > 0
        self._weaker = np.minimum(*self._powers) * self._inner
        # The grain of paper or sky is the first to go when a copy is saved.
        detailed = self._weaker > max(FAINTEST**2, min(GRAIN**2, np.percentile(self._weaker[::3, ::3], 95) / 50))
        self.places = detailed & (self._correlation > ALIKE)  # where they agree
        self.pixels = int(np.count_nonzero(self.places))
        self.share = self.pixels / max(1, int(np.count_nonzero(detailed)))  # of those where both have detail
        self._strong = float(np.percentile(self._weaker[detailed][::5], 75)) if self.pixels else np.inf

    @cached_property
    def fidelity(self) -> float:
        """The usual correlation where detail is too strong for compression to matter."""
        return float(np.median(self._correlation[self._weaker >= self._strong])) if self.pixels else 0

    def drift(self) -> float:
        """How far, in pixels, agreeing patches usually lie from each other. A camera that has moved leaves parallax."""
        first, second = map(even_contrast, self._laid[:2])
        agreeing = self.places.view(np.uint8)
        distance = max(4, math.sqrt(np.count_nonzero(agreeing) / TRACKED) / 1.5)
        if (points := cv2.goodFeaturesToTrack(second, TRACKED, 0.05, distance, mask=agreeing)) is None:
            return math.inf
        moved = cv2.calcOpticalFlowPyrLK(second, first, points, None, winSize=(21, 21), maxLevel=0)[0]
        return float(np.median(np.linalg.norm(moved - points, axis=-1)))

    def rewritten(self) -> list[float]:
        """For each place that holds other print in the same style, its thickness. A caption has its own style."""
        first, second = self._powers
        printed = self._weaker > self._strong / 4
        second = second / np.median((second / first)[printed])
        differs = self._inner & (np.maximum(first, second) > self._strong / 4) & (self._correlation < UNLIKE)
        shade = cv2.blur(self._greys[1] - self._greys[0], WINDOW)
        is_alike = (first < 2.5 * second) & (second < 2.5 * first) & (np.abs(shade - np.median(shade[printed])) < 25)
        rewritten = cv2.morphologyEx((differs & printed & is_alike).view(np.uint8), cv2.MORPH_OPEN, np.ones((4, 4))) > 0
        count, places, boxes, _ = cv2.connectedComponentsWithStats(cv2.dilate(differs.view(np.uint8), np.ones((9, 9))))
        own, whole = (np.bincount(places[mask], minlength=count) for mask in (rewritten, differs))
        is_long = (boxes[:, 2:4] / places.shape[::-1]).max(1) > CAPTION_LENGTH
        counted = (own > 0) & ~(is_long & (own < CAPTION_REWRITTEN * whole))
        return [_thickness(places == place) for place in np.flatnonzero(counted)[:MOST_PLACES]]


def _thickness(mask: np.ndarray) -> float:
    """As a share of the frame's mean side."""
    return min(cv2.minAreaRect(cv2.findNonZero(mask.view(np.uint8)))[1]) / math.sqrt(mask.size)


def _equally_sharp(laid: Laid) -> Laid:
    """Shrunk until neither is sharper: a copy may have been enlarged again, or shrunk carelessly."""
    while laid.shared.size > 2 * SMALLEST_AREA and laid.shared.any():
        fine, coarse = [], []
        for grey in laid[:2]:
            soft = blur(values := grey.astype(np.float32), 1.2)
            fine.append(cv2.blur((values - soft) ** 2, WINDOW)[::4, ::4] + 0.1)
            coarse.append(cv2.blur((soft - blur(soft, 2)) ** 2, WINDOW)[::4, ::4] + 0.1)
        weaker = np.minimum(*coarse) * laid.shared[::4, ::4]
        ratio = np.median((fine[0] * coarse[1] / (fine[1] * coarse[0]))[weaker >= np.percentile(weaker, 85)])
        if 1 / SHARPER < ratio < SHARPER:
            break
        shape = scaled_shape(laid.shared.shape, 0.65)
        laid = Laid(resize(laid.original, shape), resize(laid.suspect, shape), resize_mask(laid.shared, shape))
    return laid
