"""Writing files so that a crash never leaves half of one."""

import csv
import errno
import hashlib
import io
import json
import os
import tempfile
import uuid
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from forensic_cli.errors import DiskFullError, OutputError, UsageError, reason
from forensic_cli.text import inert


def write_atomically(path: Path, data: bytes | Iterable[bytes]) -> None:
    pieces = [data] if isinstance(data, bytes) else data
    partial = path.parent / f".{uuid.uuid4().hex[:12]}.partial"
    try:
        if path.is_char_device() or path.is_fifo():  # renaming would replace /dev/null itself
            path.write_bytes(b"".join(pieces))
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("xb") as file:
                file.writelines(pieces)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise write_error(path, error) from error


def write_error(path: Path, error: OSError) -> OutputError:
    kind = DiskFullError if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG) else OutputError
    return kind(f"cannot write {path}: {reason(error)}")


class LineFile:
    """A file that grows by whole lines: one that does not fit is taken back."""

    def __init__(self, path: Path, keep: int = 0) -> None:
        """`keep`: how many of its present bytes stay. Nothing is touched before the first line."""
        self.path, self.size = path, keep
        self._file: io.FileIO | None = None

    def append(self, line: bytes) -> None:
        try:
            if self._file is None:
                self._file = io.FileIO(self.path, "a")
                self._cut()
            written = 0
            while written < len(line):
                written += self._file.write(line[written:])
        except OSError as error:
            with suppress(OSError):
                self._cut()
            raise write_error(self.path, error) from error
        self.size += len(line)

    def close(self) -> None:
        if self._file:
            with self._file, suppress(OSError):  # pipes and devices cannot be synced
                os.fsync(self._file.fileno())

    def _cut(self) -> None:
        if self._file and self.path.is_file():
            self._file.truncate(self.size)


def write_text(path: Path, text: str) -> None:
    write_atomically(path, text.encode(errors="backslashreplace"))


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, indent=2, allow_nan=False) + "\n")


def write_csv(path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> None:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows([inert(row[column]) for column in columns] for row in rows)
    write_text(path, text.getvalue())


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def refuse_to_overwrite(inputs: Iterable[str | Path | int], outputs: Iterable[str | Path]) -> None:
    """Compare the files themselves, so that links and other spellings count. An int is an open descriptor."""
    protected = {_identity(source) for source in inputs} - {None}
    for output in outputs:
        if _identity(os.path.realpath(output)) in protected:
            raise UsageError(f"{output} is an input, and will not be overwritten")


def require_writable_folder(folder: Path) -> None:
    """Fail now, not after an hour's work."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise OutputError(f"cannot write in {folder}: {reason(error)}") from error


def require_new_folder(folder: Path) -> None:
    """For commands that write a whole dataset, which must not mix with or replace another."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UsageError(f"{folder} exists and is not an empty folder: choose a new one")


def _identity(file: str | Path | int) -> tuple[int, int] | None:
    try:
        status = os.stat(file)
    except OSError:
        return None
    return status.st_dev, status.st_ino
