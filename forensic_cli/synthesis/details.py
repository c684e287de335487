"""Samples in native pixels: a few characters changed on a page, or a small edit in a photo."""

import math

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
PER_PAGE = 8  # samples; drawing or decoding a page takes far longer than cutting from it
CONTENT_ODDS = {DOCUMENT: 66, SCREENSHOT: 19, PHOTO: 15}
KIND_ODDS = {SPLICE: 42, COPY_MOVE: 43, INPAINT: 15}
REAL_PAGES = 0.75
BLOCK = 16  # of a JPEG file. Crops start on this grid, as a whole picture does.
VISIBLE_CHANGE = 4  # mean levels


class DetailSamples:
    """Pages come in twos, edited and untouched, which have been through just the same."""

    def __init__(self, photos: Synthesiser) -> None:
        self.photos, self.shape, self.seed = photos, photos.shape, photos.seed
        self._last: tuple[int, list[Sample]] = -1, []

    def __getitem__(self, index: int) -> Sample:
        group, place = divmod(index, PER_PAGE)
        if self._last[0] != group:
            self._last = group, self._group(np.random.default_rng([self.seed, group, PER_PAGE]), group)
        return self._last[1][place]

    def _group(self, rng: np.random.Generator, group: int) -> list[Sample]:
        content = pick(rng, CONTENT_ODDS)
        if content != PHOTO:
            page = self._page(rng, content)
            if len(characters := find_characters(page)) > 1:
                return [each for _ in range(PER_PAGE // 2) for each in self._twins(rng, page, characters, content)]
        self.photos.shape = self.shape
        return [self.photos[group * PER_PAGE + place] for place in range(PER_PAGE)]

    def _page(self, rng: np.random.Generator, content: str) -> np.ndarray:
        """As it was before anyone edited it."""
        page = shrink_to_area(self.photos.pages.any_page(rng, content, REAL_PAGES), NATIVE_SIDE**2)
        if rng.random() < 0.1:
            page = add_overlay(rng, page, pick(rng, ON_PAGES))[0]
        if rng.random() < 0.25:
            page = develop(rng, resize(page, scaled_shape(shape_of(page), log_uniform(rng, 0.5, 1))), 0.5)
            return jpeg_round_trip(page, int(rng.integers(55, 97))) if rng.random() < 0.7 else page
        return jpeg_round_trip(page, int(rng.integers(55, 97))) if rng.random() < 0.15 else page

    def _twins(self, rng: np.random.Generator, page: np.ndarray, characters: list[Box], content: str) -> list[Sample]:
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
