"""`--output`: one JSON line for each file, written as it is finished and read back by `--resume`."""

import codecs
import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from forensic_cli.errors import DiskFullError, UsageError
from forensic_cli.files import LineFile, write_atomically
from forensic_cli.inputs.item import file_of, path_key
from forensic_cli.results import Record
from forensic_cli.scan.job import Job
from forensic_cli.scan.records import parse_record, read_records


class ResumedFile:
    """A file that is done again gets a second line. When the scan ends, that takes the place of its first."""

    def __init__(self, path: Path, job: Job) -> None:
        self.path, self.job = path, job
        self._starts: dict[bytes, int] = {}  # of each file's last line
        self._met: dict[bytes, None] = {}  # in this run, in its order
        self._opened: set[bytes] = set()  # the files that held them
        self._settled: list[int] = []
        self._lines, size, self._unended = 0, 0, False
        if path.is_file():
            for line in read_records(path):
                self._require_same_scan(line.record)
                self._note(line.record, line.start)
                size = line.end
            with path.open("rb") as file:
                file.seek(max(0, size - 1))
                self._unended = size > 0 and file.read(1) != b"\n"
        self._file = LineFile(path, keep=size)

    def stored(self, name: str) -> Record | None:
        start = self._starts.get(path_key(name))
        return None if start is None else next(map(parse_record, self._lines_at([start])))

    def add(self, record: Record) -> None:
        start = self._file.size + self._unended
        self._file.append(b"\n" * self._unended + to_line(record))
        self._unended = False
        self._note(record, start)
        self.keep(record)

    def keep(self, record: Record) -> None:
        self._met[path_key(record["path"])] = None
        if record.get("containers"):
            self._opened.add(path_key(file_of(record)))

    def unmet(self) -> Iterator[Record]:
        """The stored records that this run has not come to."""
        return map(parse_record, self._lines_at([at for key, at in self._starts.items() if key not in self._met]))

    def settle(self) -> None:
        """Call it once every input has been met. A result outlives its file, but an error does not: otherwise a drive
        that was once unmounted would stay in the scan for good."""
        for record in self.unmet():
            file = file_of(record)
            is_past = not os.path.isfile(file) or path_key(file) in self._opened or path_key(file) in self._met
            if not record["verdict"] and is_past:
                del self._starts[path_key(record["path"])]
        self._settled = self._final_order()

    def records(self) -> Iterator[Record]:
        return map(parse_record, self._lines_at(self._settled or self._final_order()))

    def touch(self) -> None:
        self._file.touch()

    def close(self) -> None:
        self._file.close()
        starts = self._settled or self._final_order()
        if not self.path.is_file():
            return
        ragged = self._unended or self.path.stat().st_size > self._file.size
        if ragged or self._lines > len(starts) or starts != sorted(starts):
            with suppress(DiskFullError):  # the next resume tidies it
                write_atomically(self.path, (line + b"\n" for line in self._lines_at(starts)))

    def _final_order(self) -> list[int]:
        """As one unbroken run would have it. A record that was not met stays behind the one that it followed."""
        followers: dict[bytes | None, list[bytes]] = {None: []} | {key: [key] for key in self._met}
        leader = None
        for key in self._starts:
            if key in self._met:
                leader = key
            else:
                followers[leader].append(key)
        return [self._starts[key] for group in followers.values() for key in group]

    def _lines_at(self, starts: list[int]) -> Iterator[bytes]:
        if starts:
            with self.path.open("rb") as file:
                for start in starts:
                    file.seek(start)
                    yield file.readline().removeprefix(codecs.BOM_UTF8).strip()

    def _note(self, record: Record, start: int) -> None:
        self._starts[path_key(record["path"])] = start
        self._lines += 1

    def _require_same_scan(self, record: Record) -> None:
        model, tool = record["model"], record["tool"]
        if model["sha256"] != self.job.kit.model.sha256:
            difference = f"was made with another model ({model['name']}, {model['sha256'][:8]})"
        elif not (bundle := record.get("bundle")):
            difference = f"was made by release {tool['version']}, whose scores differ (`forensic report` opens it)"
        elif bundle.get("sha256") != self.job.kit.identity.sha256:
            difference = f"was made with another bundle ({bundle.get('name')}, {str(bundle.get('sha256'))[:8]})"
        elif (tool["command"], tool["mark_source"]) != (self.job.command, self.job.mark_source):
            difference = f"was made by `{tool['command']}{' --mark-source' * tool['mark_source']}`"
        elif tool.get("region") != self.job.about["tool"]["region"]:
            difference = "was made with another --region" if tool.get("region") else "was made without --region"
        elif not isinstance(trust := tool.get("trust_list"), dict):
            difference = f"was made by release {tool['version']}, which gave no verdict on declared AI"
        elif trust.get("sha256") != self.job.trust.identity["sha256"]:
            difference = f"was made with other trust lists (C2PA's of {trust.get('date')}, and "
            difference += f"{trust.get('added')} certificates from --trust-list)"
        else:
            return
        raise UsageError(f"cannot resume {self.path}: it {difference}; choose another --output")


def to_line(record: Record) -> bytes:
    return json.dumps(record).encode() + b"\n"
