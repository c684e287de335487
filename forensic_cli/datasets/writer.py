"""Writing a dataset that every command can read."""

from pathlib import Path

import numpy as np

from forensic_cli.datasets.examples import Example
from forensic_cli.datasets.manifest import write_manifest
from forensic_cli.files import SealedKind, write_atomically
from forensic_cli.imaging.operations import encode_png


class DatasetWriter:
    def __init__(self, folder: Path, sealed_as: SealedKind | None = None) -> None:
        """The caller has claimed the folder. Pictures that a later run may replace are `sealed_as` their kind."""
        self.folder = folder
        self.examples: list[Example] = []
        self._seal = sealed_as.seal if sealed_as else bytes

    def places(self, name: str) -> tuple[Path, Path]:
        """Of the image with this file name, and of its mask."""
        return self.folder / "images" / name, self.folder / "masks" / f"{Path(name).stem}.png"

    def add(self, name: str, encoded: bytes, kind: str, mask: np.ndarray | None, marks_source: bool = False) -> None:
        """`name` is the image's file name; `encoded` its content."""
        image, mask_file = self.places(name)
        write_atomically(image, self._seal(encoded))
        if mask is not None and mask.any():
            write_atomically(mask_file, self._seal(encode_png(mask)))
            self.examples.append(Example(image, kind, mask_file, marks_source))
        else:
            self.examples.append(Example(image, kind, None, marks_source))

    def finish(self) -> None:
        write_manifest(self.folder, self.examples)
