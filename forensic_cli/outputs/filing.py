"""What a report says of its own making."""

import re
from dataclasses import dataclass
from pathlib import Path

from forensic_cli.errors import UsageError
from forensic_cli.text import printable

LONGEST_NOTES = 1_000_000  # characters


@dataclass(frozen=True)
class Filing:
    case: str | None = None
    examiner: str | None = None
    notes: str | None = None
    notes_file: Path | None = None
    command: str | None = None


def read_notes(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            notes = file.read(LONGEST_NOTES + 1)
    except UnicodeError:
        notes = "\0"
    if "\0" in notes:
        raise UsageError(f"--notes {path}: save it as plain text in UTF-8")
    if len(notes) > LONGEST_NOTES:
        raise UsageError(f"--notes {path}: the limit is {LONGEST_NOTES:,} characters")
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", lambda found: printable(found[0]), notes.strip())
