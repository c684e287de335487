"""Copy-moves that the synthesiser seldom or never makes: turned far, distorted, relit, repeated, or of plain ground."""

import cv2
import numpy as np

from forensic_cli.imaging.operations import grow, to_uint8
from forensic_cli.synthesis import blending, shapes
from forensic_cli.synthesis.chance import log_uniform, pick
from forensic_cli.synthesis.scene import Edit, Scene


def varied_clones(rng: np.random.Generator, scene: Scene) -> Edit:
    style = pick(rng, {"turned": 2, "distorted": 3, "relit": 1.5, "repeated": 2, "plain": 2})
    is_object = style != "plain" and scene.subject is not None and 0.003 < scene.subject.mean() < 0.2
    if scene.subject is not None and is_object:
        source = scene.subject
    else:
        tried = [shapes.selection(rng, scene.shape, log_uniform(rng, 0.004, 0.12)) for _ in range(4)]
        detail = np.abs(cv2.Laplacian(scene.pixels[..., 1], cv2.CV_32F))
        source = (min if style == "plain" else max)(tried, key=lambda region: detail[region].mean())
    left, top, width, height = cv2.boundingRect(source.view(np.uint8))
    corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * (width, height) + (left, top)
    centre, size = corners.mean(0), scene.shape[::-1]
    pixels, mask, step = scene.pixels, np.zeros(scene.shape, bool), np.zeros(2)
    in_a_row = rng.random() < 0.5
    for number in range(1, rng.integers(3, 6) if style == "repeated" else 2):
        for _ in range(8):
            step = step if in_a_row and number > 1 else np.rint(rng.uniform(0.15, 0.85, 2) * size - centre)
            shift = step * number if in_a_row else step
            moved = _reshaped(rng, corners - centre, style) + centre + shift
            move = cv2.getPerspectiveTransform(np.float32(corners), np.float32(moved))
            region = cv2.warpPerspective(source * np.uint8(255), move, size) > 127
            if not (region & grow(source | mask, 2)).any():
                break
        method = pick(rng, {cv2.INTER_CUBIC: 3, cv2.INTER_LINEAR: 3, cv2.INTER_NEAREST: 1})
        layer = cv2.warpPerspective(scene.pixels, move, size, flags=method, borderMode=cv2.BORDER_REFLECT)
        if style == "relit":
            light = (
                rng.uniform(0.75, 1.25, 3) ** rng.random() + 0.1 * shapes.smooth_noise(rng, scene.shape, 120)[..., None]
            )
            layer = to_uint8(255 * (layer / 255) ** log_uniform(rng, 0.7, 1.4) * light)
        pixels, mask = blending.paste(rng, pixels, layer, region, matte=is_object), mask | region
    return pixels, mask


def _reshaped(rng: np.random.Generator, corners: np.ndarray, style: str) -> np.ndarray:
    if style == "turned":
        angle = pick(rng, {0: 1, 90: 1, 180: 1, rng.uniform(0, 360): 3})
        linear = cv2.getRotationMatrix2D((0, 0), angle, pick(rng, {1: 1, log_uniform(rng, 0.5, 1.8): 2}))[:, :2]
        return (corners * (pick(rng, {1: 3, -1: 1}), 1)) @ linear.T
    if style == "distorted":
        bent = corners + rng.normal(0, 0.04, (4, 2)) * np.abs(corners) * rng.integers(2)
        return bent @ (np.eye(2) + rng.normal(0, 0.1, (2, 2)))
    return corners
