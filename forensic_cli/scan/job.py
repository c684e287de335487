"""What a scan is asked to do with each picture, and what comes of it. Both travel between processes."""

from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from typing import Any, Literal

from forensic_cli import __version__
from forensic_cli.results import ModelIdentity, error_record
from forensic_cli.scan.inputs import Input
from forensic_cli.scan.outputs import OutputPlan


@dataclass(frozen=True)
class Job:
    command: str  # the Analyzer method: detect or localize
    model: str  # a name or a path
    identity: ModelIdentity
    device: str
    plan: OutputPlan
    mark_source: bool = False
    gps: bool = False
    cards: Literal["none", "full", "compact"] = "none"  # for the report; compact ones are small unless suspect

    @property
    def about(self) -> dict[str, Any]:
        """The part that all its records share."""
        tool = {"version": __version__, "command": self.command, "mark_source": self.mark_source}
        return {"model": asdict(self.identity), "tool": tool}

    def failure(self, item: Input, problem: str) -> "Outcome":
        return Outcome(error_record(item.name, self.about, problem))


@dataclass(frozen=True)
class Outcome:
    record: dict[str, Any]
    card: str | None = None  # its part of the report, if that has pictures
    piped: bytes | None = None  # a picture for stdout
    kept: bool = False  # from an earlier run
    disk_full: bool = False


Work = Iterator[Input | Outcome]  # what is finished already passes through in its place
Emit = Callable[[Outcome], None]
