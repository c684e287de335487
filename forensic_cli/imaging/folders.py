"""Finding the pictures in a folder."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from forensic_cli.errors import reason
from forensic_cli.imaging.formats import seems_image


@dataclass
class Listing:
    images: list[Path] = field(default_factory=list)
    others: list[Path] = field(default_factory=list)
    unreadable: dict[Path, str] = field(default_factory=dict)  # folders, and why


def list_folder(folder: Path) -> Listing:
    listing = Listing()
    for entry in walk_folder(str(folder), set()):
        if isinstance(entry, OSError):
            listing.unreadable[Path(entry.filename)] = reason(entry)
        else:
            (listing.images if worth_opening(entry) else listing.others).append(Path(entry))
    return listing


def walk_folder(folder: str, entered: set[str]) -> Iterator[str | OSError]:
    """Each file in a stable order, and an error for each folder that cannot be listed.

    Links are followed, but no folder in `entered` is, and each is added to it.
    """
    errors: list[OSError] = []
    for parent, folders, names in os.walk(folder, onerror=errors.append, followlinks=True):
        real = os.path.realpath(parent)
        if real in entered:
            folders.clear()
            continue
        entered.add(real)
        folders.sort()
        yield from (os.path.join(parent, name) for name in sorted(names))
    yield from errors


def worth_opening(path: str) -> bool:
    """Opening a pipe or a device could block for ever. A dangling link is tried, and so reported."""
    return (os.path.isfile(path) or not os.path.exists(path)) and seems_image(Path(path))
