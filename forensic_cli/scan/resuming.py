"""Whether a stored record still holds."""

import os
from dataclasses import replace

from forensic_cli.inputs.item import STREAM, Input
from forensic_cli.parallel import Done
from forensic_cli.results import Record
from forensic_cli.scan.job import Job, Outcome


def kept_or_due(job: Job, item: Input, record: Record | None) -> Input | Done[Outcome]:
    """An input that is due carries its record if its bytes are unchanged."""
    if not record or not record["verdict"] or item.file == STREAM:
        return item
    if item.containers:
        if item.problem or _hashes(item.lineage) != _hashes(record["containers"]):
            return item
    elif item.content is not None or not os.access(item.name, os.R_OK):
        # An error must not replace a result.
        return Done(Outcome(record, kept=True)) if item.content is None else item
    elif item.hash() != record["sha256"]:
        return item
    targets = job.plan.targets(item)
    written = all(record["files"][view] == target and os.path.exists(target) for view, target in targets.items())
    located = record["tool"].get("gps") or (record["provenance"] or {}).get("gps")
    is_searched = not job.index or record["tool"].get("index") == str(job.index)
    lacks = (job.gps and not located) or (job.metadata and record["metadata"] is None) or not is_searched
    if record["error"] or not written or lacks:
        return replace(item, earlier=record)
    # Records hold no pictures, so a report has to look at the file again.
    return Done(Outcome(record, kept=True)) if job.cards == "none" else replace(item, earlier=record, kept=True)


def _hashes(containers: list[Record]) -> list[str]:
    return [container["sha256"] for container in containers]
