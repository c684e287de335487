"""The table and the report of stored records: whether an existing one is theirs, and `forensic report`."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

from forensic_cli.errors import UsageError
from forensic_cli.files import FileKind, claim
from forensic_cli.imaging.formats import seems_image
from forensic_cli.inputs.item import STREAM, Input, file_of, path_key, split_member
from forensic_cli.inputs.revisit import revisit
from forensic_cli.outputs.card import stored_pictures
from forensic_cli.outputs.coverage import Coverage
from forensic_cli.outputs.filing import Filing
from forensic_cli.outputs.page import ReportFile, report_coverage
from forensic_cli.outputs.table import table_coverage, write_table
from forensic_cli.outputs.views import Pictures
from forensic_cli.parallel import AskParent, ParallelMap
from forensic_cli.progress import Track, untracked
from forensic_cli.results import Record
from forensic_cli.scan.job import without_position
from forensic_cli.scan.records import read_records
from forensic_cli.text import printable

FULL_CARDS = 20  # in a report on more files than this, only suspect ones get large pictures

Records = Callable[[], Iterable[Record]]  # each call reads them anew


def own_summaries(
    csv: Path | None, report: Path | None, filing: Filing, records: Records, due: Callable[[], Iterable[str]] = tuple
) -> list[tuple[Path, FileKind]]:
    """What to claim. A file is the scan's own if all that it shows is stored, or is `due` to be analysed.

    A report with a case, an examiner or notes is not, unless the new one has those too.
    """

    def is_own(read: Callable[[Path], Coverage | None], path: Path) -> bool:
        if (shown := read(path)) is None or not all(getattr(filing, part) for part in shown.filed):
            return False
        missing, models = {path_key(name): name for name in shown.paths}, shown.models
        for record in records():
            missing.pop(path_key(printable(record["path"])), None)
            models.discard(record["model"]["sha256"])
        if missing and not models:  # a power cut can tear a record and spare its row
            files = {path_key(printable(name)) for name in due()}
            missing = {key: name for key, name in missing.items() if path_key(split_member(name) or name) not in files}
        return not missing and not (models and shown.paths)

    kinds = ((csv, "table", table_coverage), (report, "report", report_coverage))
    return [(path, FileKind(f"this scan's {noun}", partial(is_own, read))) for path, noun, read in kinds if path]


def require_text_targets(files: dict[str, Path | None]) -> None:
    """By option. A photo there is a slip of the shell, whatever --overwrite says."""
    for option, path in files.items():
        if str(path) == STREAM:
            raise UsageError(f"{option} needs a file's name, not {STREAM}")
        if path and os.path.isfile(path) and seems_image(path):
            raise UsageError(f"{option} {path} is an image, and will not be overwritten")


def summarise_scan(
    scan: Path,
    csv: Path | None,
    report: Path | None,
    filing: Filing,
    gps: bool = False,
    overwrite: bool = False,
    workers: int | None = None,
    track: Track = untracked,
) -> tuple[int, int]:
    """Returns how many records there are, and how many of the results have no pictures in the report."""
    require_text_targets({"--csv": csv, "--report": report})
    # A killed scan can hold two lines for a file, and the last counts. Joined scans by two models keep both.
    latest = {(os.path.normpath(line.record["path"]), *_maker(line.record)): line.start for line in read_records(scan)}
    starts = set(latest.values())

    def records() -> Iterator[Record]:
        stored = (line.record for line in read_records(scan) if line.start in starts)
        return stored if gps else map(without_position, stored)

    bare = 0
    sources: list[str | Path] = [scan, *{file_of(record) for record in records()}, *filter(None, [filing.notes_file])]
    with claim(own_summaries(csv, report, filing, records), sources, overwrite):
        if csv:
            write_table(csv, records, gps)
        if report:
            start = partial(_start_cards, len(starts) > FULL_CARDS)
            cards = ParallelMap(start, lambda found, _: (found[0], None), len(starts), workers)
            with closing(ReportFile(report, filing)) as page, cards:
                for record, card in track(cards(revisit(records())), "Reporting", len(starts)):
                    page.add(record, card)
                    bare += bool(record["verdict"] and not card)
                page.write(complete=True, skipped=None)
    return len(starts), bare


def _maker(record: Record) -> tuple[str, str]:
    return record["model"]["sha256"], record["tool"]["command"]


def _start_cards(
    compact: bool, _: AskParent | None
) -> Callable[[tuple[Record, Input | None]], tuple[Record, Pictures | None]]:
    return lambda found: (found[0], stored_pictures(*found, compact))
