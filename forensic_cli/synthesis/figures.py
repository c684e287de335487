"""Changing figures on a real or drawn page: finding its characters, and copying, retyping, adding or erasing some."""

from collections.abc import Sequence

import cv2
import numpy as np

from forensic_cli.imaging.characters import character_boxes
from forensic_cli.imaging.operations import blur, grow, resize, shape_of, to_uint8
from forensic_cli.kinds import COPY_MOVE, INPAINT
from forensic_cli.synthesis import blending
from forensic_cli.synthesis.chance import log_uniform, pick
from forensic_cli.synthesis.cutouts import Box
from forensic_cli.synthesis.drawing import Canvas, any_font, text_ink
from forensic_cli.synthesis.processing import add_grain
from forensic_cli.synthesis.scene import Edit

COUNTS = {1: 6, 2: 2, 3: 1.3, 5: 0.7}  # characters at a time
ADDED_SHARE = 0.2


def find_characters(pixels: np.ndarray) -> list[Box]:
    return [Box(*box) for box in character_boxes(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)).tolist()]


def change_figures(rng: np.random.Generator, pixels: np.ndarray, kind: str) -> Edit:
    """The region is empty if the page has too few characters."""
    characters = find_characters(pixels)
    if len(characters) < 2:
        return pixels, np.zeros(shape_of(pixels), bool)
    at = characters[int(rng.integers(len(characters)))]
    return change_figure(rng, pixels, at, kind, pixels, [other for other in characters if other != at])


def change_figure(
    rng: np.random.Generator, pixels: np.ndarray, at: Box, kind: str, page: np.ndarray, others: Sequence[Box]
) -> Edit:
    """One character or a few, from `at` on. A copy is taken from the `others`, which lie on `page`."""
    count, margin = pick(rng, COUNTS), max(1, round(at.height * rng.uniform(0.05, 0.3)))
    pitch = max(at.width + 2, round(0.65 * at.height))
    if added := kind != INPAINT and rng.random() < ADDED_SHARE:
        at = at._replace(left=at.left + pitch * pick(rng, {1: 1, -count: 1}))
    at = at._replace(width=at.width + (count - 1) * pitch)
    region = np.zeros(shape_of(pixels), bool)
    region[_around(at, margin, min(margin, 2))] = True
    if not region.any():
        return pixels, region
    window = _around(at, 3 * margin + 4, 9)
    canvas = Canvas(pixels)
    if not added:
        canvas.pixels[window] = _erased(rng, pixels[window], region[window])
    if kind == COPY_MOVE:
        _copy(rng, canvas, at, region, page, others)
    elif kind != INPAINT:
        _type(rng, canvas, at, count, pixels[window])
    return np.where(region[..., None], canvas.pixels, pixels), region


def _around(box: Box, above: int, beside: int) -> tuple[slice, slice]:
    top, left = box.top - above, box.left - beside
    return np.s_[
        max(0, top) : max(0, top + box.height + 2 * above), max(0, left) : max(0, left + box.width + 2 * beside)
    ]


def _erased(rng: np.random.Generator, pixels: np.ndarray, hole: np.ndarray) -> np.ndarray:
    paper = np.median(pixels, (0, 1))
    style = pick(rng, {"flat": 4, "flowing": 3, "grainy": 3})
    if style == "flat":
        return np.broadcast_to(to_uint8(paper + rng.normal(0, 1.5)), pixels.shape)
    inked = np.abs(pixels - paper).max(2) > 35
    fill = to_uint8(blending.membrane(pixels.astype(np.float32), grow(hole | inked, 1)))
    return fill if style == "flowing" else add_grain(rng, fill, log_uniform(rng, 0.7, 4))


def _copy(
    rng: np.random.Generator, canvas: Canvas, at: Box, region: np.ndarray, page: np.ndarray, others: Sequence[Box]
) -> None:
    drawn = (others[index] for index in rng.integers(len(others), size=5))
    source = min(drawn, key=lambda other: abs(other.height - at.height))
    scale = at.height / source.height * rng.uniform(0.95, 1.05) if rng.random() < 0.2 else 1
    shift = np.array([at.left, at.top + at.height]) - scale * np.array([source.left, source.top + source.height])
    move = np.column_stack([scale * np.eye(2), shift + rng.integers(-1, 2, 2) * (rng.random() < 0.5)])
    layer = cv2.warpAffine(page, move, canvas.shape[::-1], flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    canvas.pixels = blending.paste(rng, canvas.pixels, layer, region) if rng.random() < 0.25 else layer


def _type(rng: np.random.Generator, canvas: Canvas, at: Box, count: int, near: np.ndarray) -> None:
    """As a program sets type, or softened and roughened to pass for print."""
    text, fitted = "".join(map(str, rng.integers(10, size=count))), rng.random() < 0.6
    ink = text_ink(text, any_font(rng, at.height * (3 if fitted else rng.uniform(1.25, 1.42))))
    x, y, across, down = cv2.boundingRect(ink)
    ink = ink[y : y + down, x : x + across]
    ink = resize(ink, (at.height, min(at.width, at.height * count))) if fitted else ink
    if rng.random() < 0.55:
        ink = blur(np.pad(ink, 2), log_uniform(rng, 0.35, 0.5 + at.height / 30))
    if rng.random() < 0.2:
        ink = to_uint8(ink * rng.normal(1, rng.uniform(0.05, 0.25), ink.shape))
    colours = near.reshape(-1, 3)
    by_contrast = np.abs(colours - np.median(colours, 0)).sum(1).argsort()
    colour = colours[by_contrast[int(len(colours) * rng.uniform(0.94, 1))]]
    canvas.stamp(ink, at.left + (at.width - ink.shape[1]) / 2, at.top + (at.height - ink.shape[0]) / 2, colour)
