"""The index on disk: one SQLite file, in which each picture is whole or absent."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np

from forensic_cli.comparison.features import BITS, Features
from forensic_cli.errors import DiskFullError, ForensicError, UsageError, reason
from forensic_cli.inputs.item import STREAM, Input
from forensic_cli.reuse.sketch import Sketch

FILE = "index.sqlite"
APPLICATION, VERSION = int.from_bytes(b"FRNS"), 1
WORDS = 96  # so many of a picture's landmarks can be looked up
PREFIX = 28  # bits of a code by which it is
WAIT_SECONDS = 60  # for another run that is writing
_TABLES = f"""
    PRAGMA application_id = {APPLICATION};
    PRAGMA user_version = {VERSION};
    CREATE TABLE IF NOT EXISTS pictures (
        id INTEGER PRIMARY KEY, sha256 TEXT NOT NULL UNIQUE, width INTEGER NOT NULL, height INTEGER NOT NULL,
        is_page INTEGER NOT NULL, places BLOB NOT NULL, codes BLOB NOT NULL, preview BLOB NOT NULL);
    CREATE TABLE IF NOT EXISTS names (
        picture INTEGER NOT NULL, location BLOB NOT NULL, path BLOB NOT NULL, PRIMARY KEY (picture, location));
    CREATE TABLE IF NOT EXISTS words (code INTEGER, picture INTEGER, PRIMARY KEY (code, picture)) WITHOUT ROWID;
