"""`forensic index` and `forensic search`"""

import json
import sys
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from forensic_cli.cli.describe import describe_search
from forensic_cli.cli.options import Workers
from forensic_cli.cli.terminal import print_result, progress_bar, say, say_error, totals
from forensic_cli.errors import UsageError

if TYPE_CHECKING:
    from forensic_cli.inputs.discovery import Inputs

Paths = Annotated[list[str], Argument(metavar="PATH...", help="Images, containers, folders, or - for stdin.")]
Folder = Annotated[Path, Option("--index", metavar="DIR", help="The index's folder.")]


def index(
    paths: Paths,
    folder: Folder,
    forget: Annotated[bool, Option("--forget", help="Take these pictures out, under every name.")] = False,
    workers: Workers = None,
) -> None:
    """Add pictures to an index, so that their copies can be found. Those that it has are passed over."""
    from forensic_cli.reuse.runs import forget_pictures, index_pictures

    inputs, tally = _inputs(paths), Counter[str]()
    run, outcomes = (forget_pictures, ("not in it", "taken out")) if forget else (index_pictures, ("known", "added"))
    with progress_bar("Indexing", inputs.count) as advance:
        for done, changed in run(inputs, folder, workers):
            if done.error:
                say_error(f"{done.name.path}: {done.error}")
            tally["failed" if done.error else outcomes[changed]] += 1
            advance()
    say(totals(dict(sorted(tally.items())) | inputs.skipped))
    raise Exit(1 if tally["failed"] else 0)


def search(
    paths: Paths,
    folder: Folder,
    as_json: Annotated[bool, Option("--json", help="Print a JSON line per image.")] = False,
    workers: Workers = None,
) -> None:
    """Find each picture's copies in an index, even if cropped, shrunk, mirrored, turned or captioned."""
    from forensic_cli.reuse.runs import search_pictures

    inputs, tally = _inputs(paths), Counter[str]()
    with progress_bar("Searching", inputs.count) as advance:
        for record in search_pictures(inputs, folder, workers):
            if record["error"]:
                say_error(f"{record['path']}: {record['error']}")
            if as_json or not record["error"]:
                print_result(json.dumps(record) if as_json else describe_search(record))
            tally["failed" if record["error"] else "matched" if record["matches"] else "without a match"] += 1
            advance()
    if tally.total() != 1 or inputs.skipped:
        say(totals(dict(sorted(tally.items())) | inputs.skipped))
    raise Exit(1 if tally["failed"] else 0)


def _inputs(paths: list[str]) -> "Inputs":
    from forensic_cli.inputs.discovery import Inputs
    from forensic_cli.inputs.item import STREAM

    if STREAM in paths and sys.stdin.isatty():
        raise UsageError("- reads an image from stdin: pipe one in")
    return Inputs(paths, stdin=sys.stdin.buffer if STREAM in paths else None)
