"""`--output`: one JSON line for each file, written as it is finished and read back by `--resume`."""

import codecs
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from forensic_cli.errors import DiskFullError, UsageError
from forensic_cli.files import LineFile, sha256_of, write_atomically
from forensic_cli.results import SCHEMA
from forensic_cli.scan.inputs import Input, path_key
from forensic_cli.scan.job import Job

RECORD_START = b'{"schema": '


class ResultsFile:
    """A file that is done again gets a second line, and its first is dropped when the scan ends."""

    def __init__(self, path: Path, job: Job, resume: bool) -> None:
        self.path, self.job = path, job
        self._starts: dict[bytes, int] = {}  # of each file's last line
        self._lines = 0
        self._unended = False
        self._file = LineFile(path, keep=self._read() if resume and path.is_file() else 0)
        self._resumed = resume

    def earlier(self, item: Input) -> dict[str, Any] | None:
        """The file's record, if that still holds and has all that is asked for now."""
        start = self._starts.get(path_key(item.name)) if self._resumed else None
        if start is None or item.content is not None:
            return None
        with self.path.open("rb") as file:
            file.seek(start)
            record = json.loads(file.readline())
        try:
            unchanged = sha256_of(Path(item.name)) == record["sha256"]
        except OSError:
            return record if record["verdict"] else None  # an error must not replace a result
        targets = self.job.plan.targets(item)
        written = all(record["files"][view] == target and os.path.exists(target) for view, target in targets.items())
        return record if unchanged and written and not record["error"] else None

    def add(self, record: dict[str, Any]) -> None:
        start = self._file.size + self._unended
        self._file.append(b"\n" * self._unended + json.dumps(record).encode() + b"\n")
        self._unended = False
        if self._resumed:
            self._note(record, start)

    def close(self) -> None:
        self._file.close()
        if self._resumed and self.path.is_file() and (self._lines > len(self._starts) or self._is_ragged()):
            with suppress(DiskFullError):  # the next resume tidies it
                write_atomically(self.path.resolve(), self._last_lines())

    def _is_ragged(self) -> bool:
        return self._unended or self.path.stat().st_size > self._file.size

    def _last_lines(self) -> Iterator[bytes]:
        with self.path.open("rb") as file:
            for start in sorted(self._starts.values()):
                file.seek(start)
                yield file.readline().strip() + b"\n"

    def _note(self, record: dict[str, Any], start: int) -> None:
        self._starts[path_key(record["path"])] = start
        self._lines += 1

    def _read(self) -> int:
        """How many bytes are whole records."""
        size = 0
        with self.path.open("rb") as file:
            for number, line in enumerate(file, 1):
                ended = line.endswith(b"\n")
                if text := line.removeprefix(codecs.BOM_UTF8).strip():
                    try:
                        record = json.loads(text)
                        self._require_same_scan(record)
                        self._note(record, size)
                    except (ValueError, KeyError, TypeError) as error:
                        # A power cut can leave zeros in place of the last bytes.
                        if not ended and RECORD_START.startswith(text.rstrip(b"\0")[: len(RECORD_START)]):
                            break
                        raise UsageError(f"cannot resume {self.path}: line {number} is not a scan's record") from error
                size, self._unended = size + len(line), not ended
        return size

    def _require_same_scan(self, record: dict[str, Any]) -> None:
        model, tool = record["model"], record["tool"]
        if record["schema"] != SCHEMA:
            difference = f"has schema {record['schema']}, which this release does not read"
        elif model["sha256"] != self.job.identity.sha256:
            difference = f"was made with another model ({model['name']}, {model['sha256'][:8]})"
        elif (tool["command"], tool["mark_source"]) != (self.job.command, self.job.mark_source):
            difference = f"was made by `{tool['command']}{' --mark-source' * tool['mark_source']}`"
        else:
            return
        raise UsageError(f"cannot resume {self.path}: it {difference}; choose another --output")


@contextmanager
def open_results(path: Path, job: Job, resume: bool) -> Iterator[ResultsFile]:
    """With a lock beside it, since two scans would tear each other's lines."""
    special = path.exists() and not path.is_file()
    lock = FileLock(path.resolve().with_name(f".{path.resolve().name}.lock"), blocking=False)
    try:
        if not special:
            lock.acquire()
    except Timeout:
        raise UsageError(f"another scan is writing {path}") from None
    try:
        results = ResultsFile(path, job, resume)
        try:
            yield results
        finally:
            results.close()
    finally:
        if not special:
            lock.release()
            Path(lock.lock_file).unlink(missing_ok=True)
