"""The rows of a run that is not finished, so that a stopped one goes on from its last image."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path

from forensic_cli import __version__
from forensic_cli.datasets.examples import Example
from forensic_cli.evaluation.scoring import Row
from forensic_cli.files import FileKind, LineFile
from forensic_cli.inputs.item import file_hash
from forensic_cli.results import Verdict

JOURNAL = "unfinished.jsonl"
_START = b'{"scored": '


def _is_journal(path: Path) -> bool:
    with path.open("rb") as file:
        return _START.startswith(file.read(len(_START)))


KIND = FileKind("the rows of a stopped run", _is_journal)


class Journal:
    def __init__(self, folder: Path, identities: Sequence[Mapping[str, str]]) -> None:
        self.path, self._run = folder / JOURNAL, (__version__, *map(dict, identities))
        self._kept: dict[str, tuple[list[Row], str]] = {}
        size = 0
        with suppress(OSError, ValueError, KeyError, TypeError), self.path.open("rb") as file:
            for line in file:  # a torn one ends it
                entry = json.loads(line if line.endswith(b"\n") else b"")
                rows = [replace(Row(**row), verdict=Verdict(row["verdict"])) for row in entry["rows"]]
                self._kept[entry["scored"]], size = (rows, entry["encoding"]), size + len(line)
        self._file = LineFile(self.path, keep=size)

    def key(self, example: Example, *conditions: object) -> str:
        """Of all that decides its rows."""
        hashes = [file_hash(str(file)) for file in (example.image, example.mask) if file]
        return hashlib.sha256(
            ascii((self._run, hashes, example.kind, example.marks_source, conditions)).encode()
        ).hexdigest()

    def get(self, key: str) -> tuple[list[Row], str] | None:
        """Its rows, and how the file was encoded."""
        return self._kept.get(key)

    def add(self, key: str, rows: Sequence[Row], encoding: str) -> None:
        self._file.append(
            json.dumps({"scored": key, "rows": list(map(asdict, rows)), "encoding": encoding}).encode() + b"\n"
        )

    def close(self, finished: bool) -> None:
        self._file.close()
        if finished:
            self.path.unlink(missing_ok=True)
