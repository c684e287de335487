"""Samples in native pixels: a few characters changed on a page, or a small edit in a photo."""

import math
from typing import NamedTuple

import numpy as np

from forensic_cli.imaging.operations import (
    Shape,
    blur,
    jpeg_round_trip,
    resize,
    resize_mask,
    scaled_shape,
    shape_of,
    shrink_to_area,
)
from forensic_cli.kinds import AUTHENTIC, COPY_MOVE, DOCUMENT, INPAINT, PHOTO, SCREENSHOT, SPLICE
from forensic_cli.synthesis.chance import log_uniform, pick
from forensic_cli.synthesis.cutouts import Box
from forensic_cli.synthesis.figures import change_figure, find_characters
from forensic_cli.synthesis.overlays import ON_PAGES, add_overlay
from forensic_cli.synthesis.processing import add_grain, compress, develop
from forensic_cli.synthesis.synthesiser import Sample, Synthesiser

NATIVE_SIDE = 1700  # a picture keeps its own pixels up to the area of this square
# Drawing a page takes far longer than cutting from it, but a batch needs many pages. So the open ones take turns.
OPEN_PAGES, TURNS = 16, 12
CONTENT_ODDS = {DOCUMENT: 76, SCREENSHOT: 18, PHOTO: 6}
KIND_ODDS = {SPLICE: 68, COPY_MOVE: 20, INPAINT: 12}  # on clean paper, the last two leave nothing to learn from
REAL_PAGES = 0.75
BLOCK = 16  # of a JPEG file. Crops start on this grid, as a whole picture does.
VISIBLE_CHANGE = 4  # mean levels


class Page(NamedTuple):
    number: int
    content: str
    pixels: np.ndarray
    characters: list[Box]


class DetailSamples:
    """Pages come in twos, edited and untouched, which have been through just the same."""

    def __init__(self, photos: Synthesiser) -> None:
        self.photos, self.shape, self.seed = photos, photos.shape, photos.seed
        self._last: tuple[int, list[Sample]] = -1, []
        self._open: dict[int, Page] = {}

    def __getitem__(self, index: int) -> Sample:
        pair, place = divmod(index, 2)
        if self._last[0] != pair:
            self._last = pair, self._pair(pair)
        return self._last[1][place]

    def _pair(self, pair: int) -> list[Sample]:
        turn, slot = divmod(pair, OPEN_PAGES)
        number = (turn + slot) // TURNS * OPEN_PAGES + slot  # they do not all change at once
        if slot not in self._open or self._open[slot].number != number:
            rng = np.random.default_rng([self.seed, number, OPEN_PAGES])
            content = pick(rng, CONTENT_ODDS)
            pixels = np.empty(0) if content == PHOTO else self._page(rng, content)
            self._open[slot] = Page(number, content, pixels, find_characters(pixels) if pixels.size else [])
        if len(self._open[slot].characters) > 1:
            return self._twins(np.random.default_rng([self.seed, pair, TURNS]), self._open[slot])
        self.photos.shape = self.shape
        return [self.photos[2 * pair + place] for place in range(2)]

    def _page(self, rng: np.random.Generator, content: str) -> np.ndarray:
        """As it was before anyone edited it."""
        page = shrink_to_area(self.photos.pages.any_page(rng, content, REAL_PAGES), NATIVE_SIDE**2)
        if rng.random() < 0.1:
            page = add_overlay(rng, page, pick(rng, ON_PAGES))[0]
        if rng.random() < 0.25:
            page = develop(rng, resize(page, scaled_shape(shape_of(page), log_uniform(rng, 0.5, 1))), 0.5)
            return jpeg_round_trip(page, int(rng.integers(55, 97))) if rng.random() < 0.7 else page
        return jpeg_round_trip(page, int(rng.integers(55, 97))) if rng.random() < 0.15 else page

    def _twins(self, rng: np.random.Generator, opened: Page) -> list[Sample]:
        _, content, page, characters = opened
        zoom = 1 if rng.random() < 0.8 else log_uniform(rng, 0.8, 1.7)
        shape, at = scaled_shape(self.shape, zoom), characters[int(rng.integers(len(characters)))]
        wanted = np.array([at.top + at.height / 2, at.left + at.width / 2]) - rng.uniform(0.15, 0.85, 2) * shape
        grid = BLOCK if rng.random() < 0.85 else 1  # the others were cropped before their last save
        top, left = (wanted.clip(0, np.subtract(shape_of(page), shape).clip(0)) // grid * grid).astype(int).tolist()
        view = page[top : top + shape[0], left : left + shape[1]]
        view = np.pad(
            view, (*((0, side - kept) for side, kept in zip(shape, view.shape, strict=False)), (0, 0)), "edge"
        )
        kind, others = pick(rng, KIND_ODDS), [other for other in characters if other != at] or characters
        at = at._replace(left=at.left - left, top=at.top - top)
        edited, region = change_figure(rng, view, at, kind, page, others)
        if not region.any() or np.abs(edited[region].astype(int) - view[region]).mean() < VISIBLE_CHANGE:
            edited, region, kind = view, np.zeros(shape, bool), AUTHENTIC
        history, mask = int(rng.integers(1 << 62)), resize_mask(region, self.shape)
        edited, view = (_passed_on(np.random.default_rng(history), each, self.shape) for each in (edited, view))
        return [Sample(edited, mask, kind, content), Sample(view, np.zeros_like(mask), AUTHENTIC, content)]


def _passed_on(rng: np.random.Generator, pixels: np.ndarray, shape: Shape) -> np.ndarray:
    if shape_of(pixels) != shape and rng.random() < 0.6:
        pixels = compress(rng, pixels, 70)
    pixels = resize(pixels, shape)
    if rng.random() < 0.06:  # printed, and scanned again
        pixels = add_grain(rng, blur(pixels, rng.uniform(0.5, 1.1)), math.exp(rng.uniform(0, 1.5)))
    if rng.random() < 0.12:
        return pixels
    return jpeg_round_trip(pixels, int(rng.triangular(62, 92, 99)), pick(rng, {"4:2:0": 3, "4:4:4": 1}))
