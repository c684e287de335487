"""What is made once of each picture and kept in the work folder, so that a later run adds only what is new."""

import hashlib
import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from forensic_cli.datasets.collection import Entry
from forensic_cli.errors import ImageError
from forensic_cli.files import write_array
from forensic_cli.parallel import ParallelMap
from forensic_cli.progress import Track, untracked
from forensic_cli.synthesis.fills import Fill

log = logging.getLogger(__name__)

Item = TypeVar("Item", Entry, Fill)
Make = Callable[[np.random.Generator, Any], Any]


@dataclass(frozen=True)
class Workshop:
    folder: Path
    workers: int | None = None  # processes that read the pictures
    loaders: int = 0  # processes that make samples while a network learns
    track: Track = untracked

    def file(self, shelf: str, item: Entry | Fill) -> Path:
        return self.folder / shelf / f"{_key(item):016x}.npy"

    def made(self, make: Make, items: Sequence[Item], description: str) -> Iterator[tuple[Item, Any]]:
        """`make` runs on every core. Its random numbers depend on the item alone."""
        skipped = []
        with ParallelMap(partial(_start, make), lambda _, why: why, len(items), self.workers) as work:
            for item, result in zip(items, self.track(work(items), description, len(items)), strict=True):
                if isinstance(result, str):
                    skipped.append(f"{item.path if isinstance(item, Entry) else item.name}: {result}")
                else:
                    yield item, result
        if skipped:
            log.warning("skipping %d pictures, such as %s", len(skipped), skipped[0])

    def stock(self, shelf: str, make: Make, items: Sequence[Item], description: str) -> list[Item]:
        """Those items whose array is then on the shelf."""
        missing = [item for item in items if not self.file(shelf, item).exists()]
        for item, array in self.made(make, missing, description):
            self.keep(shelf, item, array)
        return [item for item in items if self.file(shelf, item).exists()]

    def keep(self, shelf: str, item: Entry | Fill, array: np.ndarray) -> None:
        write_array(self.file(shelf, item), array)


def _key(item: Entry | Fill) -> int:
    """The same wherever the folder of pictures lies."""
    if isinstance(item, Entry):
        names = item.label, item.source, item.path.name, item.path.stat().st_size, bool(item.original), bool(item.mask)
    else:
        names = item.folder.name, item.name  # type: ignore[assignment]
    return int.from_bytes(hashlib.sha256(ascii(names).encode()).digest()[:8])


def _start(make: Make, _: object) -> Callable[[Any], Any]:
    def attempt(item: Entry | Fill) -> Any:
        try:
            return make(np.random.default_rng(_key(item)), item)
        except ImageError as error:
            return str(error)

    return attempt
