"""Whole files to fit a bundle on: honest pictures as people pass them on, and forgeries with the same histories."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from forensic_cli.errors import ImageError
from forensic_cli.imaging.loader import Picture, load_whole
from forensic_cli.imaging.operations import (
    encode,
    encode_png,
    jpeg_round_trip,
    resize,
    resize_mask,
    scaled_shape,
    shape_of,
    shrink_to,
)
from forensic_cli.kinds import COPY_MOVE, DOCUMENT, INPAINT, PHOTO, SCREENSHOT, SPLICE
from forensic_cli.synthesis.chance import log_uniform, pick
from forensic_cli.synthesis.changes import CHANGES, any_change
from forensic_cli.synthesis.clones import varied_clones
from forensic_cli.synthesis.figures import change_figures
from forensic_cli.synthesis.overlays import ON_PAGES, ON_PHOTOS, add_overlay
from forensic_cli.synthesis.pages.library import PageLibrary
from forensic_cli.synthesis.patterns import look_alikes, prints, tiles
from forensic_cli.synthesis.photos import Photo, PhotoLibrary
from forensic_cli.synthesis.processing import add_grain
from forensic_cli.synthesis.scene import Edit, Scene
from forensic_cli.synthesis.synthesiser import EDITS

ORIGINAL, RESAVED, CROPPED, MESSENGER, CHANGED, OVERLAID = HONEST_VERSIONS = (
    "original", "re-saved", "cropped", "messenger", "changed", "overlaid"
)  # fmt: skip
REPEATING, FORGED, CLONED = "repeating", "forged", "cloned"
MESSENGER_SIDES = (800, 1280, 1600, 2048)
FORGERY_ODDS = {SPLICE: 5, COPY_MOVE: 3.5, INPAINT: 1.5}
FULL_SIZE_SHARE = 0.06  # of edited photos; the others are of the web's sizes, which are far quicker to analyse
ATTEMPTS = 8


@dataclass(frozen=True)
class Case:
    source: Photo | None  # None for a page that is drawn
    content: str
    version: str
    number: int  # with the seed, it decides all that is random
    uncompressed: bool = False  # a large photo with its sensor's pattern, and if forged, a splice

    @property
    def path(self) -> Path | None:
        return self.source.path if self.source else None


class CaseMaker:
    def __init__(self, donors: Sequence[Photo], seed: int) -> None:
        self.donors, self.seed = PhotoLibrary(donors), seed
        self.pages = PageLibrary(self.donors, {})

    def __call__(self, case: Case) -> tuple[Picture, np.ndarray]:
        """The picture, and the mask of what is forged in it. Raises ImageError."""
        rng = np.random.default_rng([self.seed, case.number])
        picture = load_whole(case.path or _saved(rng, self.pages.any_page(rng, case.content), lossless=0.5))
        mask = np.zeros((1, 1), bool)
        if case.version in (RESAVED, CROPPED, MESSENGER):
            picture = load_whole(_passed_on(rng, picture.pixels, case.version))
        elif case.version != ORIGINAL:
            content, mask = self._edited(rng, case, picture.pixels)
            picture = load_whole(content)
        return picture, resize_mask(mask, shape_of(picture.pixels))

    def _edited(self, rng: np.random.Generator, case: Case, pixels: np.ndarray) -> tuple[bytes, np.ndarray]:
        """Honest changes get the histories that forgeries do, so that no history counts against a picture."""
        if case.version == REPEATING:
            pixels = pick(rng, {look_alikes: 1, prints: 2, tiles: 1})(rng, self.donors)
        if case.content != PHOTO:
            longest = rng.uniform(900, 1500)
        else:
            longest = 2400 if rng.random() < FULL_SIZE_SHARE else log_uniform(rng, 350, 1000)
        history = pick(rng, {"any": 55, "saved twice": 37, "sensor": 8 * (case.content == PHOTO)})
        if case.uncompressed:
            history, longest = "sensor", 1000
        pixels = shrink_to(pixels, round(longest))
        if history == "sensor":
            pixels = _from_sensor(rng, pixels)
        elif history == "saved twice" or rng.random() < 0.3:
            pixels = jpeg_round_trip(pixels, int(rng.integers(60, 92)))
        mask = np.zeros(shape_of(pixels), bool)
        is_forged = case.version in (FORGED, CLONED)
        if is_forged:
            pixels, mask = self._forged(rng, case, pixels)
        if case.version == CHANGED or (is_forged and rng.random() < 0.1):
            pixels, mask = any_change(rng, pixels, mask)
        elif is_forged and case.content == PHOTO and rng.random() < 0.1:
            pixels, mask = CHANGES[SCREENSHOT].at_random(rng, pixels, mask)
        if case.version == OVERLAID or (is_forged and rng.random() < 0.1):
            kind = pick(rng, ON_PHOTOS) if case.content == PHOTO else pick(rng, ON_PAGES)
            pixels = add_overlay(rng, pixels, kind)[0]
        if history == "any" and rng.random() < 0.25:
            pixels = resize(pixels, scaled_shape(shape_of(pixels), log_uniform(rng, 0.55, 1.2)))
        lossless = 1 if history == "sensor" else 0.25
        return _saved(rng, pixels, lossless, lowest=88 if history == "saved twice" else 50), mask

    def _forged(self, rng: np.random.Generator, case: Case, pixels: np.ndarray) -> Edit:
        kind = SPLICE if case.uncompressed else COPY_MOVE if case.version == CLONED else pick(rng, FORGERY_ODDS)
        for _ in range(ATTEMPTS if min(shape_of(pixels)) >= 128 else 0):
            if case.content == DOCUMENT or (case.content == SCREENSHOT and kind != COPY_MOVE):
                edited, mask = change_figures(rng, pixels, kind)
            else:
                edited, mask = self._retouched(rng, case.source or Photo(Path()), pixels, kind)
            if 0 < mask.mean() < 0.6 and np.abs(edited[mask].astype(int) - pixels[mask]).mean() > 2:
                return edited, mask
        raise ImageError("too small or too plain to forge")

    def _retouched(self, rng: np.random.Generator, photo: Photo, pixels: np.ndarray, kind: str) -> Edit:
        shape = shape_of(pixels)
        scene = Scene(photo, pixels, None, None)
        if photo.outlines and rng.random() < 0.5:
            outline = photo.outlines[int(rng.integers(len(photo.outlines)))]
            scene = replace(scene, subject=outline.draw(shape), category=outline.category)
        if kind == COPY_MOVE and rng.random() < 0.35:
            return varied_clones(rng, scene)
        if scene.subject is not None or rng.random() < 0.5:
            return EDITS[kind](rng, scene, self.donors)
        share = rng.uniform(0.3, 0.8)  # within a window, the edit is small
        window = tuple(
            slice(at := int(rng.integers(int(side * (1 - share)))), at + int(side * share)) for side in shape
        )
        edited, mask = pixels.copy(), np.zeros(shape, bool)
        edited[window], mask[window] = EDITS[kind](rng, replace(scene, pixels=edited[window].copy()), self.donors)
        return edited, mask


def _passed_on(rng: np.random.Generator, pixels: np.ndarray, version: str) -> bytes:
    height, width = shape_of(pixels)
    if version == CROPPED:
        rows, columns = (max(1, int(side * rng.uniform(0.5, 0.95))) for side in (height, width))
        top, left = rng.integers(height - rows + 1), rng.integers(width - columns + 1)
        pixels = pixels[top : top + rows, left : left + columns]
    elif version == MESSENGER:
        longest = min(int(rng.choice(MESSENGER_SIDES)), max(1, int(max(height, width) * rng.uniform(0.5, 0.9))))
        pixels = shrink_to(pixels, longest)
    qualities = {RESAVED: (60, 96), CROPPED: (80, 96), MESSENGER: (65, 88)}[version]
    return encode(pixels, "JPEG", quality=int(rng.integers(*qualities)))


def _saved(rng: np.random.Generator, pixels: np.ndarray, lossless: float, lowest: int = 50) -> bytes:
    """`lossless` is the chance of a PNG."""
    if rng.random() < lossless:
        return encode_png(pixels)
    if lowest < 80 and rng.random() < 0.07:
        return encode(pixels, "WEBP", quality=int(rng.integers(60, 96)), method=2)
    quality = int(rng.triangular(lowest, 92, 101))
    return encode(pixels, "JPEG", quality=quality, subsampling=pick(rng, {"4:2:0": 3, "4:4:4": 1}))


def _from_sensor(rng: np.random.Generator, pixels: np.ndarray) -> np.ndarray:
    """As if never compressed: sampled through a Bayer filter, and interpolated again."""
    pixels = add_grain(rng, pixels, log_uniform(rng, 0.5, 4))
    channel = (np.indices(shape_of(pixels)) % 2).sum(0)
    mosaic = np.take_along_axis(pixels, channel[..., None], 2)[..., 0]
    method = pick(rng, {cv2.COLOR_BayerBG2RGB: 1, cv2.COLOR_BayerBG2RGB_EA: 1, cv2.COLOR_BayerBG2RGB_VNG: 1})
    return cv2.cvtColor(mosaic, method)
