"""From the paths that a user typed to the pictures to analyse."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from forensic_cli.imaging.folders import list_folder

STREAM = "-"  # stdin as an input, stdout as an output


@dataclass(frozen=True)
class Input:
    name: str  # as typed, or the folder as typed plus the relative path
    mirrored: Path  # its place under an output folder; no two inputs share one
    problem: str | None = None  # known before opening it
    typed: bool = True  # named by the user, not found in a folder


def find_inputs(paths: Sequence[str]) -> tuple[list[Input], int]:
    """The inputs, each once, and how many files in the folders were passed over as not being images."""
    is_folder = {path: path != STREAM and os.path.isdir(path) for path in paths}
    places = [os.path.abspath(path if is_folder[path] else os.path.dirname(path)) for path in paths if path != STREAM]
    root = os.path.commonpath(places) if places else ""
    inputs: dict[str, Input] = {}
    skipped = 0

    def add(name: str, problem: str | None = None, typed: bool = True) -> None:
        inputs.setdefault(os.path.abspath(name), Input(name, Path(os.path.relpath(name or ".", root)), problem, typed))

    for path in paths:
        if path == STREAM:
            inputs[STREAM] = Input(STREAM, Path("(stdin)"))
        elif not is_folder[path]:
            add(path)
        else:
            listing = list_folder(Path(path))
            skipped += len(listing.others)
            for image in listing.images:
                add(os.path.join(path, image.relative_to(path)), typed=False)
            for folder, why in listing.unreadable.items():
                add(str(folder), f"cannot list the folder: {why}")
            if not listing.images and not listing.unreadable:
                add(path, "no images in this folder")
    return list(inputs.values()), skipped
