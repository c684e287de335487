"""Receipts, letters, tables and cards: as a program prints them, scanned or photographed."""

import cv2
import numpy as np

from forensic_cli.imaging.operations import blur, resize, scaled_shape, shape_of, to_uint8
from forensic_cli.synthesis import shapes
from forensic_cli.synthesis.chance import log_uniform, pick
from forensic_cli.synthesis.drawing import (
    FONTS,
    MONO,
    WHITE,
    Canvas,
    any_colour,
    any_font,
    any_phrase,
    any_word,
    symbol_ink,
    text_ink,
)
from forensic_cli.synthesis.pages.screens import AnyPhoto
from forensic_cli.synthesis.processing import add_grain


def any_paper(rng: np.random.Generator, photo: AnyPhoto) -> np.ndarray:
    page = pick(rng, {_receipt: 3, _letter: 3, _card: 2})(rng, photo)
    return page if rng.random() < 0.15 else captured(rng, page, photo if rng.random() < 0.4 else None)


def captured(rng: np.random.Generator, page: np.ndarray, table: AnyPhoto | None = None) -> np.ndarray:
    """Through a lens, with uneven light and grain: filling the frame, or lying on a `table`."""
    shape = shape_of(page)
    corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], np.float32) * shape[::-1]
    if table:
        shape = round(shape[0] * rng.uniform(1.05, 1.35)), round(shape[1] * rng.uniform(1.1, 1.6))
        ground = resize(table(scaled_shape(shape, log_uniform(rng, 0.02, 0.5))), shape).copy()
        moved = corners + (np.subtract(shape, shape_of(page)) / 2)[::-1] + rng.normal(0, 0.025 * min(shape), (4, 2))
    else:
        ground = np.full_like(page, np.median(page[::8, ::8], (0, 1)))
        moved = corners + rng.normal(0, pick(rng, {0.002: 1, 0.012: 1}) * min(shape), (4, 2))
    tilt = cv2.getPerspectiveTransform(corners.astype(np.float32), moved.astype(np.float32))
    seen = cv2.warpPerspective(page, tilt, shape[::-1], ground, cv2.INTER_LINEAR, cv2.BORDER_TRANSPARENT)
    light = rng.uniform(0.75, 0.98) + log_uniform(rng, 0.005, 0.06) * shapes.smooth_noise(rng, shape, min(shape) / 1.5)
    cast = rng.normal(1, 0.02, 3).astype(np.float32)
    return add_grain(rng, to_uint8(blur(seen, rng.uniform(0.3, 1)) * light[..., None] * cast), log_uniform(rng, 0.8, 6))


def _receipt(rng: np.random.Generator, _: AnyPhoto) -> np.ndarray:
    width = int(rng.integers(380, 760))
    canvas, size = Canvas.blank((int(width * rng.uniform(1.2, 2.1)), width), WHITE), width / rng.uniform(20, 32)
    font, ink = any_font(rng, size, MONO if rng.random() < 0.7 else FONTS), np.full(3, rng.uniform(0, 90))
    for y in np.arange(2 * size, canvas.height * rng.uniform(0.65, 0.95), size * rng.uniform(1.2, 1.8)):
        row = pick(rng, {"item": 6, "text": 2, "rule": 1, "gap": 1.5})
        if row != "gap":
            text = "-" * 60 if row == "rule" else any_phrase(rng, int(rng.integers(1, 3 if row == "item" else 5)))
            canvas.stamp(text_ink(text, font)[:, : int(width - 3 * size)], 1.5 * size, y, ink)
        if row == "item":
            price = text_ink(f"{pick(rng, {log_uniform(rng, 1, 900): 3, 10: 1}):.2f}", font)
            canvas.stamp(price, width - 1.5 * size - price.shape[1], y, ink)
    return canvas.pixels


def _letter(rng: np.random.Generator, photo: AnyPhoto) -> np.ndarray:
    width = int(rng.integers(560, 900))
    canvas, size = Canvas.blank((int(width * 1.35), width), WHITE), width / rng.uniform(35, 65)
    font, ink, margin = any_font(rng, size), np.full(3, rng.uniform(0, 60)), width * rng.uniform(0.06, 0.12)
    canvas.stamp(text_ink(any_phrase(rng, 2), any_font(rng, 2 * size)), margin, margin, ink)
    if rng.random() < 0.5:
        canvas.stamp(symbol_ink(rng, 4 * size), width - margin - 4 * size, margin / 2, any_colour(rng))
    y, end = margin + 4 * size, canvas.height * rng.uniform(0.55, 0.9)
    while y < end:
        block = pick(rng, {"text": 5, "table": 3, "photo": 0.5})
        if block == "photo":
            shape = round(width * rng.uniform(0.15, 0.35)), round(width * rng.uniform(0.25, 0.6))
            canvas.photo(margin, y, shape, photo(shape))
            y += shape[0] + size
            continue
        columns = np.linspace(margin, width - margin, int(rng.integers(3, 7)) + 1)
        for _ in range(rng.integers(2, 7)):
            if block == "text":
                canvas.stamp(text_ink(any_phrase(rng, 14), font)[:, : int(width - 2 * margin)], margin, y, ink)
            else:
                canvas.box(margin, y - size / 4, (1, width - 2 * margin), ink)
                for x in columns[:-1]:
                    canvas.stamp(text_ink(pick(rng, {any_word(rng): 3, "0.00": 1}), font), x + size / 2, y, ink)
            y += size * (1.4 if block == "text" else 1.9)
        y += size
    return canvas.pixels


def _card(rng: np.random.Generator, photo: AnyPhoto) -> np.ndarray:
    """A pass or a licence, whose printed portrait is no splice."""
    width = int(rng.integers(560, 1000))
    height, size, accent = int(width * 0.63), width / rng.uniform(24, 38), any_colour(rng)
    canvas = Canvas.blank((height, width), 255 - rng.uniform(0, 0.25) * (255 - accent))
    if rng.random() < 0.4:
        along = np.linspace(0, width, 120)
        wave = size * np.sin(along / size / rng.uniform(0.7, 3))
        canvas.stroke([np.column_stack([along, y + wave]) for y in np.arange(0, height, size / 2)], 1, accent, 0.25)
    if rng.random() < 0.5:
        canvas.box(0, 0, (2.6 * size, width), accent, opacity=rng.uniform(0.3, 1))
    canvas.stamp(text_ink(any_phrase(rng, 3).upper(), any_font(rng, 1.3 * size)), size, size / 2, accent / 4)
    shape = round(height * rng.uniform(0.4, 0.62)), round(width * rng.uniform(0.2, 0.3))
    left = rng.random() < 0.7
    canvas.photo(size if left else width - size - shape[1], 3.5 * size, shape, photo(shape))
    font, x = any_font(rng, size), shape[1] * left + 2 * size
    for y in np.arange(3.8 * size, height - 2 * size, size * rng.uniform(1.6, 2.8)):
        figures = ".".join(f"{number:02}" for number in rng.integers(1, (29, 13, 2040)))
        text = f"{any_phrase(rng, 1):9}  {pick(rng, {figures: 2, any_word(rng): 1})}"
        canvas.stamp(text_ink(text, font), x, y, np.full(3, 25))
    return canvas.pixels
