"""Writing files so that a crash never leaves half of one."""

import csv
import errno
import hashlib
import io
import json
import os
import shutil
import uuid
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from forensic_cli.errors import DiskFullError, OutputError, reason
from forensic_cli.text import inert

if TYPE_CHECKING:
    import numpy as np


def write_atomically(path: Path, data: bytes | Iterable[bytes]) -> None:
    """A link is written through, and a file that is replaced keeps its permissions."""
    pieces = [data] if isinstance(data, bytes) else data
    try:
        if is_stream(path):  # renaming would replace /dev/null itself
            path.write_bytes(b"".join(pieces))
            return
        target = real(path)
        target.parent.mkdir(parents=True, exist_ok=True)
        partial, replacing = target.parent / f".{uuid.uuid4().hex[:12]}.partial", target.exists()
        mode = target.stat().st_mode & 0o777 if replacing else 0o666
        try:
            with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
                if replacing:
                    _copy_access(target, partial)
                file.writelines(pieces)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise write_error(path, error) from error


def write_array(path: Path, array: "np.ndarray") -> None:
    import numpy as np  # slow to import, and the command line starts without it

    np.save(buffer := io.BytesIO(), array)
    write_atomically(path, buffer.getvalue())


def write_error(path: Path, error: OSError) -> OutputError:
    kind = DiskFullError if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG) else OutputError
    return kind(f"cannot write {path}: {reason(error)}")


class LineFile:
    """A file that grows by whole lines: one that does not fit is taken back."""

    def __init__(self, path: Path, keep: int = 0) -> None:
        """`keep`: how many of its present bytes stay. Nothing is touched before the first `append`."""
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

    def touch(self) -> None:
        """Make the file what it should be, even if no line has come."""
        self.append(b"")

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


def real(path: str | Path) -> Path:
    """Where links lead. Unlike `Path.resolve`, it does not raise on a loop."""
    return Path(os.path.realpath(path))


def is_stream(path: Path) -> bool:
    """A pipe or a device, which is written to and never replaced."""
    return os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path))


def _copy_access(old: Path, new: Path) -> None:
    """As far as the file system and our rights allow."""
    status = old.stat()
    if hasattr(os, "chown"):
        for owner, group in ((-1, status.st_gid), (status.st_uid, -1)):
            with suppress(OSError):
                os.chown(new, owner, group)
    with suppress(OSError):
        shutil.copystat(old, new)  # with any access list; the writing that follows renews the time
