"""Our manifest.csv, as this tool writes it and as spreadsheets save it."""

import csv
import io
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from forensic_cli.datasets.examples import Dataset, Example
from forensic_cli.errors import DatasetError, reason
from forensic_cli.files import write_csv
from forensic_cli.kinds import AUTHENTIC, COPY_MOVE, EDIT_KINDS, INPAINT, MULTI, SPLICE, UNKNOWN

MANIFEST = "manifest.csv"
COLUMNS = ("image", "mask", "kind", "marks")
EDIT, EDIT_AND_SOURCE = "edit", "edit+source"

_SPELLINGS = {
    "splicing": SPLICE,
    "copymove": COPY_MOVE,
    "inpainting": INPAINT,
    **dict.fromkeys(("real", "original", "pristine"), AUTHENTIC),
    **dict.fromkeys(("forged", "tampered", "fake"), UNKNOWN),
}
_NOT_DATA = re.compile(r"^```\w*$|\x00|\x1b\[[\d;]*m", re.MULTILINE)  # code fences, padding and terminal colours
_EMPTY_CELLS = ("", "-", "na", "n/a", "#n/a", "nan", "null", "none")


def read_manifest(file: Path) -> Dataset:
    examples: dict[Path, Example] = {}
    notes: Counter[str] = Counter()
    for line, row in read_table(file, ("image", "mask")):
        try:
            example = _example(file.parent, row)
            if example.image in examples:
                raise ValueError(f"{row['image']} is listed twice")
        except ValueError as error:
            raise DatasetError(f"{file}, line {line}: {error}") from error
        examples[example.image] = example
        notes["mask_unused"] += bool(example.mask and not example.forged)
    return Dataset(file, "manifest", list(examples.values()), notes)


def write_manifest(folder: Path, examples: Iterable[Example]) -> None:
    rows = (
        {
            "image": example.image.relative_to(folder).as_posix(),
            "mask": example.mask.relative_to(folder).as_posix() if example.mask else "",
            "kind": example.kind,
            "marks": (EDIT_AND_SOURCE if example.marks_source else EDIT) if example.forged else "",
        }
        for example in examples
    )
    write_csv(folder / MANIFEST, COLUMNS, rows)


def read_table(file: Path, required: tuple[str, ...]) -> Iterator[tuple[int, dict[str, str]]]:
    """Line numbers and rows by lower-case column name. Titles above the header and blank rows are passed over."""
    try:
        text = _NOT_DATA.sub("", file.read_text(encoding="utf-8-sig"))
        for delimiter in ",;\t|":
            reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
            names = ([cell.strip().lower() for cell in cells] for cells in reader)
            if header := next((cells for cells in names if set(required) <= set(cells)), None):
                break
        else:
            raise DatasetError(f"{file} needs a header row with the columns {' and '.join(required)}")
        if repeated := [name for name in header if name and header.count(name) > 1]:
            raise DatasetError(f"{file} has two columns named {repeated[0]}")
        for cells in ([cell.strip() for cell in cells] for cells in reader):
            if any(cells[len(header) :]):
                raise DatasetError(f"{file}, line {reader.line_num}: more cells than the header has columns")
            if any(cells) and [cell.lower() for cell in cells] != header:
                yield reader.line_num, dict.fromkeys(header, "") | dict(zip(header, cells, strict=False))
    except UnicodeDecodeError as error:
        raise DatasetError(f"{file} is not UTF-8 text: save it as CSV UTF-8") from error
    except (OSError, csv.Error) as error:
        raise DatasetError(f"cannot read {file}: {reason(error)}") from error


def listed_path(folder: Path, cell: str) -> Path:
    """Lists made on Windows have backslashes, and macOS spells accented names another way."""
    cell = cell.replace("\\", "/")
    spellings = (
        folder / name for name in (cell, *(unicodedata.normalize(form, cell) for form in ("NFC", "NFD", "NFKC")))
    )
    return folder / cell if cell.isascii() else next(filter(os.path.exists, spellings), folder / cell)


def _example(folder: Path, row: dict[str, str]) -> Example:
    image, mask, kind, marks = ("" if row.get(name, "").lower() in _EMPTY_CELLS else row[name] for name in COLUMNS)
    if not image:
        raise ValueError("the image cell is empty")
    kind = re.sub(r"[\s_]+", "-", kind.lower())
    kind = _SPELLINGS.get(kind, kind) or (UNKNOWN if mask else AUTHENTIC)
    if not mask and kind not in (AUTHENTIC, *EDIT_KINDS, MULTI, UNKNOWN):
        raise ValueError(f"kind '{kind}' with no mask could be either class: write {AUTHENTIC} or forged")
    marks = marks.lower().replace(" ", "")
    if marks not in ("", EDIT, EDIT_AND_SOURCE):
        raise ValueError(f"marks must be {EDIT} or {EDIT_AND_SOURCE}, not '{marks}'")
    return Example(
        listed_path(folder, image), kind, listed_path(folder, mask) if mask else None, marks == EDIT_AND_SOURCE
    )
