"""The index, for programs."""

import os
from pathlib import Path
from typing import Self

from forensic_cli.errors import UsageError
from forensic_cli.imaging.loader import ImageSource, as_picture
from forensic_cli.inputs.item import Input
from forensic_cli.results import Record
from forensic_cli.reuse.search import search
from forensic_cli.reuse.sketch import PAGE_AREA, Sketch, sketch_of
from forensic_cli.reuse.store import Name, Store


class Index:
    """The folder of `forensic index`. It is made if `write` is set. Close it, or use it in a `with`."""

    def __init__(self, folder: str | os.PathLike[str], write: bool = False) -> None:
        self._store, self._write = Store(Path(folder), write), write

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def add(self, image: ImageSource, name: str | None = None) -> bool:
        """Whether it is new. What is no path needs a `name`."""
        if not self._write:
            raise UsageError("open the index with write=True to add to it")
        if not name and not isinstance(image, str | os.PathLike):
            raise UsageError("give a name, since the picture has no path")
        sketch = _sketch(image)
        return self._store.add(Name(name, name) if name else Name.of(Input(str(image))), sketch.sha256, sketch)

    def search(self, image: ImageSource) -> list[Record]:
        """A record's `matches`."""
        return [match.as_record() for match in search(self._store, _sketch(image))]

    def close(self) -> None:
        self._store.database.close()


def _sketch(image: ImageSource) -> Sketch:
    return sketch_of(as_picture(image, PAGE_AREA).intact_part())
