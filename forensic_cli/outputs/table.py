"""`--csv`: a row for each image."""

import csv
import io
from collections.abc import Callable, Iterable
from itertools import chain
from pathlib import Path

from forensic_cli.files import LineFile, write_atomically
from forensic_cli.outputs.coverage import Coverage
from forensic_cli.results import Finding, Record
from forensic_cli.text import inert, printable

PLAIN = ("path", "verdict", "score", "error", "width", "height", "sha256")
PROVENANCE = ("camera", "taken", "modified", "declared_ai", "thumbnail")
POSITION = ("latitude", "longitude")
# A column for each detector comes between the first and the second.
FIRST = (*PLAIN, "marked_share", "kind")
SECOND = (*PROVENANCE, "software", "c2pa", "model", "model_sha256")
CASEWORK = ("container", "container_sha256", "flags", "match", "repeats")
LAST = ("damage", "content", "judged", "bundle", "bundle_sha256", "ai_use", *CASEWORK)
FAILED = "failed"


class TableFile:
    """Written as the results come. The first with a verdict names the detectors, so errors before it wait."""

    def __init__(self, path: Path, gps: bool) -> None:
        self.gps = gps
        self._file = LineFile(path)
        self._columns: list[str] = []
        self._waiting: list[Record] = []

    def add(self, record: Record) -> None:
        self._waiting.append(record)
        if self._columns or record["verdict"]:
            self._flush()

    def close(self, complete: bool) -> None:
        try:
            if complete or self._waiting:
                self._flush()
        finally:
            self._file.close()

    def _flush(self) -> None:
        records, self._waiting, header = self._waiting, [], b""
        if not self._columns:
            self._columns = _columns(records, self.gps)
            header = _line(self._columns)
        self._file.append(header + b"".join(_row(record, self._columns) for record in records))


def write_table(path: Path, records: Callable[[], Iterable[Record]], gps: bool) -> None:
    """All at once. The records are read twice, since each may name other detectors."""
    columns = _columns(records(), gps)
    write_atomically(path, chain([_line(columns)], (_row(record, columns) for record in records())))


def table_coverage(path: Path) -> Coverage | None:
    """None unless it is such a table, with no column that someone has added."""
    coverage = Coverage()
    with path.open(encoding="utf-8", newline="") as file:
        if file.read(len(PLAIN[0]) + 1) != f"{PLAIN[0]},":
            return None
        file.seek(0)
        rows = csv.DictReader(file)
        if not {*FIRST, *SECOND} <= set(rows.fieldnames or ()):
            return None
        for row in rows:
            detectors = row.keys() - {*FIRST, *SECOND, *POSITION, *LAST}
            if any(row[name] not in ("", FAILED, *Finding) for name in detectors):
                return None
            if row["verdict"]:
                name = row["path"]
                coverage.paths.add(printable(name[1:] if inert(name[1:]) == name else name))
                coverage.models.add(row["model_sha256"])
    return coverage


def _columns(records: Iterable[Record], gps: bool) -> list[str]:
    detectors = {_column_of(name): None for record in records for name in record["evidence"]}
    return [*FIRST, *detectors, *SECOND, *(POSITION if gps else ()), *LAST]


def _column_of(detector: str) -> str:
    return f"{detector} (evidence)" if detector in (*FIRST, *SECOND, *POSITION, *LAST) else detector


def _row(record: Record, columns: list[str]) -> bytes:
    cells = {key: record.get(key) for key in (*PLAIN, "damage", "content", "judged")}
    for part in ("model", "bundle"):
        if identity := record.get(part):
            cells |= {part: identity["name"], f"{part}_sha256": identity["sha256"]}
    for container in record["containers"][-1:]:
        cells |= {"container": container["path"], "container_sha256": container["sha256"]}
    cells["flags"] = "; ".join(dict.fromkeys(flag["name"] for flag in record["flags"]))
    for column, key in (("match", "matches"), ("repeats", "repeats")):
        cells[column] = next((match["path"] for match in record[key]), None)
    if record["verdict"]:
        regions, pixels = record["regions"], record["width"] * record["height"]
        cells["marked_share"] = round(sum(region["area"] for region in regions) / pixels, 5)
        cells["kind"] = regions[0]["kind"] if regions else None
    for name, evidence in record["evidence"].items():
        cells[_column_of(name)] = FAILED if evidence["error"] else evidence["status"]
    if provenance := record["provenance"]:
        cells |= {key: provenance[key] for key in PROVENANCE}
        cells |= {"software": "; ".join(provenance["software"]), "c2pa": provenance["c2pa"]["status"]}
        cells["ai_use"] = next((each["use"] for each in provenance["declarations"]), None)
        cells |= zip(POSITION, provenance["gps"] or (), strict=False)
    return _line(map(cells.get, columns))


def _line(cells: Iterable[object]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerow(map(inert, cells))
    return text.getvalue().encode(errors="backslashreplace")
