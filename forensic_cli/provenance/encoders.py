"""Whether a JPEG was compressed as the camera that it names would have."""

import io
import re
from functools import cache

import numpy as np
from PIL import Image

from forensic_cli.imaging.decoding import open_image
from forensic_cli.imaging.jpeg import luma_table, split_exif
from forensic_cli.imaging.loader import Picture

# These have tables of their own. Most Android phones and early compacts use libjpeg's, but at a high quality.
_OWN_TABLES = re.compile(r"apple|canon eos|nikon [dz]|fujifilm|olympus|panasonic", re.IGNORECASE)
LOWEST_CAMERA_QUALITY = 85


def why_no_camera(picture: Picture, camera: str) -> str | None:
    if picture.luma_table is None:
        return None
    quality = _libjpeg_qualities().get(picture.luma_table.astype(np.uint16).tobytes())
    if quality and (quality < LOWEST_CAMERA_QUALITY or (_OWN_TABLES.match(camera) and quality < 100)):
        return f"its JPEG tables are those of a common library, at quality {quality}"
    header = open_image(split_exif(picture.content)[0]).info
    if "adobe" in header:
        return "its JPEG tables are from Adobe's encoder"
    return "it is a progressive JPEG, which cameras do not write" if "progressive" in header else None


@cache
def _libjpeg_qualities() -> dict[bytes, int]:
    def table(quality: int) -> bytes:
        Image.new("L", (8, 8)).save(file := io.BytesIO(), "JPEG", quality=quality)
        return np.asarray(luma_table(Image.open(file)), np.uint16).tobytes()

    return {table(quality): quality for quality in range(1, 101)}
