"""Writing a folder of fills: views of photos, each with a part redrawn by a painter."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Protocol

import numpy as np

from forensic_cli.imaging.operations import resize, scaled_shape, shape_of
from forensic_cli.synthesis.chance import log_uniform
from forensic_cli.synthesis.fills import Fill
from forensic_cli.synthesis.photos import PhotoLibrary

VIEW_SIDE = 448
MULTIPLE = 8


class Painter(Protocol):
    side: int  # of the largest square that it redraws

    def redraw(self, rng: np.random.Generator, pixels: np.ndarray) -> np.ndarray:
        """h×w×3 uint8 RGB in and out, with sides that are multiples of 8."""


def distinct_photos(rng: np.random.Generator, library: PhotoLibrary) -> Iterator[tuple[str, np.ndarray]]:
    """The readable photos in random order, by name."""
    by_name = {photo.path.stem: photo for photo in library.photos}
    for name in rng.permutation(list(by_name)).tolist():
        if (pixels := library.pixels(by_name[name])) is not None:
            yield name, pixels


def write_fills(
    rng: np.random.Generator, painter: Painter, photos: Iterable[tuple[str, np.ndarray]], folder: Path
) -> int:
    count = 0
    for name, pixels in photos:
        if rng.random() < 0.6:  # the others keep their camera's grain and their JPEG grid
            scale = log_uniform(rng, 0.75, 1.2) * VIEW_SIDE / min(shape_of(pixels))
            pixels = resize(pixels, scaled_shape(shape_of(pixels), min(scale, 0.9)))
        view = pixels[_window(rng, pixels, VIEW_SIDE)]
        window, layer = _window(rng, view, painter.side), np.zeros((*shape_of(view), 4), np.uint8)
        layer[window][..., :3], layer[window][..., 3] = painter.redraw(rng, view[window]), 255
        Fill(folder, name).write(view, layer)
        count += 1
    return count


def _window(rng: np.random.Generator, pixels: np.ndarray, side: int) -> tuple[slice, ...]:
    spans = []
    for length in shape_of(pixels):
        kept = min(side, length) // MULTIPLE * MULTIPLE
        start = int(rng.integers(length - kept + 1))
        spans.append(slice(start, start + kept))
    return tuple(spans)
