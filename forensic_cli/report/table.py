"""`--csv`: a row for each image, written as it is finished."""

import csv
import io
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from forensic_cli.files import LineFile
from forensic_cli.inference.sentences import SENTENCES
from forensic_cli.text import inert

PLAIN = ("path", "verdict", "score", "error", "width", "height", "sha256")
PROVENANCE = ("camera", "taken", "modified", "declared_ai", "thumbnail")
COLUMNS = (*PLAIN, "marked_share", "kind", *SENTENCES, *PROVENANCE, "software", "c2pa", "model", "model_sha256")


class TableFile:
    def __init__(self, path: Path, gps: bool) -> None:
        self.columns = (*COLUMNS, "latitude", "longitude") if gps else COLUMNS
        self._file = LineFile(path)

    def add(self, record: dict[str, Any], card: str | None) -> None:
        cells = _cells(record)
        header = b"" if self._file.size else _line(self.columns)
        self._file.append(header + _line(cells.get(column) for column in self.columns))

    def close(self) -> None:
        self._file.close()


def _cells(record: dict[str, Any]) -> dict[str, Any]:
    cells = {key: record[key] for key in PLAIN}
    cells |= {"model": record["model"]["name"], "model_sha256": record["model"]["sha256"]}
    if not record["verdict"]:
        return cells
    provenance, regions = record["provenance"], record["regions"]
    cells["marked_share"] = round(sum(region["area"] for region in regions) / (record["width"] * record["height"]), 5)
    cells["kind"] = regions[0]["kind"] if regions else None
    cells |= {name: "failed" if cue["error"] else cue["status"] for name, cue in record["evidence"].items()}
    cells |= {key: provenance[key] for key in PROVENANCE}
    cells |= {"software": "; ".join(provenance["software"]), "c2pa": provenance["c2pa"]["status"]}
    return cells | dict(zip(("latitude", "longitude"), provenance["gps"] or (), strict=False))


def _line(cells: Iterable[Any]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerow(map(inert, cells))
    return text.getvalue().encode(errors="backslashreplace")
