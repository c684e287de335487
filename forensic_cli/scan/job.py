"""What a scan is asked to do with each picture, and what comes of it. Both travel between processes."""

from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from typing import Any, Literal

from forensic_cli import __version__
from forensic_cli.outputs.card import stored_card
from forensic_cli.parallel import Done
from forensic_cli.pipeline.bundle import Kit
from forensic_cli.provenance.trust import SHIPPED, Trust
from forensic_cli.results import Record, error_record
from forensic_cli.scan.inputs import Input
from forensic_cli.scan.outputs import OutputPlan


@dataclass(frozen=True)
class Job:
    command: str  # the Analyzer method: detect or localize
    model: str  # a name or a path
    kit: Kit  # as that was when the scan began
    device: str
    plan: OutputPlan
    mark_source: bool = False
    gps: bool = False
    trust: Trust = SHIPPED
    cards: Literal["none", "full", "compact"] = "none"  # for the report; compact ones are small unless suspect

    @property
    def about(self) -> dict[str, Any]:
        """The part that all its records share."""
        tool = {"version": __version__, "command": self.command, "mark_source": self.mark_source, "gps": self.gps}
        tool["trust_list"] = self.trust.identity
        return {"model": asdict(self.kit.model), "bundle": asdict(self.kit.identity), "tool": tool}

    def shown(self, record: Record) -> Record:
        """A stored position stays stored, and is shown only on request."""
        return record if self.gps else without_position(record)

    def stored_card(self, record: Record) -> str | None:
        return None if self.cards == "none" else stored_card(self.shown(record), self.cards == "compact")

    def failure(self, item: Input, problem: str) -> "Outcome":
        if item.earlier:  # an error must not replace a result
            return Outcome(item.earlier, kept=True) if item.card_only else Outcome(item.earlier | {"error": problem})
        return Outcome(error_record(item.name, self.about, problem))


@dataclass(frozen=True)
class Outcome:
    record: dict[str, Any]
    card: str | None = None  # its part of the report, if that has pictures
    piped: bytes | None = None  # a picture for stdout
    kept: bool = False  # from an earlier run
    disk_full: bool = False


def without_position(record: Record) -> Record:
    """As a scan without --gps would have made it."""
    provenance = record["provenance"] and record["provenance"] | {"gps": None}
    return record | {"provenance": provenance, "tool": record["tool"] | {"gps": False}}


Work = Iterator[Input | Done[Outcome]]
Emit = Callable[[Outcome], None]
