"""`forensic report`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from forensic_cli.cli.options import Case, Examiner, Notes, Overwrite, Workers, filing
from forensic_cli.cli.terminal import say, track
from forensic_cli.errors import UsageError


def report(
    scan: Annotated[
        Path, Argument(metavar="SCAN.jsonl", exists=True, dir_okay=False, help="What --output or --json wrote.")
    ],
    page: Annotated[
        Path | None,
        Option(
            "--report",
            dir_okay=False,
            metavar="FILE",
            help="Write one offline HTML page, most suspect first.",
            show_default="SCAN.html, unless --csv is given",
        ),
    ] = None,
    csv: Annotated[Path | None, Option(dir_okay=False, metavar="FILE", help="Write a table, a row per image.")] = None,
    gps: Annotated[bool, Option("--gps", help="Include the positions that the scan stored.")] = False,
    case: Case = None,
    examiner: Examiner = None,
    notes: Notes = None,
    overwrite: Overwrite = False,
    workers: Workers = None,
) -> None:
    """Make the report and the table from a stored scan, without analysing anything."""
    from forensic_cli.scan.summaries import summarise_scan

    if not scan.is_file():
        raise UsageError(f"{scan} is a pipe or a device: save the records in a file first")
    if not page and not csv:
        page = scan.with_suffix(".html")
    count, bare = summarise_scan(scan, csv, page, filing(case, examiner, notes, page), gps, overwrite, workers, track)
    say(f"Wrote {count} record{'s' * (count != 1)} to {' and '.join(str(path) for path in (page, csv) if path)}")
    if bare:
        say(f"No pictures for {bare}: gone or changed, or not found from this working folder")
