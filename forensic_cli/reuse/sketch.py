"""What is kept of a picture, so that it can be found, confirmed and shown without its file."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from forensic_cli.comparison.alignment import Size
from forensic_cli.comparison.features import Features, find_features
from forensic_cli.imaging.loader import Picture
from forensic_cli.imaging.operations import encode, shrink_to_area

LANDMARK_AREA, LANDMARKS = 50_000, 300
PREVIEW_AREA, PAGE_AREA = 160_000, 600_000  # print has to stay legible, or two receipts would look alike
PREVIEW_QUALITY = 80
PLAIN_SHARE, PLAIN_RANGE = 0.45, 6
INK_SHARE, INK_DEPTH, EVEN_GROUND = 0.006, 30, 14  # of the picture; levels; levels


@dataclass(frozen=True)
class Sketch:
    sha256: str  # of its file, or else of its pixels
    size: Size
    features: Features
    preview: bytes  # a JPEG without metadata
    is_page: bool  # mostly one plain ground, or with print on one

    @cached_property
    def grey(self) -> np.ndarray:
        return cv2.imdecode(np.frombuffer(self.preview, np.uint8), cv2.IMREAD_GRAYSCALE)


def sketch_of(picture: Picture) -> Sketch:
    pixels = picture.pixels
    small = shrink_to_area(pixels, PREVIEW_AREA)
    is_page = _is_page(cv2.cvtColor(small, cv2.COLOR_RGB2GRAY))
    preview = encode(shrink_to_area(pixels, PAGE_AREA) if is_page else small, "JPEG", quality=PREVIEW_QUALITY)
    features = find_features(small, LANDMARK_AREA, LANDMARKS)
    return Sketch(picture.sha256 or hashlib.sha256(pixels.data).hexdigest(), picture.size, features, preview, is_page)


def _is_page(grey: np.ndarray) -> bool:
    counts = np.bincount(grey[::2, ::2].ravel(), minlength=256)
    if np.convolve(counts, np.ones(2 * PLAIN_RANGE + 1)).max() > PLAIN_SHARE * counts.sum():
        return True
    # A receipt on a table, or in uneven light: dense, thin strokes on an even and light ground.
    ground = cv2.morphologyEx(grey, cv2.MORPH_CLOSE, np.ones((7, 7)))
    is_even = cv2.morphologyEx(ground, cv2.MORPH_GRADIENT, np.ones((11, 11))) < EVEN_GROUND
    ink = is_even & (ground - grey > INK_DEPTH) & (ground > 110)
    return bool(np.mean(ink & (cv2.blur(ink.astype(np.float32), (9, 9)) > 0.3)) > INK_SHARE)
