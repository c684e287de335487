"""What a scan is asked to do with each picture, and what comes of it. Both travel between processes."""

from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal

from forensic_cli import __version__
from forensic_cli.inputs.item import Input
from forensic_cli.outputs.card import stored_pictures
from forensic_cli.outputs.views import Pictures
from forensic_cli.parallel import Done
from forensic_cli.pipeline.bundle import Kit
from forensic_cli.provenance.flags import container_flags
from forensic_cli.provenance.listing import POSITION
from forensic_cli.provenance.trust import SHIPPED, Trust
from forensic_cli.results import Box, Record, error_record
from forensic_cli.reuse.sketch import Sketch
from forensic_cli.scan.outputs import OutputPlan

Cards = Literal["none", "full", "compact"]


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
    region: Box | None = None
    metadata: bool = False
    index: Path | None = None  # absolute
    repeats: bool = False  # whether copies within the scan are looked for
    cards: Cards = "none"  # for the report; compact ones are small unless suspect

    @property
    def about(self) -> dict[str, Any]:
        """The part that all its records share."""
        tool: Record = {
            "version": __version__,
            "command": self.command,
            "mark_source": self.mark_source,
            "gps": self.gps,
        }
        tool["trust_list"] = self.trust.identity
        tool |= {"region": self.region and list(self.region), "index": self.index and str(self.index)}
        tool["false_alarm_rate"] = self.kit.bundle.false_alarm_rate
        return {"model": asdict(self.kit.model), "bundle": asdict(self.kit.identity), "tool": tool}

    def shown(self, record: Record) -> Record:
        """A stored position stays stored, and is shown only on request."""
        return record if self.gps else without_position(record)

    def stored_card(self, record: Record, item: Input | None) -> Pictures | None:
        return None if self.cards == "none" else stored_pictures(record, item, self.cards == "compact")

    def failure(self, item: Input, problem: str) -> "Outcome":
        if item.earlier:  # an error must not replace a result
            return Outcome(item.earlier, kept=True) if item.kept else Outcome(item.earlier | {"error": problem})
        return Outcome(with_origin(error_record(item.name, self.about, problem), item) | {"sha256": item.hash()})


@dataclass(frozen=True)
class Outcome:
    record: dict[str, Any]
    card: Pictures | None = None  # for its part of the report
    piped: bytes | None = None  # a picture for stdout
    kept: bool = False  # from an earlier run
    disk_full: bool = False
    sketch: Sketch | None = None


def with_origin(record: Record, item: Input) -> Record:
    flags = [*record["flags"], *map(asdict, container_flags(item))]
    return record | {"containers": item.lineage, "flags": flags}


def without_position(record: Record) -> Record:
    """As a scan without --gps would have made it."""
    provenance = record["provenance"] and record["provenance"] | {"gps": None}
    metadata = record.get("metadata") and {
        group: each for group, each in record["metadata"].items() if group != POSITION
    }
    return record | {"provenance": provenance, "metadata": metadata, "tool": record["tool"] | {"gps": False}}


Work = Iterator[Input | Done[Outcome]]
Emit = Callable[[Outcome], None]
