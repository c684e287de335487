"""Pictures that hold too little to learn from or to judge."""

import numpy as np

from forensic_cli.imaging.operations import shape_of, shrink_to

SMALLEST_SIDE = 64
FLAT_RANGE = 4  # grey levels


def why_unjudgeable(pixels: np.ndarray) -> str | None:
    if min(shape_of(pixels)) < SMALLEST_SIDE:
        return f"The picture is under {SMALLEST_SIDE} pixels on a side, which is too small to judge."
    sparse = pixels[:: len(pixels) // 8, :: pixels.shape[1] // 8]  # settles nearly every picture at no cost
    if _is_flat(sparse) and _is_flat(shrink_to(pixels, 512)):
        return "The picture is one flat colour, so there is nothing to judge."
    return None


def _is_flat(pixels: np.ndarray) -> bool:
    return bool(np.ptp(pixels, axis=(0, 1)).max() <= FLAT_RANGE)
