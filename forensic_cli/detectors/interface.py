"""What a detector is given, what it must do, and what it returns."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Protocol

import numpy as np

from forensic_cli.imaging.operations import Shape, as_upright, resize
from forensic_cli.kinds import CONTENTS, PHOTO

if TYPE_CHECKING:
    from forensic_cli.imaging.loader import Picture

NETWORK = "network"  # the detector whose map the others are compared with
DETAIL = "detail"


class NotApplicable(Exception):
    """The picture does not carry the trace that a detector reads. The message is a sentence for a non-expert."""


class Sentences(NamedTuple):
    """What a detector's answer means, for someone who is no expert."""

    strong: str  # found, and enough for `forged` by itself
    weak: str  # found
    nothing: str


@dataclass(frozen=True)
class Subject:
    """A picture, and what the scout saw in it."""

    picture: "Picture"
    content: str = PHOTO
    overlay: np.ndarray = field(default_factory=lambda: np.zeros((1, 1), bool))  # coarse and upright; no evidence
    overlay_logits: np.ndarray = field(default_factory=lambda: np.full((1, 1), -8, np.float32))  # what that is cut from

    def overlaid(self, shape: Shape) -> np.ndarray:
        """The places of an upright grid of `shape` that an overlay touches."""
        return resize(self.overlay * np.uint8(255), shape) > 31 if self.overlay.any() else np.zeros(shape, bool)


class Twins(Protocol):
    """Two regions of which one was copied from the other."""

    @property
    def strength(self) -> float: ...

    @property
    def seams(self) -> Sequence[float]:
        """Signs of which is the copy. Each changes its sign if the regions change places."""

    def drawn(self) -> tuple[np.ndarray, np.ndarray]:
        """Both, as masks of one shape."""


@dataclass(frozen=True)
class Trace:
    """What a detector saw. Maps are upright and cover the whole picture, each at a resolution of its own."""

    strength: float | None = None  # on the detector's own scale; None if nothing stands out
    region: np.ndarray | None = None  # h×w bool: the patch that the strength belongs to
    view: np.ndarray | None = None  # h×w float32 in 0..1: its picture in the report
    logits: np.ndarray | None = None  # h×w float32, in place of `region`, from one that judges every pixel
    # h×w float32 logits about zero, in place of `region`: the edit is local, but its place is mostly left to others
    leaning: np.ndarray | None = None
    kinds: np.ndarray | None = None  # h×w×3 logits, in the order of EDIT_KINDS
    twins: tuple[Twins, ...] = ()  # in place of `region`, strongest first

    def upright(self, orientation: int) -> "Trace":
        """For a patch that was found in the stored direction."""
        region, view = (None if v is None else as_upright(v, orientation).copy() for v in (self.region, self.view))
        return replace(self, region=region, view=view)

    def parts(self) -> Sequence[np.ndarray]:
        """The masks that the strength belongs to."""
        if self.twins:
            return self.twins[0].drawn()
        if self.logits is not None:
            return [self.logits > 0]
        return [] if self.region is None else [self.region]


@dataclass(frozen=True)
class Setup:
    settings: Mapping[str, Any] = field(default_factory=dict)  # the detector's own, from the bundle
    folder: Path = Path()  # the bundle's, from which its files are named
    device: str = "cpu"


class Detector(ABC):
    """Only `finish` is needed. A network also has `prepare` and `run`, so that a GPU can batch many pictures."""

    name: ClassVar[str]  # its key in `evidence`
    title: ClassVar[str]
    sentences: ClassVar[Sentences]
    contents: ClassVar[Sequence[str]] = CONTENTS  # those that it applies to
    may_vote: ClassVar[bool] = True  # if not, it only bears out what others mark
    # For one that looks for what a fit cannot make. Its strength is then its log-odds, from a threshold at zero, and a
    # fit only keeps it to this share of the false alarms.
    alarm_share: ClassVar[float] = 0

    def __init__(self, setup: Setup) -> None:
        self.setup = setup

    def prepare(self, subject: Subject) -> list[np.ndarray]:
        """The views for `run`: the whole picture, tiles, or none. May raise NotApplicable."""
        return []

    def run(self, views: list[np.ndarray]) -> list[Any]:
        """An answer for each view. It may be called in another process, with the views of several pictures."""
        return []

    @abstractmethod
    def finish(self, subject: Subject, answers: list[Any]) -> Trace:
        """May raise NotApplicable."""

    def study(self, subject: Subject, edited: np.ndarray) -> list[Any]:
        """For `forensic fit`: what there is to learn from a picture whose edited pixels are known."""
        return []

    def learn(self, lessons: list[Any]) -> Mapping[str, Any]:
        """Its new settings, as JSON values, from all that `study` returned."""
        return self.setup.settings
