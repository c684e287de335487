"""Whether a stored record still holds."""

import os
from dataclasses import replace
from pathlib import Path

from forensic_cli.files import sha256_of
from forensic_cli.imaging.loader import FILE_LIMIT
from forensic_cli.parallel import Done
from forensic_cli.results import Record
from forensic_cli.scan.inputs import STREAM, Input
from forensic_cli.scan.job import Job, Outcome


def kept_or_due(job: Job, item: Input, record: Record | None) -> Input | Done[Outcome]:
    """An input that is due carries its record if its bytes are unchanged."""
    if not record or not record["verdict"] or item.content is not None or item.name == STREAM:
        return item
    try:
        if not _has_hash(Path(item.name), record["sha256"]):
            return item
    except OSError:
        return Done(Outcome(record, kept=True))  # an error must not replace a result
    targets = job.plan.targets(item)
    written = all(record["files"][view] == target and os.path.exists(target) for view, target in targets.items())
    located = record["tool"].get("gps") or (record["provenance"] or {}).get("gps")
    if record["error"] or not written or (job.gps and not located):
        return replace(item, earlier=record)
    # Records hold no pictures, so a report has to look at the file again.
    return Done(Outcome(record, kept=True)) if job.cards == "none" else replace(item, earlier=record, card_only=True)


def _has_hash(path: Path, sha256: str) -> bool:
    """What the loader would refuse is not read to its end first."""
    return path.stat().st_size <= FILE_LIMIT and path.is_file() and sha256_of(path) == sha256
