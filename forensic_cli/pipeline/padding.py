"""A result for a part of a picture, put back into the whole picture's frame."""

from dataclasses import replace

import numpy as np

from forensic_cli.imaging.operations import Shape
from forensic_cli.results import Box, Result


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
