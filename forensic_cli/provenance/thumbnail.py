"""Whether the EXIF thumbnail still shows the picture. Some editors leave the camera's one in place."""

from collections.abc import Iterator

import cv2
import numpy as np

from forensic_cli.errors import ImageError
from forensic_cli.imaging.loader import Picture, load_whole
from forensic_cli.imaging.operations import as_upright, blur, resize, shape_of
from forensic_cli.results import ThumbnailStatus

SHAPE = 48, 48
SMALLEST_SIDE = 32
BAR_LEVEL = 14
DIFFERENT = 22  # grey levels, over a patch; makers' own tone curves and crops stay below this


def load_thumbnail(picture: Picture) -> np.ndarray | None:
    if not picture.metadata.thumbnail:  # Pillow would import every decoder to make sure
        return None
    try:
        return as_upright(load_whole(picture.metadata.thumbnail).pixels, picture.orientation)
    except ImageError:
        return None


def compare_thumbnail(picture: Picture) -> ThumbnailStatus:
    thumbnail = load_thumbnail(picture)
    if thumbnail is None or picture.intact or min(shape_of(thumbnail)) < SMALLEST_SIDE:
        return ThumbnailStatus.NONE
    stride = max(1, min(shape_of(picture.pixels)) // 400)
    small = resize(picture.pixels[::stride, ::stride], SHAPE).astype(np.float32)
    framings = _framings(thumbnail, picture.pixels.shape[1] / picture.pixels.shape[0])
    alike = any(_difference(resize(view, SHAPE).astype(np.float32), small) < DIFFERENT for view in framings)
    return ThumbnailStatus.MATCHES if alike else ThumbnailStatus.DIFFERS


def _framings(thumbnail: np.ndarray, aspect: float) -> Iterator[np.ndarray]:
    """Honest thumbnails are stretched, or have bars or a little extra margin, or were not turned with the picture."""
    lit = thumbnail.mean(2) > BAR_LEVEL
    rows, columns = (np.flatnonzero(lit.mean(axis) > 0.2) for axis in (1, 0))
    if rows.size and columns.size:
        yield thumbnail[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    top, left = (side // 50 for side in shape_of(thumbnail))
    yield thumbnail[top : -top or None, left : -left or None]
    for quarters in range(4):
        turned = np.rot90(thumbnail, quarters)
        height, width = shape_of(turned)
        top, left = max(0, int(height - width / aspect) // 2), max(0, int(width - height * aspect) // 2)
        yield turned
        yield turned[top : height - top, left : width - left]


def _difference(thumbnail: np.ndarray, picture: np.ndarray) -> float:
    """The worst patch, forgiving a slip of one pixel and the overall brightness and contrast."""
    gain = np.clip((picture.std((0, 1)) + 1) / (thumbnail.std((0, 1)) + 1), 0.8, 1.25)
    thumbnail = blur((thumbnail - thumbnail.mean((0, 1))) * gain + picture.mean((0, 1)), 0.6)
    picture = blur(picture, 0.6)

    def beyond(values: np.ndarray, other: np.ndarray) -> np.ndarray:
        return np.maximum(values - cv2.dilate(other, None), cv2.erode(other, None) - values).clip(0).max(2)

    return float(cv2.blur(np.maximum(beyond(thumbnail, picture), beyond(picture, thumbnail)), (3, 3))[2:-2, 2:-2].max())
