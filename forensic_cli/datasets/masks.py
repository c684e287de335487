"""Reading an example, with one stated rule for each way in which published masks are irregular."""

import cv2
import numpy as np

from forensic_cli.datasets.examples import Example
from forensic_cli.errors import ImageError
from forensic_cli.imaging.loader import Picture, load_whole
from forensic_cli.imaging.operations import Shape, as_upright, grow, resize_mask, shape_of, shrink_to

COLOURFUL = 60  # the spread between channels that JPEG noise on a grey mask does not reach
CLEARER = 1.3  # how much better one direction must fit the image's edges than the other
SAME_REGION = 0.9  # intersection over union


def load_example(example: Example) -> tuple[Picture, np.ndarray | None, list[str]]:
    """The picture, a boolean mask of the same size (None if a forgery has no usable one), and the notes that apply."""
    picture = load_whole(example.image)
    shape = shape_of(picture.pixels)
    if not example.forged:
        return picture, np.zeros(shape, bool), []
    if example.mask is None or not example.mask.exists():
        return picture, None, ["mask_missing"]
    try:
        file = load_whole(example.mask, background=0)
    except ImageError:
        return picture, None, ["mask_unreadable"]
    mask, notes = marked_in(file.pixels)
    if picture.orientation != 1 and file.orientation == 1 and mask.any():
        stored = _lies_as_stored(mask, picture)
        if stored is None:
            return picture, None, [*notes, "mask_direction_unknown"]
        if stored:
            mask = np.ascontiguousarray(as_upright(mask, picture.orientation))
            notes.append("mask_as_stored")
    if mask.shape != shape and mask.shape == shape[::-1]:
        mask = _turn_to_fit(mask, picture.pixels)
        notes.append("mask_rotated")
    elif mask.shape != shape:
        mask = resize_mask(mask, shape)
        notes.append("mask_resized")
    if example.marks_source:
        notes.append("mask_marks_source")
    return (picture, mask, notes) if mask.any() else (picture, None, ["mask_empty"])


def stored_by_shape(shape: Shape, picture: Picture) -> bool | None:
    """Whether a map lies as its image's pixels are stored, not as EXIF shows them. None if its shape does not tell."""
    (height, width), (map_height, map_width) = shape_of(picture.pixels), shape
    if picture.orientation <= 4 or height == width or map_height == map_width:
        return None
    return (height > width) != (map_height > map_width)


def marked_in(levels: np.ndarray) -> tuple[np.ndarray, list[str]]:
    red, green, blue = cv2.split(levels)
    brightest, darkest = np.maximum(np.maximum(red, green), blue), np.minimum(np.minimum(red, green), blue)
    if 0 < brightest.max() <= 127:
        return brightest > 0, ["mask_faint"]
    marked = brightest > 127
    if (brightest - darkest).max() < COLOURFUL:
        return marked, []
    if marked.mean() > 0.9:  # no black ground: Columbia paints the host red and the pasted part green
        return green > 120, ["mask_green"]
    return marked, ["mask_colour"]


def _lies_as_stored(mask: np.ndarray, picture: Picture) -> bool | None:
    """Many tools ignore EXIF orientation and many apply it, and a mask does not say which made it."""
    if (stored := stored_by_shape(shape_of(mask), picture)) is not None:
        return stored
    pixels = shrink_to(picture.pixels, 1024)
    upright, turned = (
        resize_mask(np.ascontiguousarray(view), shape_of(pixels))
        for view in (mask, as_upright(mask, picture.orientation))
    )
    if (upright & turned).sum() > SAME_REGION * (upright | turned).sum():
        return False
    ratio = _edge_fit(turned, pixels) / _edge_fit(upright, pixels)
    return None if 1 / CLEARER < ratio < CLEARER else ratio > 1


def _turn_to_fit(mask: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    """The file does not say which way it was turned, so take the turn that fits."""
    turns = [np.ascontiguousarray(np.rot90(mask, quarters)) for quarters in (-1, 1)]
    return max(turns, key=lambda turn: _edge_fit(turn, pixels))


def _edge_fit(mask: np.ndarray, pixels: np.ndarray) -> float:
    """An edit's outline lies on edges: how much stronger they are on it than just beside it."""
    edges = cv2.morphologyEx(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), cv2.MORPH_GRADIENT, np.ones((3, 3)))
    outline, near, around = (grow(mask, radius) & ~grow(mask, -radius) for radius in (1, 3, 8))
    on, beside = (cv2.mean(edges, band.view(np.uint8))[0] + 1 for band in (outline, around & ~near))
    return on / beside
