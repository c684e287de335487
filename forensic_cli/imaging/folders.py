"""Finding the pictures in a folder."""

import os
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
    """Everything under `folder`, in a stable order. Links are followed, but no folder is entered twice."""
    listing = Listing()
    entered = set()

    def note(error: OSError) -> None:
        listing.unreadable[Path(error.filename)] = reason(error)

    for parent, folders, names in os.walk(folder, onerror=note, followlinks=True):
        real = os.path.realpath(parent)
        if real in entered:
            folders.clear()
            continue
        entered.add(real)
        folders.sort()
        for path in (Path(parent, name) for name in sorted(names)):
            # Opening a pipe or a device could block for ever. A dangling link is tried, and so reported.
            special = os.path.exists(path) and not path.is_file()
            (listing.images if not special and seems_image(path) else listing.others).append(path)
    return listing
