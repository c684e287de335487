"""Reading an example, with one stated rule for each way in which published masks are irregular."""

from pathlib import Path

import cv2
import numpy as np

from forensic_cli.datasets.examples import Example
from forensic_cli.errors import ImageError
from forensic_cli.imaging.loader import Picture, load_map, load_whole
from forensic_cli.imaging.operations import grow, resize_mask, shape_of

COLOURFUL = 60  # the spread between channels that JPEG noise on a grey mask does not reach


def load_example(example: Example) -> tuple[Picture, np.ndarray | None, list[str]]:
    """The picture, a boolean mask of the same size (None if a forgery has no usable one), and the notes that apply."""
    picture = load_whole(example.image)
    shape = shape_of(picture.pixels)
    if not example.forged:
        return picture, np.zeros(shape, bool), []
    if example.mask is None or not example.mask.exists():
        return picture, None, ["mask_missing"]
    try:
        mask, notes = read_mask(example.mask)
    except ImageError:
        return picture, None, ["mask_unreadable"]
    if mask.shape != shape and mask.shape == shape[::-1]:
        mask = _turn_to_fit(mask, picture.pixels)
        notes.append("mask_rotated")
    elif mask.shape != shape:
        mask = resize_mask(mask, shape)
        notes.append("mask_resized")
    if example.marks_source:
        notes.append("mask_marks_source")
    return (picture, mask, notes) if mask.any() else (picture, None, ["mask_empty"])


def read_mask(path: Path) -> tuple[np.ndarray, list[str]]:
    red, green, blue = cv2.split(load_map(path))
    brightest, darkest = np.maximum(np.maximum(red, green), blue), np.minimum(np.minimum(red, green), blue)
    if 0 < brightest.max() <= 127:
        return brightest > 0, ["mask_faint"]
    marked = brightest > 127
    if (brightest - darkest).max() < COLOURFUL:
        return marked, []
    if marked.mean() > 0.9:  # no black ground: Columbia paints the host red and the pasted part green
        return green > 120, ["mask_green"]
    return marked, ["mask_colour"]


def _turn_to_fit(mask: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    """The file does not say which way it was turned. An edit's outline lies on edges, so take the turn that does."""
    edges = cv2.morphologyEx(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), cv2.MORPH_GRADIENT, np.ones((3, 3)))
    turns = [np.ascontiguousarray(np.rot90(mask, quarters)) for quarters in (-1, 1)]
    return max(turns, key=lambda turn: cv2.mean(edges, (grow(turn, 1) & ~grow(turn, -1)).view(np.uint8))[0])
