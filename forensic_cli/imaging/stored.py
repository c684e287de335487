"""A picture as its decoder hands it over: not yet turned, nor in our colours."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from forensic_cli.errors import ImageError
from forensic_cli.imaging.hdr import ColourCodes
from forensic_cli.imaging.metadata import Metadata

PIXEL_LIMIT = 250_000_000
OVER_PIXEL_LIMIT = f"the limit is {PIXEL_LIMIT // 10**6} megapixels"


@dataclass(frozen=True)
class Stored:
    image: Image.Image
    format: str
    metadata: Metadata
    orientation: int = 1
    turned: bool = False  # the decoder has applied the orientation
    colour: ColourCodes | None = None
    frame: int = 1
    frames: int = 1
    luma_table: np.ndarray | None = None
    rows: int | None = None  # the first rows, which the file really holds, if not all
    damage: str | None = None
    sha256: str | None = None  # of a page that is not the file's first
    size: tuple[int, int] | None = None  # as stored, if it was decoded at a smaller one


def check_size(width: int, height: int) -> None:
    if width * height >= PIXEL_LIMIT:
        raise ImageError(f"too large at {width}×{height}: {OVER_PIXEL_LIMIT}")
