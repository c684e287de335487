"""Honest things that look like edits. Forged and authentic samples get them alike."""

from dataclasses import replace

import numpy as np

from forensic_cli.imaging.operations import blur, to_uint8
from forensic_cli.synthesis import lettering, shapes
from forensic_cli.synthesis.chance import log_uniform
from forensic_cli.synthesis.changes import defocus_behind
from forensic_cli.synthesis.scene import Scene


def stage(rng: np.random.Generator, scene: Scene) -> Scene:
    if rng.random() < 0.03:
        return Scene(scene.photo, *lettering.page(rng, scene.pixels), lettering.WORD)
    pixels = scene.pixels
    if scene.subject is not None and rng.random() < 0.07:
        pixels = defocus_behind(pixels, scene.subject, log_uniform(rng, 1, 5))
    if rng.random() < 0.04:
        pixels = _cast_shadow(rng, pixels, shapes.selection(rng, scene.shape, rng.uniform(0.05, 0.5)))
    return replace(scene, pixels=pixels)


def _cast_shadow(rng: np.random.Generator, pixels: np.ndarray, outline: np.ndarray) -> np.ndarray:
    depth = rng.uniform(0.2, 0.6) * np.array([1.08, 1, 0.88], np.float32)  # the sky still lights it blue
    return to_uint8(pixels * (1 - depth * blur(outline.astype(np.float32), log_uniform(rng, 1, 6))[..., None]))
