"""`forensic detect` and `forensic localize`"""

import json
import sys
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from rich.text import Text
from typer import Argument, Exit, Option

from forensic_cli.cli.options import Device, Model
from forensic_cli.cli.terminal import print_result, printable, say, say_error, stderr, track
from forensic_cli.errors import UsageError
from forensic_cli.models.shipped import DEFAULT_MODEL, locate_model

VERDICT_STYLES = {"forged": "bold red", "inconclusive": "yellow", "no-evidence": "bold"}
REGIONS_SHOWN = 5


def _picture(text: str) -> Any:
    return Option(metavar="FILE", help=f"{text} For one image; - is stdout.", rich_help_panel="Output")


def _command(name: str, summary: str) -> Callable[..., None]:
    """The two commands differ only in the Analyzer method, `name`, that they call."""

    def command(
        paths: Annotated[list[str], Argument(metavar="PATH...", help="Images, folders, or - for an image on stdin.")],
        mask: Annotated[str | None, _picture("Write the mask, a PNG of 0 and 255.")] = None,
        heatmap: Annotated[str | None, _picture("Write each pixel's probability, a grey PNG.")] = None,
        overlay: Annotated[str | None, _picture("Write the mask drawn on the image, a PNG or JPEG.")] = None,
        out_dir: Annotated[
            Path | None,
            Option(
                file_okay=False, help="Write all three for each image, mirroring the input.", rich_help_panel="Output"
            ),
        ] = None,
        as_json: Annotated[
            bool, Option("--json", help="Print a JSON line per image.", rich_help_panel="Output")
        ] = False,
        model: Model = DEFAULT_MODEL,
        device: Device = "auto",
        fail_on_forged: Annotated[bool, Option("--fail-on-forged", help="Exit with 3 if any is forged.")] = False,
    ) -> None:
        from forensic_cli.scan.inputs import STREAM, find_inputs
        from forensic_cli.scan.outputs import OutputPlan

        named = {"mask": mask, "heatmap": heatmap, "overlay": overlay}
        plan = OutputPlan({view: target for view, target in named.items() if target is not None}, out_dir)
        stdout_taken = STREAM in plan.named.values()
        if stdout_taken and (as_json or sys.stdout.isatty()):
            raise UsageError("an image on stdout needs a pipe or a redirection, and cannot share it with --json")
        if STREAM in paths and sys.stdin.isatty():
            raise UsageError("- reads an image from stdin: pipe one in")
        found, skipped = find_inputs(paths)
        inputs = [item for item in found if not plan.is_earlier_output(item)]
        plan.check(inputs, locate_model(model))

        from forensic_cli.api import Analyzer
        from forensic_cli.scan.runner import Runner

        analyzer = Analyzer(model, device)
        runner = Runner(getattr(analyzer, name), analyzer.model, plan, sys.stdin.buffer, sys.stdout.buffer)
        tally: Counter[str] = Counter()
        for item in track(inputs, "Analysing", len(inputs)):
            record = runner.record(item)
            tally.update(filter(None, [record["verdict"], record["error"] and "failed"]))
            if record["error"]:
                say_error(f"{record['path']}: {record['error']}")
            if as_json:
                print_result(json.dumps(record))
            elif record["verdict"]:
                text = _describe(record, in_full=len(inputs) == 1)
                stderr.print(text, soft_wrap=True) if stdout_taken else print_result(text)
        tally["skipped (not images, or earlier outputs)"] = skipped + len(found) - len(inputs)
        if len(found) + skipped > 1:
            say(", ".join(f"{count} {outcome}" for outcome, count in sorted(tally.items()) if count))
        raise Exit(3 if fail_on_forged and tally["forged"] else 1 if tally["failed"] else 0)

    command.__name__, command.__doc__ = name, summary
    return command


def _describe(record: dict[str, Any], in_full: bool) -> Text:
    verdict = record["verdict"]
    score = int(record["score"] * 100) / 100  # rounded down, so that only a forged picture shows 0.50
    text = Text.assemble((f"{verdict:12}", VERDICT_STYLES[verdict]), f"  {score:.2f}  ", printable(record["path"]))
    if record["frames"] > 1:
        text.append(f"  (frame {record['frame']} of {record['frames']})")
    details = [cue["summary"] for cue in record["evidence"].values() if in_full or cue["status"] == "not-applicable"]
    if in_full:
        for region in record["regions"][:REGIONS_SHOWN]:
            left, top, right, bottom = region["box"]
            share = region["area"] / (record["width"] * record["height"])
            details.append(
                f"region x {left}-{right}, y {top}-{bottom}: {share:.1%} of the picture, kind {region['kind']}"
            )
        details += [f"{view}: {path}" for view, path in record["files"].items() if path]
    for line in details:
        text.append(f"\n  {printable(line)}")
    return text


detect = _command(
    "detect", "Say whether each image was edited, and where. The mask is empty when there is no evidence."
)
localize = _command("localize", "Show where an edit would be, whatever the verdict: the heatmap, and its mask at 0.5.")
