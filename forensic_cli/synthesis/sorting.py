"""Samples for the scout: whole pictures of every content, with their overlays marked."""

import math

import numpy as np

from forensic_cli.imaging.operations import Shape, grow, resize, resize_mask, scaled_shape, shape_of
from forensic_cli.kinds import DOCUMENT, EDIT_KINDS, GRAPHIC, PHOTO, SCREENSHOT, UNKNOWN
from forensic_cli.synthesis.chance import log_uniform, pick
from forensic_cli.synthesis.changes import CHANGES, any_change
from forensic_cli.synthesis.figures import change_figures
from forensic_cli.synthesis.overlays import ON_PAGES, ON_PHOTOS, add_overlay
from forensic_cli.synthesis.pages.library import PageLibrary
from forensic_cli.synthesis.patterns import prints
from forensic_cli.synthesis.processing import frame, share
from forensic_cli.synthesis.scene import Scene
from forensic_cli.synthesis.synthesiser import EDITS, KIND_ODDS, Sample

CONTENT_ODDS = {PHOTO: 79, DOCUMENT: 8, SCREENSHOT: 8, GRAPHIC: 5}
# A graphic is all lettering and shapes, so nothing on it counts as laid over it. Nor does a screenshot's own text.
OVERLAY_CHANCE = {PHOTO: 0.7, DOCUMENT: 0.5, SCREENSHOT: 0.3, GRAPHIC: 0}
PRINTED_SHARE = 0.07  # of the photos: signs and packets, which are neither graphics nor overlays


class SortingSamples:
    """Forgeries are among them, so that no edit passes for an overlay."""

    def __init__(self, pages: PageLibrary, shape: Shape, seed: int) -> None:
        self.pages, self.shape, self.seed = pages, shape, seed

    def __getitem__(self, index: int) -> Sample:
        rng = np.random.default_rng([self.seed, index])
        content = pick(rng, CONTENT_ODDS)
        side = self.shape[0] * log_uniform(rng, 0.85, 1.4)
        pixels = self._photo(rng, side) if content == PHOTO else self._page(rng, content, 1.3 * side)
        covered = np.zeros(shape_of(pixels), bool)
        if rng.random() < 0.3:
            pixels = any_change(rng, pixels, covered, moving=False)[0]
        if rng.random() < OVERLAY_CHANCE[content]:
            for _ in range(pick(rng, {1: 1, 2: content == PHOTO})):
                kind = pick(rng, ON_PHOTOS) if content == PHOTO else pick(rng, ON_PAGES)
                pixels, more = add_overlay(rng, pixels, kind, 1.05)
                covered |= more
        # A little wider than the ink, so that thin strokes count and a word is one piece.
        return Sample(
            share(rng, pixels, self.shape), resize_mask(grow(covered, round(side / 130)), self.shape), UNKNOWN, content
        )

    def _photo(self, rng: np.random.Generator, side: float) -> np.ndarray:
        stretch, library = math.sqrt(log_uniform(rng, 0.55, 1.6)), self.pages.photos
        photo, pixels = library.any_photo(rng)
        if rng.random() < PRINTED_SHARE:
            pixels = prints(rng, library)
        view = frame(rng, pixels, (round(side * stretch), round(side / stretch)))[0]
        if rng.random() < 0.35 and len(library.photos) > 1:
            return EDITS[pick(rng, KIND_ODDS)](rng, Scene(photo, view, None, None), library)[0]
        return view

    def _page(self, rng: np.random.Generator, content: str, side: float) -> np.ndarray:
        if content == SCREENSHOT and rng.random() < 0.25:
            page = CHANGES["screenshot"].apply(self._photo(rng, side * 0.7), 1, rng)
        else:
            page = self.pages.any_page(rng, content)
            kept = [round(length * min(1, rng.uniform(0.5, 1.4))) for length in shape_of(page)]
            top, left = (int(rng.integers(length - part + 1)) for length, part in zip(page.shape, kept, strict=False))
            page = page[top : top + kept[0], left : left + kept[1]]
        page = resize(page, scaled_shape(shape_of(page), side / math.sqrt(page.size / 3)))
        if content == DOCUMENT:
            page = change_figures(rng, page, str(rng.choice(EDIT_KINDS)))[0]
            return np.ascontiguousarray(np.rot90(page, pick(rng, {0: 12, 1: 1, 3: 1})))
        return page
