"""A member's path, and its place under an output folder. Its own name can be anything, and need not be unique."""

import hashlib
import re
import unicodedata
from collections import Counter
from pathlib import Path, PurePosixPath

from forensic_cli.inputs.item import INSIDE, Input

LONGEST_NAME = 1000  # characters
LONGEST_PART, MOST_PARTS = 120, 12  # of a place on disk; the first in bytes
_UNSAFE = re.compile(r'[\x00-\x1f\x7f<>:"|?*\ud800-\udfff]|[. ]$|^(con|prn|aux|nul|com\d|lpt\d)(?=\.|$)', re.IGNORECASE)


class Names:
    """Of one container."""

    def __init__(self) -> None:
        self._taken: Counter[str] = Counter()

    def member(self, container: Input, name: str) -> Input:
        parts = ["%2E%2E" if part == ".." else part for part in re.split(r"[/\\]", name)]
        name = "/".join(part for part in parts if part not in ("", "."))[-LONGEST_NAME:].strip("/") or "unnamed"
        name = self._unique(name.replace(INSIDE, "%21/").replace("\0", "%00"))
        folder = Path(f"{container.mirrored}!")
        return Input(container.name + INSIDE + name, folder / _on_disk(name), containers=container.containers)

    def _unique(self, name: str) -> str:
        """Also where file systems ignore case and accents' spelling."""
        path = PurePosixPath(name)
        key = unicodedata.normalize("NFC", name).casefold()
        self._taken[key] += 1
        if self._taken[key] == 1:
            return name
        return self._unique(f"{name.removesuffix(path.suffix)} ({self._taken[key]}){path.suffix}")


def _on_disk(name: str) -> Path:
    *folders, last = parts = name.split("/")
    safe = [_UNSAFE.sub("_", part).encode()[:LONGEST_PART].decode(errors="ignore") for part in parts]
    if safe == parts and len(parts) <= MOST_PARTS:
        return Path(*folders, last)
    digest = hashlib.sha256(name.encode(errors="surrogatepass")).hexdigest()[:12]
    return Path(*safe[:-1][: MOST_PARTS // 2], f"{safe[-1]}~{digest}")
