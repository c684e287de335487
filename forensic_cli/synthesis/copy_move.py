"""Copy-move: part of the picture is cloned to another place in it."""

import cv2
import numpy as np

from forensic_cli.synthesis import blending, shapes
from forensic_cli.synthesis.chance import log_uniform
from forensic_cli.synthesis.photos import PhotoLibrary
from forensic_cli.synthesis.scene import Edit, Scene


def copy_move(rng: np.random.Generator, scene: Scene, library: PhotoLibrary) -> Edit:
    subject = scene.subject
    is_object = subject is not None and 0.005 < subject.mean() < 0.3 and rng.random() < 0.7
    source = (
        subject
        if subject is not None and is_object
        else shapes.selection(rng, scene.shape, log_uniform(rng, 0.025, 0.25))
    )
    size = scene.shape[::-1]
    for _ in range(8):
        move = _random_move(rng, source)
        region = cv2.warpAffine(source * np.uint8(255), move, size) > 127
        if region.sum() > 0.4 * source.sum() and (region & source).sum() < 0.1 * source.sum():
            break
    layer = cv2.warpAffine(scene.pixels, move, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)
    if rng.random() < 0.15:
        layer = cv2.convertScaleAbs(layer, alpha=rng.uniform(0.85, 1.15))
    elif not is_object and rng.random() < 0.12:
        layer = blending.heal(layer, scene.pixels, region)
    return blending.paste(rng, scene.pixels, layer, region, matte=is_object), region


def _random_move(rng: np.random.Generator, source: np.ndarray) -> np.ndarray:
    """A 2×3 affine matrix: most clones are only shifted, some also turned, scaled or mirrored."""
    x, y, width, height = cv2.boundingRect(source.astype(np.uint8))
    centre = np.array([x + width // 2, y + height // 2])
    angle = rng.normal(0, 25) if rng.random() < 0.2 else 0
    scale = log_uniform(rng, 0.7, 1.3) if rng.random() < 0.25 else 1
    linear = cv2.getRotationMatrix2D((0, 0), angle, scale)[:, :2] * (-1 if rng.random() < 0.2 else 1, 1)
    target = rng.uniform(0.1, 0.9, 2) * source.shape[::-1]
    if rng.random() < 0.5:
        target[1] = centre[1] + rng.normal(0, 0.04) * source.shape[0]  # along the same ground
    return np.column_stack([linear, np.rint(target) - linear @ centre])
