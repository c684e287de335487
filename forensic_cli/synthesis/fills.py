"""A folder of fills, as `forensic redraw` writes it: PAINTER/photos/NAME.png and PAINTER/redrawn/NAME.png."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from forensic_cli.errors import DatasetError, reason
from forensic_cli.files import write_atomically
from forensic_cli.imaging.operations import Shape, encode_png, resize, resize_mask, scaled_shape, shape_of
from forensic_cli.synthesis.chance import pick
from forensic_cli.synthesis.photos import Photo
from forensic_cli.synthesis.processing import retone
from forensic_cli.synthesis.scene import Scene

PHOTOS, REDRAWN = "photos", "redrawn"
LATENT, EDITED = "latent", "edited"
ODDS = {LATENT: 4, EDITED: 8}  # by how a painter's name starts, against 1: these are the most like real fills


@dataclass(frozen=True)
class Fill:
    folder: Path  # the painter's
    name: str  # that of the photo which it shows

    @property
    def is_latent(self) -> bool:
        return self.folder.name.startswith(LATENT)

    def write(self, view: np.ndarray, layer: np.ndarray) -> None:
        """`layer`: RGBA, opaque where `view` is redrawn."""
        for part, pixels in ((PHOTOS, view), (REDRAWN, layer)):
            write_atomically(self._file(part), encode_png(pixels))

    def read(self) -> tuple[np.ndarray, np.ndarray]:
        view, layer = _read(self._file(PHOTOS), "RGB"), _read(self._file(REDRAWN), "RGBA")
        if shape_of(view) != shape_of(layer):
            raise DatasetError(f"{self._file(REDRAWN)} differs in size from its photo")
        return view, layer

    def scene(self, rng: np.random.Generator, shape: Shape) -> Scene:
        """A view that holds as much of the redrawn part as it can, resized only where the photo is too small."""
        view, layer = self.read()
        left, top, width, height = cv2.boundingRect(layer[..., 3])
        rows, columns = scaled_shape(shape, min(1, *np.divide(shape_of(view), shape)))
        if edited := self.folder.name.startswith(EDITED):  # its border must be in view too
            left, top = left + round(rng.uniform(-0.4, 0.4) * columns), top + round(rng.uniform(-0.4, 0.4) * rows)
        window = _span(rng, top, height, rows, view.shape[0]), _span(rng, left, width, columns, view.shape[1])
        mirror = np.s_[:, :: rng.choice((1, -1))]
        view, layer = view[window][mirror], layer[window][mirror]
        area = layer[..., 3] > 0
        pair = np.vstack([resize(view, shape), resize(np.where(area[..., None], layer[..., :3], view), shape)])
        view, redrawn = np.split(retone(rng, pair) if rng.random() < 0.6 else pair, 2)
        return Scene(Photo(self._file(PHOTOS)), view, None, None, (redrawn, resize_mask(area, shape)), edited)

    def _file(self, part: str) -> Path:
        return self.folder / part / f"{self.name}.png"


def find_fills(folder: Path) -> list[Fill]:
    fills = [Fill(path.parents[1], path.stem) for path in sorted(folder.glob(f"*/{REDRAWN}/*.png"))]
    if not fills:
        raise DatasetError(f"no fills in {folder}: give the --out-dir of `forensic redraw`")
    return fills


class FillLibrary:
    """Draws a painter first, so that a quick one's many fills do not crowd out the others."""

    def __init__(self, fills: Sequence[Fill]) -> None:
        self._by_painter: dict[str, list[Fill]] = defaultdict(list)
        for fill in fills:
            self._by_painter[fill.folder.name].append(fill)

    def any_fill(self, rng: np.random.Generator) -> Fill:
        odds = {name: next((ODDS[start] for start in ODDS if name.startswith(start)), 1) for name in self._by_painter}
        fills = self._by_painter[pick(rng, odds)]
        return fills[int(rng.integers(len(fills)))]


def _span(rng: np.random.Generator, start: int, length: int, wanted: int, limit: int) -> slice:
    """`wanted` long, inside the given span or else around it."""
    lowest, highest = np.clip(sorted((start, start + length - wanted)), 0, limit - wanted)
    first = int(rng.integers(lowest, highest + 1))
    return slice(first, first + wanted)


def _read(path: Path, mode: str) -> np.ndarray:
    try:
        with Image.open(path) as image:
            return np.asarray(image.convert(mode))
    except OSError as error:
        raise DatasetError(f"cannot read the fill {path}: {reason(error)}") from error
