"""Measurements that tell the copy from its source. A source runs on into its surroundings; a copy does not."""

import cv2
import numpy as np

from forensic_cli.detectors.copy_move.alignment import counterpart, cut
from forensic_cli.detectors.copy_move.extent import Pair
from forensic_cli.imaging.operations import blur, grow


def measure_seams(pixels: np.ndarray, first: Pair, second: Pair) -> dict[str, float]:
    """Each is the first region's figure minus the second's."""
    ours, theirs = _measure(pixels, first), _measure(pixels, second)
    return {name: ours[name] - theirs[name] for name in ours}


def _measure(pixels: np.ndarray, pair: Pair) -> dict[str, float]:
    here, mask = cut(pixels, pair.box).astype(np.float32), pair.mask
    core = grow(mask, -3)
    rim, inside = grow(mask, 3) & ~core, core if core.any() else mask
    soft = blur(mask.astype(np.float32), 2.5)
    normal = np.array([cv2.Sobel(soft, -1, x, 1 - x)[rim] for x in (1, 0)])
    normal /= np.hypot(*normal) + 1e-6
    dx, dy = (cv2.Sobel(here, -1, x, 1 - x, ksize=1)[rim] for x in (1, 0))
    across = np.abs(dx * normal[0, :, None] + dy * normal[1, :, None]).mean()
    along = np.abs(dx * normal[1, :, None] - dy * normal[0, :, None]).mean()
    # A resampled copy can be made again from its source, but not the source from it.
    remade = (here - counterpart(pixels, pair.move, pair.box)).mean(2)
    fine = here.mean(2) - blur(here.mean(2), 1)
    measured = {
        "step": across,
        "crossing": across / (along + 0.5),
        "remade": np.abs(remade - blur(remade, 1))[inside].mean(),
        "sharpness": np.abs(fine)[inside].mean(),
    }
    return {name: float(np.log(value + 0.05)) for name, value in measured.items()}
