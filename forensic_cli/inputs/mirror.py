"""Each input's place under an output folder. No two inputs share one."""

import re
from collections.abc import Collection
from pathlib import PurePath


class Mirror:
    def __init__(self, folders: Collection[PurePath], working_folder: PurePath) -> None:
        """The tree starts at what the absolute `folders` have in common, and failing that at the working folder."""
        first = next(iter(folders), None)
        above = (first, *first.parents) if first else ()
        common = (root for root in above if all(folder.is_relative_to(root) for folder in folders))
        self.root = next(common, working_folder)

    def place(self, file: PurePath) -> tuple[str, ...]:
        if file.is_relative_to(self.root):
            return file.relative_to(self.root).parts
        drive = re.findall(r"[^\\:?]+", file.drive)  # C: is C, and \\server\share is server and share
        return ("(root)", *drive, *file.parts[1:])
