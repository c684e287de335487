"""`forensic detect` and `forensic localize`"""

import json
import re
import sys
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from forensic_cli.cli.describe import describe_origin, describe_record
from forensic_cli.cli.options import Case, Device, Examiner, Model, Notes, filing
from forensic_cli.cli.terminal import (
    print_bytes,
    print_result,
    progress_bar,
    say,
    say_error,
    say_warning,
    stderr,
    stdout_reserved,
    totals,
)
from forensic_cli.errors import UsageError, reason
from forensic_cli.models.shipped import DEFAULT_MODEL
from forensic_cli.results import Box

if TYPE_CHECKING:
    from forensic_cli.scan.job import Outcome
    from forensic_cli.scan.scan import Scan

PICTURES, RESULTS, SCANS = "Pictures", "Results", "Large scans"
INTERRUPTED = 130


def _picture(text: str) -> Any:
    return Option(metavar="FILE", help=f"{text} For one image; - is stdout.", rich_help_panel=PICTURES)


def _file(text: str) -> Any:
    return Option(dir_okay=False, metavar="FILE", help=text, rich_help_panel=RESULTS)


def _flag(name: str, text: str, panel: str) -> Any:
    return Option(name, help=text, rich_help_panel=panel)


def _command(name: str, summary: str) -> Callable[..., None]:
    """The two commands differ only in the Analyzer method, `name`, that they call."""

    def command(
        paths: Annotated[
            list[str] | None,
            Argument(metavar="PATH...", help="Images, PDFs, ZIPs, e-mails, Office files, folders, or - for stdin."),
        ] = None,
        mask: Annotated[str | None, _picture("Write the mask, a PNG of 0 and 255.")] = None,
        heatmap: Annotated[str | None, _picture("Write each pixel's probability, a grey PNG.")] = None,
        overlay: Annotated[str | None, _picture("Write the mask drawn on the image, a PNG or JPEG.")] = None,
        out_dir: Annotated[
            Path | None,
            Option(
                file_okay=False, help="Write all three for each image, mirroring the input.", rich_help_panel=PICTURES
            ),
        ] = None,
        mark_source: Annotated[bool, _flag("--mark-source", "Mark a copy's source too.", PICTURES)] = False,
        region: Annotated[
            str | None,
            Option(metavar="L,T,R,B", help="Analyse only this part, in upright pixels.", rich_help_panel=PICTURES),
        ] = None,
        index: Annotated[
            Path | None,
            Option(metavar="DIR", help="Look each image up in this index, and compare it with its matches."),
        ] = None,
        repeats: Annotated[bool, Option(help="Find the copies within the scan.", rich_help_panel=SCANS)] = True,
        as_json: Annotated[bool, _flag("--json", "Print a JSON line per image.", RESULTS)] = False,
        output: Annotated[Path | None, _file("Write a JSON line per image, as each is finished.")] = None,
        csv: Annotated[Path | None, _file("Write a table with a row per image.")] = None,
        report: Annotated[Path | None, _file("Write one offline HTML page, most suspect first.")] = None,
        gps: Annotated[bool, _flag("--gps", "Include where each photo was taken.", RESULTS)] = False,
        metadata: Annotated[bool, _flag("--metadata", "Include all metadata.", RESULTS)] = False,
        case: Case = None,
        examiner: Examiner = None,
        notes: Notes = None,
        overwrite: Annotated[bool, _flag("--overwrite", "Replace any output, but never an input.", RESULTS)] = False,
        resume: Annotated[bool, _flag("--resume", "Keep --output's results for unchanged files.", SCANS)] = False,
        files_from: Annotated[
            str | None,
            Option(metavar="FILE", help="Read paths, by line or by NUL; - is stdin.", rich_help_panel=SCANS),
        ] = None,
        workers: Annotated[
            int | None, Option(min=1, help="Worker processes.", show_default="one a core", rich_help_panel=SCANS)
        ] = None,
        ray: Annotated[
            str | None, Option(metavar="ADDRESS", help="Scan on this Ray cluster.", rich_help_panel=SCANS)
        ] = None,
        trust_list: Annotated[
            list[Path] | None,
            Option(metavar="PEM", help="Trust these certificates for Content Credentials, beside C2PA's. Repeatable."),
        ] = None,
        model: Model = DEFAULT_MODEL,
        device: Device = "auto",
        fail_on_forged: Annotated[bool, Option("--fail-on-forged", help="Exit with 3 if any is forged.")] = False,
    ) -> None:
        from forensic_cli.inputs.discovery import Inputs
        from forensic_cli.inputs.file_list import read_names
        from forensic_cli.inputs.item import STREAM
        from forensic_cli.pipeline.bundle import open_kit
        from forensic_cli.provenance.flags import container_flags
        from forensic_cli.provenance.trust import open_trust
        from forensic_cli.reuse.store import Store
        from forensic_cli.scan.destinations import Destinations
        from forensic_cli.scan.job import Job
        from forensic_cli.scan.outputs import OutputPlan
        from forensic_cli.scan.scan import PICTURELESS, Scan

        named = {"mask": mask, "heatmap": heatmap, "overlay": overlay}
        plan = OutputPlan({view: target for view, target in named.items() if target is not None}, out_dir, overwrite)
        stdout_taken = STREAM in plan.named.values()
        if not paths and files_from is None:
            raise UsageError("give an image or a folder, or --files-from")
        if stdout_taken and (as_json or sys.stdout.isatty()):
            raise UsageError("an image on stdout needs a pipe or a redirection, and cannot share it with --json")
        if STREAM in (paths or []) and (sys.stdin.isatty() or files_from == STREAM):
            raise UsageError("- reads an image from stdin: pipe one in, and nothing else")
        destinations = Destinations(output, csv, report, resume, overwrite, filing(case, examiner, notes, report))
        if index:
            Store(index).database.close()  # a bad one is refused before any work
        job = Job(name, model, open_kit(model), device, plan, mark_source, gps, open_trust(trust_list))
        job = replace(job, region=_box(region), metadata=metadata, index=index and index.absolute(), repeats=repeats)

        with ExitStack() as stack:
            listed = None if files_from is None else read_names(_open_list(files_from, stack))
            stdin = sys.stdin.buffer if STREAM in (paths or []) else None
            inputs = Inputs(paths or [], listed, plan.is_output, stdin, lambda item: bool(container_flags(item)))
            scan = Scan(job, inputs, destinations, files_from)
            total = scan.size if scan.size is not None or listed else inputs.count
            try:
                with stdout_reserved(), progress_bar("Analysing", total) as advance:

                    def show(outcome: "Outcome") -> None:
                        _show(outcome, as_json, in_full=scan.size == 1)
                        advance()

                    scan.run(show, workers, ray)
            except KeyboardInterrupt:
                say(f"Interrupted: {_totals(scan)}." + " Add --resume to go on." * bool(output))
                raise Exit(INTERRUPTED) from None
        if scan.size != 1 or inputs.skipped or scan.kept:
            say(_totals(scan))
        failed = scan.tally["failed"] or scan.tally.keys() == {PICTURELESS}
        raise Exit(3 if fail_on_forged and scan.tally["forged"] else 1 if failed else 0)

    command.__name__, command.__doc__ = name, summary
    return command


