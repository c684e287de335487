"""The picture that an edit works on."""

from dataclasses import dataclass

import numpy as np

from forensic_cli.imaging.operations import Shape, shape_of
from forensic_cli.synthesis.photos import Photo

# The edited picture, H×W×3 uint8, and the H×W boolean region outside which nothing changed.
Edit = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Scene:
    photo: Photo
    pixels: np.ndarray
    subject: np.ndarray | None  # the mask of an object in view, where the photo has outlines
    category: str | None  # that object's
    redrawn: Edit | None = None  # the view as a neural network drew it, and where it did
    edited: bool = False  # whether that is a real edit, which makes sense only whole

    @property
    def shape(self) -> Shape:
        return shape_of(self.pixels)
