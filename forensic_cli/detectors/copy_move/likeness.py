"""Measurements that tell a copy from a look-alike. Two objects can share their shape, but not their grain."""

import cv2
import numpy as np

from forensic_cli.detectors.copy_move.alignment import counterpart, cut, is_whole, quantile
from forensic_cli.detectors.copy_move.extent import Pair
from forensic_cli.imaging.operations import blur, grow

Band = tuple[np.ndarray, np.ndarray]  # a region's detail at one scale, and its counterpart's


def measure_likeness(pixels: np.ndarray, grey: np.ndarray, pair: Pair) -> dict[str, float]:
    move, box, mask = pair
    core, near = grow(mask, -3), grow(mask, 3)
    inside = core if core.sum() > 40 else mask
    here, there = cut(grey, box).astype(np.float32), counterpart(grey, move, box)
    fine, coarse = _bands(here, there)
    around = grow(mask, 7) & ~near
    distances = cv2.distanceTransform(np.pad(mask, 1).view(np.uint8), cv2.DIST_L2, 3)
    stretches = np.linalg.svd(move[:, :2], compute_uv=False)
    tint = cv2.transform(cut(pixels, box) - counterpart(pixels, move, box), np.array([[1.0, 0, -1], [-0.5, 1, -0.5]]))
    is_shift = is_whole(move) and (move[:, :2] == np.eye(2)).all()
    return {
        "area": np.log(mask.sum()),
        "thickness": np.log(distances.max()),
        **_agreement("grain", *fine, inside),
        **_agreement("texture", *coarse, inside),
        **_shared_ground(*fine, near),
        "beyond": _mismatch(*coarse, around) if around.any() else 0,
        "shading": np.log(blur(here - there, 2)[inside].std() + 0.1),
        "tint": np.log(cv2.meanStdDev(tint, mask=inside.view(np.uint8))[1].mean() + 0.1),
        "contrast": np.log(here[inside].std() + 0.5),
        "flatness": (np.abs(here[inside] - np.bincount(cut(grey, box)[inside]).argmax()) <= 2).mean(),
        "directedness": _directedness(coarse[0], inside),
        "repeats": _repeats(grey, pair, coarse[0], inside),
        "whole": is_whole(move),
        # JPEG's blocks make different places alike when they share its grid.
        "on_grid": is_shift * (move[:, 2] % 8 == 0).mean(),
        "skew": np.log(stretches[0] / stretches[1] - 1 + 0.003),
        "rescaling": np.log(abs(np.log(stretches.prod())) / 2 + 0.003),
        "mirrored": np.linalg.det(move[:, :2]) < 0,
    }


def _bands(here: np.ndarray, there: np.ndarray) -> tuple[Band, Band]:
    """Both pictures' finest detail, and the next finest."""
    ours, theirs = blur(here, 1), blur(there, 1)
    return (here - ours, there - theirs), (ours - blur(ours, 2), theirs - blur(theirs, 2))


def _mismatch(ours: np.ndarray, theirs: np.ndarray, where: np.ndarray) -> float:
    """The logarithm of one minus their correlation."""
    ours, theirs = ours[where], theirs[where]
    return float(np.log(1.002 - ours @ theirs / (np.sqrt((ours @ ours) * (theirs @ theirs)) + 1e-3)))


def _agreement(name: str, ours: np.ndarray, theirs: np.ndarray, inside: np.ndarray) -> dict[str, float]:
    """Edges agree in look-alikes too, so the quiet third of the region is measured apart from the busy third."""
    energy = cv2.blur(ours * ours + theirs * theirs, (5, 5)).clip(0)
    low, high = quantile(energy[inside], 1 / 3, 2 / 3)
    weights = 1 / np.sqrt(energy + 0.1)
    # The outline is rough, so the best-matching part is measured by itself too.
    local = (cv2.blur((ours - theirs) ** 2, (5, 5))[inside].clip(0) + 0.02) / (energy[inside] + 0.02)
    best, usual = np.log(quantile(local, 0.2, 0.5) + 0.002)
    return {
        f"best_{name}": best,
        f"usual_{name}": usual,
        name: _mismatch(ours * weights, theirs * weights, inside),
        f"quiet_{name}": _mismatch(ours, theirs, inside & (energy <= low)),
        f"busy_{name}": _mismatch(ours, theirs, inside & (energy >= high)),
        f"quiet_{name}_level": np.log(low + 0.01),
        f"busy_{name}_level": np.log(high + 0.01),
    }


def _shared_ground(ours: np.ndarray, theirs: np.ndarray, near: np.ndarray) -> dict[str, float]:
    """Printed characters match in any case. Copied ones bring the paper's grain along."""
    energy = cv2.blur(ours * ours + theirs * theirs, (7, 7)).clip(0)
    ground = near & (energy < 4 * quantile(energy, 0.2) + 0.1)
    likeness = (2 * cv2.blur(ours * theirs, (7, 7)) / (energy + 0.1))[ground]
    return {
        "ground": np.log(len(likeness) + 10),
        "shared_ground": np.log((likeness > 0.6).sum() + 10),
        "best_ground": quantile(likeness, 0.8)[0] if len(likeness) > 20 else 0,
    }


def _directedness(band: np.ndarray, inside: np.ndarray) -> float:
    """Near 1 for straight lines, which match themselves at any distance."""
    dx, dy = (cv2.Sobel(band, -1, x, 1 - x) for x in (1, 0))
    xx, yy, xy = (cv2.blur(product, (9, 9))[inside] for product in (dx * dx, dy * dy, dx * dy))
    return float((np.hypot(xx - yy, 2 * xy) / (xx + yy + 1e-3)).mean())


def _repeats(grey: np.ndarray, pair: Pair, band: np.ndarray, inside: np.ndarray) -> float:
    """Low if the region matches one step back, two on or half-way as well, as rows of tiles and windows do."""
    square = np.vstack([pair.move, [0, 0, 1]])
    if np.trace(pair.move[:, :2]) < 1.5:
        return 0
    others = np.linalg.inv(square), square @ square, (square + np.eye(3)) / 2
    smooth = (blur(counterpart(grey, move[:2], pair.box, cv2.INTER_LINEAR), 1) for move in others)
    return min(_mismatch(band, values - blur(values, 2), inside) for values in smooth)
