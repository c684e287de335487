"""The one rule for every output.

A file is replaced only if this tool wrote it as that kind of output, or with --overwrite. An input never is, and two
runs cannot write one file.
"""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from forensic_cli.errors import UsageError
from forensic_cli.files.kinds import FileKind
from forensic_cli.files.writing import is_stream, real, write_error

# Each file, with the kind that may be replaced there unasked; None if none may.
Outputs = Iterable[tuple[Path, FileKind | None]]
Sources = Iterable[str | Path | int]  # an int is an open descriptor

FOLDER_LOCK = ".forensic.lock"
LONGEST_NAME = 240  # bytes; a lock's name has to fit within the usual 255


@contextmanager
def claim(outputs: Outputs, inputs: Sources = (), overwrite: bool | None = None) -> Iterator[None]:
    """Hold the right to write these files, or raise UsageError. `overwrite` is None for a command with no such flag."""
    outputs = list(outputs)
    _require_apart([path for path, _ in outputs], inputs)
    with ExitStack() as locks:
        # Those that exist go first, so that a refusal has made no folder.
        for path, kind in sorted(outputs, key=lambda output: not os.path.exists(output[0])):
            if not is_stream(path):
                locks.enter_context(_locked(_lock_beside(real(path)), path))
                _require_replaceable(path, kind, overwrite)
        yield


def check_claims(outputs: Outputs, inputs: Sources, overwrite: bool | None) -> None:
    """Refuse now what `claim` would refuse later, where the files are too many to hold at once."""
    outputs = list(outputs)
    _require_apart([path for path, _ in outputs], inputs)
    for path, kind in outputs:
        _require_replaceable(path, kind, overwrite)


@contextmanager
def claim_new_folder(folder: Path) -> Iterator[None]:
    require_new_folder(folder)
    made = not folder.exists()
    try:
        with _locked(folder / FOLDER_LOCK, folder):
            require_new_folder(folder)  # another run may have come and gone meanwhile
            yield
    finally:
        if made:
            with suppress(OSError):  # it goes only if nothing was written
                folder.rmdir()


def require_new_folder(folder: Path) -> None:
    """For commands that write a whole dataset, which must not mix with or replace another."""
    if folder.exists() and (not folder.is_dir() or any(path.name != FOLDER_LOCK for path in folder.iterdir())):
        raise UsageError(f"{folder} exists and is not an empty folder: choose a new one")


def is_scratch(path: str) -> bool:
    """Whether it is named like our locks and half-written files, which come and go while a folder is walked."""
    return bool(re.fullmatch(r"\..+\.lock|\.[0-9a-f]{12}\.partial", os.path.basename(path), re.DOTALL))


def _require_apart(outputs: list[Path], inputs: Sources) -> None:
    """Compare the files themselves, so that links and other spellings count."""
    protected = {_identity(source) for source in inputs}
    taken = set()
    for path in outputs:
        if is_stream(path) and not path.is_fifo():  # /dev/null takes any number
            continue
        identity = _identity(path)
        if identity in protected:
            raise UsageError(f"{path} is an input, and will not be overwritten")
        if identity in taken:
            raise UsageError(f"each output must go to a different place, and two go to {path}")
        taken.add(identity)


def _require_replaceable(path: Path, kind: FileKind | None, overwrite: bool | None) -> None:
    file = real(path)
    if os.path.isdir(file):
        raise UsageError(f"{path} is a folder: give a file's name")
    if overwrite or not os.path.isfile(file) or not file.stat().st_size or (kind and kind.holds(file)):
        return
    remedy = "move it away" if overwrite is None else "add --overwrite to replace it"
    raise UsageError(f"{path} exists{f' and is not {kind.name}' if kind else ''}: {remedy}, or choose another name")


def _identity(file: str | Path | int) -> tuple[int, int] | str:
    """An input that is missing counts too: it must not turn into our output."""
    try:
        status = os.stat(file if isinstance(file, int) else real(file))
    except (OSError, ValueError):
        return str(file) if isinstance(file, int) else os.path.normcase(real(file))
    return status.st_dev, status.st_ino


def _lock_beside(file: Path) -> Path:
    name = os.fsencode(file.name)
    return file.parent / f".{file.name if len(name) <= LONGEST_NAME else hashlib.sha256(name).hexdigest()}.lock"


@contextmanager
def _locked(lock_file: Path, guarded: Path) -> Iterator[None]:
    """The system drops the lock when its process ends, so one that a kill leaves behind blocks nothing."""
    from filelock import FileLock, Timeout  # slow to import, and --help needs none

    lock = FileLock(lock_file, blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise UsageError(f"another scan or run is writing {guarded}") from None
    except OSError as error:
        raise write_error(guarded, error) from error
    try:
        yield
    finally:
        # Removed while it is held, or the next run's lock could be. Windows refuses, and filelock removes it there.
        with suppress(OSError):
            lock_file.unlink()
        lock.release()
