"""What an analysis returns."""

from dataclasses import asdict, dataclass, field
from enum import StrEnum
from typing import Any

import numpy as np

SCHEMA = 1
MARKED = 128  # the heatmap level from which a pixel's probability is at least 0.5


class Verdict(StrEnum):
    FORGED = "forged"
    INCONCLUSIVE = "inconclusive"
    NO_EVIDENCE = "no-evidence"  # never "authentic": the tool cannot show that


class Finding(StrEnum):
    FOUND = "found"
    NOT_FOUND = "not-found"
    NOT_APPLICABLE = "not-applicable"


@dataclass(frozen=True)
class Region:
    box: tuple[int, int, int, int]  # left, top, right, bottom in upright pixels; right and bottom are exclusive
    area: int  # pixels
    score: float  # the mean of the heatmap inside, 0..1
    kind: str  # the likeliest of splice, copy-move and inpaint, or unknown


@dataclass(frozen=True)
class Evidence:
    status: Finding
    summary: str  # a sentence for a non-expert


@dataclass(frozen=True)
class ModelIdentity:
    name: str
    sha256: str


@dataclass(frozen=True)
class Result:
    verdict: Verdict
    score: float  # 0..1; forged from 0.5
    heatmap: np.ndarray = field(repr=False)  # H×W uint8: each pixel's probability of being edited, times 255
    mask: np.ndarray = field(repr=False)  # H×W bool
    regions: list[Region]  # of the mask, largest first
    evidence: dict[str, Evidence]  # by cue
    model: ModelIdentity
    sha256: str | None  # of the file; None for an array
    frame: int  # the frame analysed, counted from 1
    frames: int

    @property
    def width(self) -> int:
        return self.mask.shape[1]

    @property
    def height(self) -> int:
        return self.mask.shape[0]


def error_record(path: str, model: ModelIdentity, error: str | None) -> dict[str, Any]:
    """The JSON record of a file that was not analysed. It has every key that any other record has."""
    return {
        "schema": SCHEMA,
        "path": path,
        **dict.fromkeys(("sha256", "width", "height", "frame", "frames", "verdict", "score")),
        "regions": [],
        "evidence": {},
        "files": dict.fromkeys(("mask", "heatmap", "overlay")),
        "model": asdict(model),
        "error": error,
    }


def result_record(path: str, result: Result, files: dict[str, str]) -> dict[str, Any]:
    record = error_record(path, result.model, None)
    plain = ("sha256", "width", "height", "frame", "frames", "verdict", "score")
    return record | {
        **{key: getattr(result, key) for key in plain},
        "regions": [asdict(region) for region in result.regions],
        "evidence": {cue: asdict(evidence) for cue, evidence in result.evidence.items()},
        "files": record["files"] | files,
    }
