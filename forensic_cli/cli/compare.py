"""`forensic compare`"""

import json
import sys
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from forensic_cli.cli.describe import describe_comparison
from forensic_cli.cli.options import Case, Examiner, Notes, Overwrite, filing
from forensic_cli.cli.terminal import print_bytes, print_result, say_error, stderr
from forensic_cli.errors import ImageError, UnrelatedError, UsageError

if TYPE_CHECKING:
    from forensic_cli.imaging.loader import Picture
    from forensic_cli.inputs.item import Input


def compare(
    original: Annotated[str, Argument(metavar="ORIGINAL", help="An image, or a container's member.")],
    suspect: Annotated[str, Argument(metavar="SUSPECT", help="What may have been made from it.")],
    mask: Annotated[str | None, Option(metavar="FILE", help="Write what changed, a PNG of 0 and 255.")] = None,
    overlay: Annotated[str | None, Option(metavar="FILE", help="Write that drawn on the suspect.")] = None,
    report: Annotated[Path | None, Option(dir_okay=False, metavar="FILE", help="Write an offline HTML page.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print the result as a JSON line.")] = False,
    case: Case = None,
    examiner: Examiner = None,
    notes: Notes = None,
    overwrite: Overwrite = False,
) -> None:
    """Show what was changed and cropped away between an original and a suspect, whatever their sizes."""
    from forensic_cli.comparison.compare import compare as compare_pictures
    from forensic_cli.files import claim, write_atomically
    from forensic_cli.inputs.item import STREAM
    from forensic_cli.outputs.comparison import CHANGED, comparison_page, comparison_record
    from forensic_cli.scan.outputs import OutputPlan, render
    from forensic_cli.scan.summaries import require_text_targets

    plan = OutputPlan({view: to for view, to in (("mask", mask), ("overlay", overlay)) if to is not None}, None)
    plan.check(1)
    require_text_targets({"--report": report})
    piping = STREAM in plan.named.values()
    if piping and (as_json or sys.stdout.isatty()):
        raise UsageError("an image on stdout needs a pipe or a redirection, and cannot share it with --json")
    if [original, suspect].count(STREAM) > (not sys.stdin.isatty()):
        raise UsageError("- reads one image from stdin: pipe one in")
    filed = filing(case, examiner, notes, report)
    items = _only_picture(original), _only_picture(suspect)
    sources = [0 if item.file == STREAM else item.file for item in items] + [str(notes)] * bool(notes)
    with claim([*plan.named_claims(), *([(report, None)] if report else [])], sources, overwrite):
        first, second = map(_loaded, items)
        try:
            found = compare_pictures(first, second)
        except UnrelatedError as error:
            say_error(str(error))
            if as_json:
                print_result(json.dumps(comparison_record(items, (first, second), None, {}) | {"error": str(error)}))
            raise Exit(1) from None
        record = comparison_record(items, (first, second), found, plan.named)
        for view, target in plan.named.items():
            data = render(view, target, second.pixels, found.mask, CHANGED)
            print_bytes(data) if target == STREAM else write_atomically(Path(target), data)
        if report:
            write_atomically(report, comparison_page(record, first, second, found, filed))
    if piping:
        stderr.print(describe_comparison(record), soft_wrap=True)
    else:
        print_result(json.dumps(record) if as_json else describe_comparison(record))


def _only_picture(path: str) -> "Input":

    from forensic_cli.inputs.discovery import Inputs

    found = [
        item for item in islice(Inputs([path], stdin=sys.stdin.buffer), 3) if item.page is None or item.name == path
    ]
    if len(found) > 1:
        raise UsageError(f"{path} holds several pictures: name one, such as {found[0].name}")
    if not found or found[0].problem:
        raise ImageError(f"{path}: {found[0].problem if found else 'it holds no picture'}")
    return found[0]


def _loaded(item: "Input") -> "Picture":
    try:
        return item.load()
    except ImageError as error:
        raise ImageError(f"{item.name}: {error}") from error