"""


@dataclass(frozen=True)
class Name:
    path: str = field(compare=False)  # as it was typed
    location: str  # absolute

    @classmethod
    def of(cls, item: Input) -> Self:
        return cls(
            item.name, item.name if item.file == STREAM else os.path.abspath(item.file) + item.name[len(item.file) :]
        )


class Store:
    """Use it in a `with`. Without a folder it is temporary, and leaves nothing behind."""

    def __init__(self, folder: Path | None, write: bool = False) -> None:
        self.folder = folder
        # A temporary store has no other writer, so it knows which ranges are empty without asking.
        self._filled = np.zeros(1 << (PREFIX - 3), np.uint8) if folder is None else None
        with self._plain_errors():
            self.database = _connect(folder, write)
            try:
                self._prepare(write)
            except BaseException:
                self.database.close()
                raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.database.close()

    def add(self, name: Name, sha256: str, sketch: Sketch | None) -> bool:
        """Whether it is new under this name. `sketch` may be None if those bytes are known."""
        with self._transaction():
            if (picture := self.find(sha256)) is None:
                assert sketch
                picture = self._insert(sketch)
            row = picture, os.fsencode(name.location), os.fsencode(name.path)
            return bool(self.database.execute("INSERT OR IGNORE INTO names VALUES (?, ?, ?)", row).rowcount)

    def remove(self, sha256: str) -> int:
        """Returns how many names those bytes had."""
        with self._transaction():
            if (picture := self.find(sha256)) is None or not (sketch := self.sketch(picture)):
                return 0
            self.database.executemany("DELETE FROM words WHERE code = ? AND picture = ?", _words(sketch, picture))
            self.database.execute("DELETE FROM pictures WHERE id = ?", [picture])
            return self.database.execute("DELETE FROM names WHERE picture = ?", [picture]).rowcount

    def settle(self) -> None:
        """Empty the log into the file, which then holds all that was added and nothing that was removed."""
        self._rows("PRAGMA wal_checkpoint(TRUNCATE)")

    def find(self, sha256: str) -> int | None:
        return next((row[0] for row in self._rows("SELECT id FROM pictures WHERE sha256 = ?", sha256)), None)

    def names(self, picture: int, most: int) -> list[Name]:
        rows = self._rows("SELECT path, location FROM names WHERE picture = ? ORDER BY rowid LIMIT ?", picture, most)
        return [Name(*map(os.fsdecode, row)) for row in rows]

    def sketch(self, picture: int) -> Sketch | None:
        for _, sha256, *size, is_page, places, codes, preview in self._rows(
            "SELECT * FROM pictures WHERE id = ?", picture
        ):
            shares = np.frombuffer(places, "<u2").reshape(-1, 2) / np.float32(0xFFFF)
            features = Features(shares, np.frombuffer(codes, "<u8"))
            return Sketch(sha256, (size[0], size[1]), features, preview, bool(is_page))
        return None

    def words_from(self, prefixes: np.ndarray, most: int) -> np.ndarray:
        """N×3: a prefix's number, a code that begins with it, and that code's picture. Up to `most` for each."""
        numbers = np.arange(len(prefixes))
        if self._filled is not None:
            numbers = numbers[(self._filled[prefixes >> 3] >> (prefixes & 7)) & 1 > 0]
        starts, rest = (prefixes[numbers] << (BITS - PREFIX)).view(np.int64), (1 << (BITS - PREFIX)) - 1
        query = f"SELECT ?1, code, picture FROM words WHERE code BETWEEN ?2 AND ?2 + {rest} LIMIT {most}"
        rows: list[tuple[int, ...]] = []
        with self._transaction("DEFERRED"):
            for values in zip(numbers.tolist(), starts.tolist(), strict=True):
                rows += self.database.execute(query, values)
        return np.array(rows, np.int64).reshape(-1, 3)

    def _insert(self, sketch: Sketch) -> int:
        places = np.rint(sketch.features.places * 0xFFFF).astype("<u2").tobytes()
        codes = sketch.features.codes.astype("<u8").tobytes()
        row = sketch.sha256, *sketch.size, sketch.is_page, places, codes, sketch.preview
        picture = self.database.execute("INSERT INTO pictures VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", row).lastrowid or 0
        self.database.executemany("INSERT OR IGNORE INTO words VALUES (?, ?)", _words(sketch, picture))
        if self._filled is not None:
            prefixes = sketch.features.codes[:WORDS] >> (BITS - PREFIX)
            np.bitwise_or.at(self._filled, prefixes >> 3, (1 << (prefixes & 7)).astype(np.uint8))
        return picture

    def _prepare(self, write: bool) -> None:
        application, version = (self._rows(f"PRAGMA {key}")[0][0] for key in ("application_id", "user_version"))
        is_blank = not application and not self._rows("SELECT 1 FROM sqlite_master")
        if is_blank and not write:
            raise UsageError(f"the index {self.folder} is empty: fill it with `forensic index`")
        if not is_blank and application != APPLICATION:
            raise UsageError(f"{self.folder} is not an index from forensic")
        if not is_blank and version != VERSION:
            raise UsageError(f"the index {self.folder} has format {version}, and this release reads {VERSION}")
        if write:
            # With a log, searches go on beside a writer, and a commit needs no wait for the disk.
            self.database.executescript(
                f"PRAGMA journal_mode = {'WAL' if self.folder else 'MEMORY'}; PRAGMA synchronous = NORMAL;"
                "PRAGMA secure_delete = ON; PRAGMA wal_autocheckpoint = 8000"
            )
        if is_blank:
            self.database.executescript(f"BEGIN IMMEDIATE; {_TABLES} COMMIT")

    def _rows(self, query: str, *values: object) -> list[tuple]:
        with self._plain_errors():
            return self.database.execute(query, values).fetchall()

    @contextmanager
    def _transaction(self, kind: str = "IMMEDIATE") -> Iterator[None]:
        with self._plain_errors(), self.database:
            self.database.execute(f"BEGIN {kind}")
            yield

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            kind = DiskFullError if getattr(error, "sqlite_errorcode", 0) == sqlite3.SQLITE_FULL else ForensicError
            raise kind(f"cannot use the index {self.folder or 'of this scan'}: {reason(error)}") from error


def _connect(folder: Path | None, write: bool) -> sqlite3.Connection:
    if folder is None:
        return sqlite3.connect("", isolation_level=None)
    file = folder.absolute() / FILE
    if not file.is_file():
        if not write:
            raise UsageError(f"there is no index in {folder}: make one with `forensic index PATH --index {folder}`")
        if folder.exists() and not folder.is_dir():
            raise UsageError(f"--index {folder} is a file: give a folder")
        folder.mkdir(parents=True, exist_ok=True)
    # Where no log can be made, as on a read-only share, SQLite has to be told that none is needed.
    is_frozen = not write and not os.access(folder, os.W_OK) and not file.with_name(f"{FILE}-wal").exists()
    address = file.as_uri() + ("?immutable=1" if is_frozen else "")
    return sqlite3.connect(address, WAIT_SECONDS, isolation_level=None, uri=True)


def _words(sketch: Sketch, picture: int) -> list[tuple[int, int]]:
    return [(code, picture) for code in sketch.features.codes[:WORDS].view(np.int64).tolist()]
