"""Reading stored records. Those of any release open whole: absent keys are filled, and unknown ones pass through."""

import codecs
import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, PositiveInt, ValidationError, model_validator

from forensic_cli.errors import UsageError
from forensic_cli.results import SCHEMA, Provenance, Record

RECORD_START = b'{"schema": '
LONGEST_LINE = 1 << 24

Box = Annotated[list[int], Field(min_length=4, max_length=4)]
Point = Annotated[list[int], Field(min_length=2, max_length=2)]


class _Part(BaseModel):
    """Only what is needed to show a record."""

    model_config = ConfigDict(extra="allow", allow_inf_nan=False)


class _Identity(_Part):
    name: str = "unknown"
    sha256: str = "unknown"


class _Tool(_Part):
    version: str = "unknown"
    command: str = "detect"
    mark_source: bool = False
    false_alarm_rate: float | None = Field(default=None, gt=0, lt=1, exclude=True)


class _Change(_Part):
    box: Box
    area: int = 0


class _Region(_Change):
    kind: str = "unknown"


class _Copy(_Part):
    source: Box
    target: Box
    directed: bool = False


class _Evidence(_Part):
    status: str
    summary: str = ""
    error: str | None = None


class _Credentials(_Part):
    status: str = "none"
    signer: str | None = None
    generator: str | None = None
    problems: list[str] = []


class _Declaration(_Part):
    use: str
    source: str = "unknown"


class _Provenance(_Part):
    declarations: list[_Declaration] = Field([], exclude=True)
    software: list[str] = []
    thumbnail: str = "none"
    c2pa: _Credentials = _Credentials()
    gps: Annotated[list[float], Field(min_length=2, max_length=2)] | None = None


class _Files(_Part):
    mask: str | None = None
    heatmap: str | None = None
    overlay: str | None = None


class _Container(_Part):
    path: str
    sha256: str
    format: str = "container"
    facts: dict[str, Any] = {}


class _Flag(_Part):
    name: str
    summary: str = ""
    boxes: list[Box] = []


class _Overlap(_Part):
    of_original: float
    of_suspect: float
    scale: float
    turn: float
    mirrored: bool
    in_original: list[Point]
    in_suspect: list[Point]


class _Comparison(_Part):
    changed_share: float
    regions: list[_Change]
    against: str = "file"


class _Match(_Part):
    path: str
    sha256: str
    width: PositiveInt
    height: PositiveInt
    identical: bool
    overlap: _Overlap
    location: str | None = Field(None, exclude=True)
    comparison: _Comparison | None = Field(None, exclude=True)


class _Record(_Part):
    path: str
    sha256: str | None = None
    width: PositiveInt | None = None
    height: PositiveInt | None = None
    frame: int | None = None
    frames: int | None = None
    verdict: Literal["forged", "inconclusive", "no-evidence"] | None
    score: float | None = Field(None, ge=0, le=1)
    regions: list[_Region] = []
    copies: list[_Copy] = []
    overlays: list[Box] = Field([], exclude=True)
    evidence: dict[str, _Evidence] = {}
    provenance: _Provenance | None = None
    region: Box | None = None
    containers: list[_Container] = []
    flags: list[_Flag] = []
    metadata: dict[str, dict[str, str]] | None = None
    matches: list[_Match] = []
    repeats: list[_Match] = []
    files: _Files = _Files()
    model: _Identity = _Identity()
    bundle: _Identity | None = Field(None, exclude=True)
    tool: _Tool = _Tool()
    error: str | None = None

    @model_validator(mode="after")
    def _has_its_figures(self) -> Self:
        if self.verdict and None in (self.score, self.width, self.height):
            raise ValueError("a verdict needs its score, width and height")
        return self


@dataclass(frozen=True)
class Line:
    start: int  # in bytes
    end: int
    record: Record


def read_records(path: Path) -> Iterator[Line]:
    """Raises UsageError for a line that is no record. Blank lines, and a last one that is torn, are passed over."""
    with path.open("rb") as file:
        start = 0
        for number, line in enumerate(iter(lambda: file.readline(LONGEST_LINE), b""), 1):
            if line.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
                raise UsageError(f"{path} is in UTF-16: save it as UTF-8")
            if text := line.removeprefix(codecs.BOM_UTF8).strip():
                try:
                    yield Line(start, start + len(line), parse_record(text))
                except (ValueError, RecursionError) as error:
                    if _is_torn(line, text, error):
                        return
                    raise UsageError(f"{path}: line {number} is not a scan's record ({_why(error)})") from error
            start += len(line)


def parse_record(line: bytes) -> Record:
    """Raises ValueError."""
    stored = json.loads(line)
    if not isinstance(stored, dict) or "schema" not in stored:
        raise ValueError("it has no schema")
    if stored["schema"] != SCHEMA:
        raise ValueError(f"it has schema {stored['schema']!r}, and this release reads {SCHEMA}")
    record = _in_order_of(stored, _Record.model_validate(stored).model_dump())
    if record["provenance"]:
        record["provenance"] = asdict(Provenance()) | record["provenance"]
    return record


def _in_order_of(stored: Any, filled: Any) -> Any:
    """So that a kept record prints as it first did."""
    if isinstance(stored, dict):
        return stored | {key: _in_order_of(stored.get(key), value) for key, value in filled.items()}
    return list(map(_in_order_of, stored, filled)) if isinstance(stored, list) else filled


def _is_torn(line: bytes, text: bytes, error: Exception) -> bool:
    if line.endswith(b"\n") or not isinstance(error, json.JSONDecodeError | UnicodeError):
        return False
    written = text.rstrip(b"\0")  # a power cut can leave zeros in place of the last bytes
    # Several records on one line have lost their line ends, and are not to be thrown away.
    return RECORD_START.startswith(written[: len(RECORD_START)]) and written.count(RECORD_START) < 2


def _why(error: Exception) -> str:
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        return ": ".join(filter(None, [".".join(map(str, first["loc"])), first["msg"]]))
    if isinstance(error, UnicodeError):
        return "save the file as UTF-8"
    return "expected one JSON object a line" if isinstance(error, json.JSONDecodeError | RecursionError) else str(error)
