"""A mask drawn on its picture."""

import cv2
import numpy as np

from forensic_cli.results import Verdict

Colour = tuple[int, int, int]

# Only a forged verdict gets the accusing colour.
VERDICT_COLOURS: dict[Verdict, Colour] = {
    Verdict.FORGED: (235, 30, 45),
    Verdict.INCONCLUSIVE: (255, 176, 0),
    Verdict.NO_EVIDENCE: (60, 140, 255),
}
TINT = 0.35


def draw_overlay(pixels: np.ndarray, mask: np.ndarray, colour: Colour) -> np.ndarray:
    """A tinted and outlined copy of H×W×3 uint8 RGB `pixels`."""
    tints = np.rint((1 - TINT) * np.arange(256)[:, None] + TINT * np.array(colour)).astype(np.uint8)
    overlay = cv2.copyTo(cv2.LUT(pixels, tints[None]), mask.view(np.uint8), pixels.copy())
    contours, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    return cv2.drawContours(overlay, contours, -1, colour, max(1, round(max(mask.shape) / 350)))
