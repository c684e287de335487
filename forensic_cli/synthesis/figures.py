"""Changing figures on a real or drawn document: finding its characters, and copying, retyping or erasing some."""

import cv2
import numpy as np

from forensic_cli.imaging.operations import blur, grow, resize, shape_of, to_uint8
from forensic_cli.kinds import COPY_MOVE, INPAINT
from forensic_cli.synthesis import blending
from forensic_cli.synthesis.chance import pick
from forensic_cli.synthesis.cutouts import Box
from forensic_cli.synthesis.drawing import Canvas, any_font, text_ink
from forensic_cli.synthesis.scene import Edit


def find_words(pixels: np.ndarray) -> list[Box]:
    """Runs of dark characters on a lighter ground."""
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    ink = cv2.adaptiveThreshold(grey, 1, cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY_INV, 31, 25)
    heights = cv2.connectedComponentsWithStats(ink)[2][1:, cv2.CC_STAT_HEIGHT]
    if not (heights > 5).any():
        return []
    usual = np.median(heights[heights > 5])
    joined = cv2.morphologyEx(ink, cv2.MORPH_CLOSE, np.ones((1, int(usual / 2) | 1)))
    boxes = (Box(*row[:4]) for row in cv2.connectedComponentsWithStats(joined)[2][1:].tolist())
    return [box for box in boxes if 0.7 * usual < box.height < 2.5 * usual and box.width > box.height]


def change_figures(rng: np.random.Generator, pixels: np.ndarray, kind: str) -> Edit:
    """One to four characters of a word. The region is empty if the page has too few words."""
    words, region = find_words(pixels), np.zeros(shape_of(pixels), bool)
    if len(words) < 2:
        return pixels, region
    word, other = (words[index] for index in rng.choice(len(words), 2, replace=False))
    count, margin = pick(rng, {1: 3, 2: 2, 3: 2, 4: 1}), max(2, word.height // 4)
    width = min(round(count * 0.75 * word.height), word.width)
    left = word.left + pick(rng, {0: 1, word.width - width: 1})
    region[max(0, word.top - margin) : word.top + word.height + margin, max(0, left - 1) : left + width + 1] = True
    if kind == COPY_MOVE:
        layer = np.roll(pixels, (word.top - other.top, left - other.left), (0, 1))
        return np.where(region[..., None], layer, pixels), region
    around = np.s_[
        max(0, word.top - 3 * margin) : word.top + word.height + 3 * margin, max(0, left - 9) : left + width + 9
    ]
    canvas = Canvas(pixels)
    canvas.pixels[around] = to_uint8(blending.membrane(pixels[around].astype(np.float32), grow(region[around], 1)))
    if kind != INPAINT:
        ink = text_ink("".join(map(str, rng.integers(10, size=count))), any_font(rng, 2 * word.height))
        x, y, across, down = cv2.boundingRect(ink)
        ink = blur(resize(ink[y : y + down, x : x + across], (word.height, width)), rng.uniform(0.2, 0.8))
        canvas.stamp(ink, left, word.top, np.quantile(pixels[region], 0.04, 0))
    return np.where(region[..., None], canvas.pixels, pixels), region
