"""Writing a dataset that every command can read."""

from pathlib import Path

import numpy as np

from forensic_cli.datasets.examples import Example
from forensic_cli.datasets.manifest import write_manifest
from forensic_cli.files import write_atomically
from forensic_cli.imaging.operations import encode_png


class DatasetWriter:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.examples: list[Example] = []

    def add(self, name: str, encoded: bytes, kind: str, mask: np.ndarray | None, marks_source: bool = False) -> None:
        """`name` is the image's file name; `encoded` its content."""
        image = self.folder / "images" / name
        write_atomically(image, encoded)
        mask_file = None
        if mask is not None and mask.any():
            mask_file = self.folder / "masks" / f"{image.stem}.png"
            write_atomically(mask_file, encode_png(mask))
        self.examples.append(Example(image, kind, mask_file, marks_source))

    def finish(self) -> None:
        write_manifest(self.folder, self.examples)