def _box(text: str | None) -> Box | None:
    if text is None:
        return None
    found = re.fullmatch(r"(\d{1,9}),(\d{1,9}),(\d{1,9}),(\d{1,9})", text.replace(" ", ""))
    left, top, right, bottom = map(int, found.groups()) if found else (0, 0, 0, 0)
    if left >= right or top >= bottom:
        raise UsageError(f"--region {text}: give left,top,right,bottom in whole pixels, such as 800,600,1400,1100")
    return left, top, right, bottom


def _open_list(name: str, stack: ExitStack) -> Any:
    """Unbuffered, so that each name is seen as it arrives."""
    if name == "-":
        return getattr(sys.stdin.buffer, "raw", sys.stdin.buffer)
    try:
        return stack.enter_context(open(name, "rb", buffering=0))
    except OSError as error:
        raise UsageError(f"--files-from {name}: {reason(error)}") from error


def _show(outcome: "Outcome", as_json: bool, in_full: bool) -> None:
    record = outcome.record
    if record["error"]:
        say_error(f"{record['path']}: {record['error']}")
        for line in () if as_json or record["verdict"] else describe_origin(record):
            say(f"  {line}")
    for cue, evidence in record["evidence"].items():
        if evidence["error"]:
            say_warning(f"{record['path']}: the {cue} check failed: {evidence['error']}")
    if outcome.piped:
        print_bytes(outcome.piped)
        stderr.print(describe_record(record, in_full), soft_wrap=True)
    elif as_json:
        print_result(json.dumps(record))
    elif record["verdict"] and not outcome.kept:
        print_result(describe_record(record, in_full))


def _totals(scan: "Scan") -> str:
    notes = {"seen before": scan.reused, "flagged": scan.flagged, "kept from before": scan.kept}
    counts = totals(dict(sorted(scan.tally.items())) | scan.inputs.skipped)
    return "; ".join([counts, *(f"{count} {note}" for note, count in notes.items() if count)])


detect = _command(
    "detect", "Say whether each image was edited, and where. The mask is empty when there is no evidence."
)
localize = _command("localize", "Show where an edit would be, whatever the verdict: the heatmap, and its mask at 0.5.")
