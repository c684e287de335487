"""Knowing a file as one kind of our output. Only its content counts, so a copy is known too, and a namesake is not."""

import csv
import hashlib
import json
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

PNG, JPEG = b"\x89PNG", b"\xff\xd8"
PNG_HEADER = 33  # the signature and IHDR
DIGEST = 16  # hexadecimal digits
HEAD = 1 << 12
LARGEST_JSON = 1 << 26


@dataclass(frozen=True)
class FileKind:
    name: str  # completes "it is not ...", as in "a mask that forensic wrote"
    test: Callable[[Path], bool]

    def holds(self, path: Path) -> bool:
        try:
            return path.is_file() and self.test(path)
        except (OSError, ValueError, RecursionError, csv.Error):
            return False


class SealedKind(FileKind):
    """A PNG, JPEG or text file with a comment that gives its kind and a hash of all the rest.

    Editors keep comments, so without the hash a mask that someone has corrected would still pass for ours.
    """

    def __init__(self, noun: str, comment: bytes = b"<!-- %b -->\n\n") -> None:
        """`comment`: the form of one in a text file."""
        super().__init__(f"an unchanged {noun} from forensic", self._is_sealed)
        self._form = comment
        self._label = f"forensic {noun} ".encode()

    def seal(self, data: bytes) -> bytes:
        place, comment = self._comment(data, _digest(data))
        return data[:place] + comment + data[place:]

    def _is_sealed(self, path: Path) -> bool:
        with path.open("rb") as file:
            head = file.read(HEAD)
            if self._label not in head:
                return False
            data = head + file.read()
        place, comment = self._comment(data, b"0" * DIGEST)
        return self.seal(data[:place] + data[place + len(comment) :]) == data

    def _comment(self, data: bytes, digest: bytes) -> tuple[int, bytes]:
        text = self._label + digest
        if data.startswith(PNG):
            chunk = b"tEXtComment\0" + text
            return PNG_HEADER, (len(chunk) - 4).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4)
        if data.startswith(JPEG):  # JFIF's segment has to stay the first
            return 4 + int.from_bytes(data[4:6]), b"\xff\xfe" + (len(text) + 2).to_bytes(2) + text
        return 0, self._form % text


def table_kind(noun: str, *headers: Sequence[str]) -> FileKind:
    """A CSV file with exactly one of these headers."""

    def test(path: Path) -> bool:
        with path.open(encoding="utf-8", newline="") as file:
            return next(csv.reader([file.readline(HEAD)])) in map(list, headers)

    return FileKind(f"{noun} from forensic", test)


def json_kind(noun: str, *keys: str, lines: bool = False) -> FileKind:
    """A JSON object with these keys, or with `lines` a file whose first line is one."""

    def test(path: Path) -> bool:
        with path.open("rb") as file:
            value = json.loads((file.readline if lines else file.read)(LARGEST_JSON))
        return isinstance(value, dict) and value.keys() >= set(keys)

    return FileKind(f"{noun} from forensic", test)


def _digest(data: bytes) -> bytes:
    return hashlib.sha256(data).hexdigest()[:DIGEST].encode()
