"""Labelled samples from photos. Sample `index` depends only on the photos, the settings and the seed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from forensic_cli.errors import DatasetError
from forensic_cli.imaging.operations import Shape, resize_mask, scaled_shape
from forensic_cli.kinds import AUTHENTIC, COPY_MOVE, EDIT_KINDS, INPAINT, SPLICE
from forensic_cli.synthesis.chance import log_uniform, pick
from forensic_cli.synthesis.copy_move import copy_move
from forensic_cli.synthesis.fills import Fill, FillLibrary
from forensic_cli.synthesis.inpaint import inpaint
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
ATTEMPTS = 50


@dataclass(frozen=True)
class Sample:
    pixels: np.ndarray  # H×W×3, uint8, RGB
    mask: np.ndarray  # H×W, bool
    kind: str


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
    ) -> None:
        self.library = PhotoLibrary(photos)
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
            return self.make(index, AUTHENTIC)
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
                pixels = share(share_rng, edit[0], self.shape) if self.post_process else edit[0]
                return Sample(pixels, resize_mask(edit[1], self.shape), kind)
        raise DatasetError(f"cannot make a visible {kind} edit: the photos are too small or too flat")

    def _shows_fill(self, index: int) -> bool:
        """Authentic samples show the fills' photos as often as forged ones do."""
        return np.random.default_rng([self.seed, index, ATTEMPTS]).random() < self.fill_share

    def _scene(self, rng: np.random.Generator, from_fill: bool) -> Scene:
        # Edits are made at one size and analysed at another.
        zoom = pick(rng, {1.0: 0.35, log_uniform(rng, 0.55, 1): 0.3, log_uniform(rng, 1, 1.9): 0.35})
        zoom = min(zoom, MOST_FILL_ZOOM) if from_fill else zoom
        shape = scaled_shape(self.shape, zoom if self.post_process else 1)
        if from_fill:
            return self.fills.any_fill(rng).scene(rng, shape)
        found = self.library.any_object(rng) if rng.random() < 0.45 else None
        photo, pixels, subject, category = found or (*self.library.any_photo(rng), None, None)
        view, subject = frame(rng, pixels, shape, subject)
        scene = stage(rng, Scene(photo, view, subject, category))
        return replace(scene, pixels=develop(rng, scene.pixels))

    def _edit(self, rng: np.random.Generator, scene: Scene, kind: str) -> Edit | None:
        """One edit, sometimes two. Failures are retried on the same scene, so forged scenes resemble authentic ones."""
        wanted = 2 if rng.random() < 0.15 else 1
        mask = np.zeros(scene.shape, bool)
        largest, visible = (LARGEST_FILL, VISIBLE_FILL) if scene.redrawn else (LARGEST_EDIT, VISIBLE_CHANGE)
        for _ in range(6):
            pixels, region = EDITS[kind](rng, scene, self.library)
            if region.mean() < SMALLEST_EDIT or (mask | region).mean() > largest:
                continue
            if np.abs(pixels[region].astype(np.int16) - scene.pixels[region]).mean() < visible:
                continue
            scene, mask, wanted = replace(scene, pixels=pixels), mask | region, wanted - 1
            if not wanted:
                break
        return (scene.pixels, mask) if mask.any() else None
