"""HDR pictures in PQ or HLG, which look washed out until they are tone-mapped."""

import re
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from forensic_cli.imaging.png import find_chunk

PQ, HLG = 16, 18
REFERENCE_WHITE_NITS, PQ_PEAK_NITS, HLG_PEAK_NITS = 203, 10_000, 1000  # ITU-R BT.2408
HLG_GAMMA = 1.2
KNEE = 0.6  # of white, in linear light; nothing darker is altered to make room for highlights
ROWS_AT_ONCE = 256

_BT2020 = np.array([[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]])
_P3 = np.array([[1.2249, -0.2249, 0], [-0.0421, 1.0421, 0], [-0.0196, -0.0786, 1.0983]])
_TO_SRGB = {1: np.eye(3), 5: np.eye(3), 6: np.eye(3), 9: _BT2020, 11: _P3, 12: _P3}  # by primaries
_LUMINANCE = np.array([0.2126, 0.7152, 0.0722], np.float32)


class ColourCodes(NamedTuple):
    """As in ITU-T H.273."""

    primaries: int
    transfer: int
    full_range: bool = True

    @property
    def is_hdr(self) -> bool:
        return self.transfer in (PQ, HLG)


SRGB = ColourCodes(1, 13)


def colour_codes(image: Image.Image, content: bytes) -> ColourCodes | None:
    if image.format == "PNG" and len(cicp := find_chunk(content, b"cICP") or b"") == 4:
        return ColourCodes(cicp[0], cicp[1], bool(cicp[3]))
    profile = image.info.get("icc_profile")
    if isinstance(profile, bytes) and (tag := re.search(rb"cicp\x00{4}(.)(.)\x00", profile, re.DOTALL)):
        return ColourCodes(ord(tag[1]), ord(tag[2]))
    if nclx := image.info.get("nclx_profile"):
        return ColourCodes(nclx["color_primaries"], nclx["transfer_characteristics"])
    if image.format != "AVIF":
        return None
    # Pillow does not pass on AVIF's colour boxes. A file with a gain map has several, and its base picture is not HDR.
    found = set(re.findall(rb"colr(?:nclx.(.).(.)|prof|rICC)", content[:8192], re.DOTALL))
    return ColourCodes(ord(codes[0]), ord(codes[1])) if len(found) == 1 and all(codes := found.pop()) else None


def tone_map(pixels: np.ndarray, codes: ColourCodes) -> np.ndarray:
    """H×W×3 uint8 to sRGB. Highlights are rolled off as far as the picture's own peak needs."""
    stride = max(1, min(pixels.shape[:2]) // 256)
    peak = max(1.0, float(np.percentile(_light(pixels[::stride, ::stride], codes).max(2), 99.9)))
    reach = (peak - KNEE) / (1 - KNEE)
    shown = np.empty_like(pixels)
    for top in range(0, len(pixels), ROWS_AT_ONCE):
        light = _light(pixels[top : top + ROWS_AT_ONCE], codes)
        over = (light - KNEE).clip(0) / (1 - KNEE)
        light = (light.clip(max=KNEE) + (1 - KNEE) * over * (1 + over / reach**2) / (1 + over)).clip(max=1)
        shown[top : top + ROWS_AT_ONCE] = srgb_levels(light)
    return shown


def srgb_levels(light: np.ndarray) -> np.ndarray:
    """Linear 0..1 to whole levels up to 255."""
    return np.rint(255 * np.where(light > 0.0031308, 1.055 * light ** (1 / 2.4) - 0.055, 12.92 * light))


def _light(pixels: np.ndarray, codes: ColourCodes) -> np.ndarray:
    """Linear, with sRGB's primaries and white at 1."""
    signal = np.arange(256) / 255 if codes.full_range else ((np.arange(256) - 16) / 219).clip(0, 1)
    if codes.transfer == PQ:
        root = signal ** (1 / 78.84375)
        signal = ((root - 0.8359375).clip(0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.1593017578125)
        signal *= PQ_PEAK_NITS / REFERENCE_WHITE_NITS
    else:
        signal = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12)
    light = cv2.transform(signal.astype(np.float32)[pixels], _TO_SRGB.get(codes.primaries, _BT2020)).clip(0)
    if codes.transfer == HLG:  # it records the scene's light, which a display shows with more contrast
        light *= (light @ _LUMINANCE)[..., None] ** (HLG_GAMMA - 1) * (HLG_PEAK_NITS / REFERENCE_WHITE_NITS)
    return light
