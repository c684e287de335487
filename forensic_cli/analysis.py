"""A result as a program gets it."""

import json
from dataclasses import asdict, dataclass, field

import numpy as np
from PIL import Image

from forensic_cli.imaging.operations import encode_png, resize_mask, shape_of, shrink_to
from forensic_cli.imaging.overlay import VERDICT_COLOURS, draw_overlay
from forensic_cli.results import Record, Result, result_record

PREVIEW_SIDE = 800
_OF_A_SCAN = ("path", "files", "error", "containers", "matches", "repeats")


@dataclass(frozen=True)
class Analysis(Result):
    preview: np.ndarray = field(repr=False, kw_only=True)  # a small copy of the picture

    def to_dict(self) -> Record:
        """Its JSON record, without the keys that only a scan has."""
        record = result_record("", {"model": asdict(self.model), "bundle": asdict(self.bundle)}, self, {})
        return json.loads(json.dumps({key: value for key, value in record.items() if key not in _OF_A_SCAN}))

    def overlay(self) -> Image.Image:
        """The mask on the picture, at most PREVIEW_SIDE pixels a side."""
        mask = resize_mask(self.mask, shape_of(self.preview))
        return Image.fromarray(draw_overlay(self.preview, mask, VERDICT_COLOURS[self.verdict]))

    def _repr_png_(self) -> bytes:
        return encode_png(np.asarray(self.overlay()))


def preview_of(pixels: np.ndarray) -> np.ndarray:
    step = max(1, max(shape_of(pixels)) // (2 * PREVIEW_SIDE))  # every analysis pays for this
    return shrink_to(pixels[::step, ::step], PREVIEW_SIDE).copy()
