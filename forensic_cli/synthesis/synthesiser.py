"""Labelled samples from photos. Sample `index` depends only on the photos, the settings and the seed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from forensic_cli.errors import DatasetError
from forensic_cli.imaging.operations import Shape, grow, resize_mask, scaled_shape, shape_of
from forensic_cli.kinds import AUTHENTIC, COPY_MOVE, DOCUMENT, EDIT_KINDS, GRAPHIC, INPAINT, PHOTO, SCREENSHOT, SPLICE
from forensic_cli.synthesis.chance import log_uniform, pick
from forensic_cli.synthesis.changes import CHANGES, any_change
from forensic_cli.synthesis.copy_move import copy_move
from forensic_cli.synthesis.fills import Fill, FillLibrary
from forensic_cli.synthesis.inpaint import inpaint
from forensic_cli.synthesis.overlays import add_overlay
from forensic_cli.synthesis.pages.library import PageLibrary, Pages
from forensic_cli.synthesis.photos import Photo, PhotoLibrary
from forensic_cli.synthesis.processing import develop, frame, share
from forensic_cli.synthesis.scene import Edit, Scene
from forensic_cli.synthesis.splice import splice
from forensic_cli.synthesis.staging import stage

EDITS = {SPLICE: splice, COPY_MOVE: copy_move, INPAINT: inpaint}
KIND_ODDS = {SPLICE: 0.6, COPY_MOVE: 0.24, INPAINT: 0.16}
FILL_ODDS = 0.3  # of neural inpainting, on top of those
# Above the upper share, nobody could say which side of the seam is the original.
SMALLEST_EDIT, LARGEST_EDIT = 0.003, 0.6
VISIBLE_CHANGE = 3  # mean grey levels; white pasted on white is no evidence of anything
# A neural fill is known by its own texture, so it may be larger and fainter.
LARGEST_FILL, VISIBLE_FILL = 0.92, 1.5
MOST_FILL_ZOOM = 1.2  # shrunk further, it keeps too little of that texture to learn from
LARGEST_SCENE = 600  # pixels on a side; few photos have more to show
EDIT_COUNTS = {1: 74, 2: 16, 3: 7, 4: 3}
ATTEMPTS = 50
CHANGED_SHARE, OVERLAID_SHARE, SCREENSHOT_SHARE = 0.2, 0.25, 0.04  # of forged and authentic samples alike
PAGE_SHARE = 0.25  # of the authentic ones


@dataclass(frozen=True)
class Sample:
    pixels: np.ndarray  # H×W×3, uint8, RGB
    mask: np.ndarray  # H×W, bool
    kind: str
    content: str = PHOTO
    targets: tuple[float, ...] = ()  # for the objective: which shelf it is from


class Synthesiser:
    def __init__(
        self,
        photos: Sequence[Photo],
        shape: Shape,
        kinds: Sequence[str] = EDIT_KINDS,
        authentic_share: float = 0.25,
        seed: int = 0,
        post_process: bool = True,
        fills: Sequence[Fill] = (),
        pages: Pages | None = None,
        cache: Path | None = None,
    ) -> None:
        self.library = PhotoLibrary(photos, cache)
        self.pages = PageLibrary(self.library, pages or {})
        self.shape = shape
        self.kind_odds = {kind: KIND_ODDS[kind] for kind in kinds}
        if len(photos) == 1 and len(kinds) > 1:
            self.kind_odds.pop(SPLICE, None)  # nothing to paste from
        self.fills = FillLibrary(fills)
        self.fill_share = FILL_ODDS / (FILL_ODDS + sum(self.kind_odds.values())) if fills and INPAINT in kinds else 0
        self.authentic_share = authentic_share
        self.seed = seed
        self.post_process = post_process

    def __getitem__(self, index: int) -> Sample:
        rng = np.random.default_rng([self.seed, index])
        # Evenly spaced rather than drawn, so that every batch has its share.
        if int((index + 1) * self.authentic_share) > int(index * self.authentic_share):
            shows_page = self.post_process and rng.random() < PAGE_SHARE
            return self._page(rng) if shows_page else self.make(index, AUTHENTIC)
        return self.make(index, INPAINT if self._shows_fill(index) else pick(rng, self.kind_odds))

    def make(self, index: int, kind: str) -> Sample:
        """Only the edit depends on `kind`: the scene and all processing have random streams of their own."""
        for attempt in range(ATTEMPTS):
            scene_rng, edit_rng, share_rng = np.random.default_rng([self.seed, index, attempt]).spawn(3)
            scene = self._scene(scene_rng, self._shows_fill(index))
            edit = (
                (scene.pixels, np.zeros(scene.shape, bool)) if kind == AUTHENTIC else self._edit(edit_rng, scene, kind)
            )
            if edit:
                pixels, mask = self._passed_on(share_rng, *edit) if self.post_process else edit
                if mask.any() == (kind != AUTHENTIC):
                    return Sample(pixels, mask, kind)
        raise DatasetError(f"cannot make a visible {kind} edit: the photos are too small or too flat")

    def _page(self, rng: np.random.Generator) -> Sample:
        content = pick(rng, {SCREENSHOT: 2, DOCUMENT: 2, GRAPHIC: 1})
        view = frame(rng, self.pages.any_page(rng, content), self.shape)[0]
        return Sample(*self._passed_on(rng, view, np.zeros(self.shape, bool)), AUTHENTIC, content)

    def _passed_on(self, rng: np.random.Generator, pixels: np.ndarray, mask: np.ndarray) -> Edit:
        """Honest changes to the finished picture. An edit must still be found under them."""
        if rng.random() < CHANGED_SHARE:
            pixels, mask = any_change(rng, pixels, mask, moving=False)
        if rng.random() < OVERLAID_SHARE:
            pixels, covered = add_overlay(rng, pixels, size=1.2)
            mask = mask & ~grow(covered, -3)  # an edit goes on under thin strokes
        if rng.random() < SCREENSHOT_SHARE:
            pixels, mask = CHANGES["screenshot"].at_random(rng, pixels, mask)
            window = _middle_square(shape_of(pixels))
            pixels, mask = pixels[window], mask[window]
        return share(rng, pixels, self.shape), resize_mask(mask, self.shape)

    def _shows_fill(self, index: int) -> bool:
        """Authentic samples show the fills' photos as often as forged ones do."""
        return np.random.default_rng([self.seed, index, ATTEMPTS]).random() < self.fill_share

    def _scene(self, rng: np.random.Generator, from_fill: bool) -> Scene:
        # Edits are made at one size and analysed at another.
        zooms = {1.0: 30, log_uniform(rng, 0.55, 1): 25, log_uniform(rng, 1, 1.9): 31, log_uniform(rng, 1.9, 3.2): 14}
        zoom = min(pick(rng, zooms), MOST_FILL_ZOOM if from_fill else max(1.9, LARGEST_SCENE / max(self.shape)))
        shape = scaled_shape(self.shape, zoom if self.post_process else 1)
        if from_fill:
            return self.fills.any_fill(rng).scene(rng, shape)
        found = self.library.any_object(rng) if rng.random() < 0.45 else None
        photo, pixels, subject, category = found or (*self.library.any_photo(rng), None, None)
        view, subject = frame(rng, pixels, shape, subject)
        scene = stage(rng, Scene(photo, view, subject, category))
        return replace(scene, pixels=develop(rng, scene.pixels))

    def _edit(self, rng: np.random.Generator, scene: Scene, kind: str) -> Edit | None:
        """One edit or several. Failures are retried on the same scene, so forged scenes resemble authentic ones."""
        wanted = 1 if scene.edited else pick(rng, EDIT_COUNTS)
        mask = np.zeros(scene.shape, bool)
        largest, visible = (LARGEST_FILL, VISIBLE_FILL) if scene.redrawn else (LARGEST_EDIT, VISIBLE_CHANGE)
        for _ in range(5 + wanted):
            pixels, region = EDITS[kind](rng, scene, self.library)
            if region.mean() < SMALLEST_EDIT or (mask | region).mean() > largest:
                continue
            if np.abs(pixels[region].astype(np.int16) - scene.pixels[region]).mean() < visible:
                continue
            scene, mask, wanted = replace(scene, pixels=pixels), mask | region, wanted - 1
            if not wanted:
                break
        return (scene.pixels, mask) if mask.any() else None


def _middle_square(shape: Shape) -> tuple[slice, ...]:
    """Nearly: a little more of the longer side is kept, so that what lies around a picture shows."""
    kept = round(1.3 * min(shape))
    return tuple(slice(max(0, (length - kept) // 2), (length + kept) // 2) for length in shape)
