"""Analysing a part of a picture, and putting its result back into the whole picture's frame."""

from dataclasses import replace

import numpy as np

from forensic_cli.errors import ImageError
from forensic_cli.imaging.loader import Picture
from forensic_cli.imaging.operations import Shape
from forensic_cli.results import Box, Result

BLOCK = 8


def part_to_analyse(picture: Picture, region: Box) -> Box:
    """What the picture holds of `region`. In a JPEG it begins on the block grid, as the cues need."""
    width, height = picture.size
    held = picture.intact or (0, 0, width, height)
    left, top = (max(int(asked), own) for asked, own in zip(region[:2], held[:2], strict=True))
    right, bottom = (min(int(asked), own) for asked, own in zip(region[2:], held[2:], strict=True))
    if left >= right or top >= bottom:
        raise ImageError(f"the region {','.join(map(str, region))} holds nothing of this {width}×{height} picture")
    if picture.luma_table is None or min(right - left, bottom - top) < 2 * BLOCK:
        return left, top, right, bottom
    # The grid starts at the first stored pixel, which the orientation may have put in any corner.
    if picture.orientation in (2, 3, 6, 7):
        right -= (right - width) % BLOCK
    else:
        left += -left % BLOCK
    if picture.orientation in (3, 4, 7, 8):
        bottom -= (bottom - height) % BLOCK
    else:
        top += -top % BLOCK
    return left, top, right, bottom


def pad_result(result: Result, part: Box, shape: Shape) -> Result:
    """Nothing outside `part` is marked."""
    left, top, right, bottom = part

    def moved(box: Box) -> Box:
        return box[0] + left, box[1] + top, box[2] + left, box[3] + top

    def padded(values: np.ndarray) -> np.ndarray:
        margins = np.array([[top, shape[0] - bottom], [left, shape[1] - right]])
        scale = np.divide(values.shape, (bottom - top, right - left))[:, None]  # views are coarse
        return np.pad(values, np.rint(margins * scale).astype(int))

    return replace(
        result,
        heatmap=padded(result.heatmap),
        mask=padded(result.mask),
        regions=[replace(region, box=moved(region.box)) for region in result.regions],
        copies=[replace(copy, source=moved(copy.source), target=moved(copy.target)) for copy in result.copies],
        overlays=[moved(box) for box in result.overlays],
        views={name: padded(view) for name, view in result.views.items()},
    )
