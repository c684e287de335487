"""What an analysis returns."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field
from enum import StrEnum
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:  # `--help` imports this module
    import numpy as np

SCHEMA = 1
MARKED = 128  # the heatmap level from which a pixel's probability is at least 0.5
DECLARED_AI = "declared-ai"  # the one key of `evidence` that no bundle lists
REGION_CAVEAT = "The false-alarm rate is for whole pictures: each part that is tried is one more chance of an alarm."

Record = dict[str, Any]  # of one file, as JSON holds it
Box = tuple[int, int, int, int]  # left, top, right, bottom; right and bottom are exclusive


class Verdict(StrEnum):
    FORGED = "forged"
    INCONCLUSIVE = "inconclusive"
    NO_EVIDENCE = "no-evidence"  # never "authentic": the tool cannot show that


class Finding(StrEnum):
    FOUND = "found"
    NOT_FOUND = "not-found"
    NOT_APPLICABLE = "not-applicable"


class ThumbnailStatus(StrEnum):
    NONE = "none"
    MATCHES = "matches"
    DIFFERS = "differs"


class CredentialStatus(StrEnum):
    NONE = "none"
    TRUSTED = "trusted"
    VALID_UNTRUSTED = "valid-untrusted"
    EXPIRED = "expired"
    ALTERED = "altered"
    INVALID = "invalid"
    REMOTE = "remote"
    UNREADABLE = "unreadable"


class AiUse(StrEnum):
    """Strongest first."""

    GENERATED = "generated"
    EDITED = "edited"
    POSSIBLE = "possible"  # the file does not say that AI made any of these pixels
    ENHANCED = "enhanced"

    @property
    def decides(self) -> bool:
        return self in (AiUse.GENERATED, AiUse.EDITED)


@dataclass(frozen=True)
class Region:
    box: Box  # in upright pixels
    area: int  # pixels
    score: float  # the mean of the heatmap inside, 0..1
    kind: str  # the likeliest of splice, copy-move and inpaint; or generated, or unknown
    found_by: list[str]  # the detectors that marked it


@dataclass(frozen=True)
class Copy:
    source: Box
    target: Box
    directed: bool  # False where the two cannot be told apart


@dataclass(frozen=True)
class Evidence:
    status: Finding
    summary: str  # a sentence for a non-expert
    error: str | None = None  # why the detector failed, if it did
    title: str = ""
    strength: float | None = None  # on the detector's own scale; None if nothing stands out
    vote: float | None = None  # the log-likelihood ratio of an edit; None without a strength or a say on this content


@dataclass(frozen=True)
class Credentials:
    status: CredentialStatus
    signer: str | None = None
    generator: str | None = None
    problems: list[str] = field(default_factory=list)  # C2PA's validation codes


@dataclass(frozen=True)
class Declaration:
    use: AiUse
    source: str  # where the file says so
    tool: str | None = None


@dataclass(frozen=True)
class Provenance:
    camera: str | None = None
    taken: str | None = None
    modified: str | None = None
    software: list[str] = field(default_factory=list)
    declared_ai: str | None = None  # the strongest declaration in words, if it decides the verdict
    thumbnail: ThumbnailStatus = ThumbnailStatus.NONE
    c2pa: Credentials = Credentials(CredentialStatus.NONE)
    gps: tuple[float, float] | None = None  # degrees north and east; only on request
    metadata_damaged: bool = False
    declarations: list[Declaration] = field(default_factory=list)  # strongest first


@dataclass(frozen=True)
class Flag:
    """Something in the metadata that an analyst should see. It never bears on the verdict."""

    name: str
    summary: str
    boxes: list[Box] = field(default_factory=list)


@dataclass(frozen=True)
class Overlap:
    """How a suspect lies on its original."""

    of_original: float  # the share of its area that the suspect shows
    of_suspect: float
    scale: float  # the suspect's pixels for each of the original's
    turn: float  # degrees clockwise, after any mirroring from left to right
    mirrored: bool
    in_original: list[list[int]]  # the corners of the common part, in its pixels
    in_suspect: list[list[int]]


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
    copies: list[Copy]
    evidence: dict[str, Evidence]  # by detector
    views: dict[str, np.ndarray] = field(repr=False)  # by detector, a coarse 0..1 map of what it saw
    provenance: Provenance
    model: ModelIdentity
    bundle: ModelIdentity
    sha256: str | None  # of the file; None for an array
    frame: int  # the frame analysed, counted from 1
    frames: int
    damage: str | None = None  # a sentence on what is wrong with the file; what it lacks is never marked
    judged: bool = True  # False for a picture that is too small or too flat, unless its file declares AI
    content: str | None = None  # photo, screenshot, document or graphic; None if it is too small or flat
    overlays: list[Box] = field(default_factory=list)  # watermarks, captions and the like, which are no evidence
    flags: list[Flag] = field(default_factory=list)
    region: Box | None = None  # the part that was analysed, if one was asked for
    metadata: dict[str, dict[str, str]] | None = None  # all of it, by group and name; only on request

    @property
    def width(self) -> int:
        return self.mask.shape[1]

    @property
    def height(self) -> int:
        return self.mask.shape[0]


def error_record(path: str, about: dict[str, Any], error: str | None) -> dict[str, Any]:
    """The JSON record of a file that was not analysed, with every key. `about` has `model`, `bundle` and `tool`."""
    return {
        "schema": SCHEMA,
        "path": path,
        **dict.fromkeys(
            ("sha256", "width", "height", "frame", "frames", "damage", "verdict", "score", "judged", "content")
        ),
        "regions": [],
        "copies": [],
        "overlays": [],
        "evidence": {},
        "provenance": None,
        "region": None,
        "containers": [],
        "flags": [],
        "metadata": None,
        "matches": [],
        "repeats": [],
        "files": dict.fromkeys(("mask", "heatmap", "overlay")),
        **about,
        "error": error,
    }


def result_record(path: str, about: dict[str, Any], result: Result, files: dict[str, str]) -> dict[str, Any]:
    record = error_record(path, about, None)
    plain = ("sha256", "width", "height", "frame", "frames", "damage", "verdict", "score", "judged", "content")
    return record | {
        **{key: getattr(result, key) for key in plain},
        "regions": [asdict(region) for region in result.regions],
        "copies": [asdict(copy) for copy in result.copies],
        "overlays": result.overlays,
        "evidence": {name: asdict(evidence) for name, evidence in result.evidence.items()},
        "provenance": asdict(result.provenance),
        "region": result.region,
        "flags": [asdict(flag) for flag in result.flags],
        "metadata": result.metadata,
        "files": record["files"] | files,
    }
