"""HDR pictures in the PQ encoding (SMPTE ST 2084), which look washed out until they are tone-mapped."""

import re
from typing import BinaryIO

import cv2
import numpy as np
from PIL import Image

PQ_TRANSFER = 16  # its code in ITU-T H.273
REFERENCE_WHITE_NITS, PEAK_NITS = 203, 10_000
BT2020_TO_SRGB = np.array([[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]])
ROWS_AT_ONCE = 256


def is_pq(image: Image.Image, file: BinaryIO) -> bool:
    if image.format != "AVIF":
        return image.info.get("nclx_profile", {}).get("transfer_characteristics") == PQ_TRANSFER
    # Pillow does not pass on AVIF's colour boxes. A file with a gain map has several, and its base picture is not PQ.
    file.seek(0)
    boxes = set(re.findall(rb"colr(?:nclx..(..)|prof|rICC)", file.read(8192), re.DOTALL))
    return boxes == {PQ_TRANSFER.to_bytes(2)}


def tone_map(pixels: np.ndarray) -> np.ndarray:
    """H×W×3 uint8 PQ with BT.2020 primaries to sRGB, with highlights rolled off."""
    root = np.linspace(0, 1, 256) ** (1 / 78.84375)
    nits = PEAK_NITS * ((root - 0.8359375).clip(0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.1593017578125)
    to_linear = (nits / REFERENCE_WHITE_NITS).astype(np.float32)
    shown = np.empty_like(pixels)
    for top in range(0, len(pixels), ROWS_AT_ONCE):
        linear = cv2.transform(to_linear[pixels[top : top + ROWS_AT_ONCE]], BT2020_TO_SRGB).clip(0)
        shown[top : top + ROWS_AT_ONCE] = np.rint(255 * np.tanh(linear) ** (1 / 2.2))
    return shown
