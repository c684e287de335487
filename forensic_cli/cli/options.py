"""Options that several commands share."""

import shlex
import sys
from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from forensic_cli.errors import UsageError
from forensic_cli.models.shipped import DEFAULT_MODEL
from forensic_cli.outputs.filing import Filing, read_notes

Device = Annotated[Literal["auto", "cpu", "cuda", "mps"], Option(help="Where the network runs; auto prefers a GPU.")]
Model = Annotated[
    str, Option(metavar="NAME|FILE", help="A shipped model, a bundle from fit, or a .safetensors checkpoint.")
]
Models = Annotated[
    list[str] | None, Option(metavar="NAME|FILE", help="Repeat it to compare.", show_default=DEFAULT_MODEL)
]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace whatever is in an output's place, except an input.")]
Workers = Annotated[int | None, Option(min=1, help="Worker processes.", show_default="one a core")]
Seed = Annotated[int, Option(min=0, help="The same seed gives the same output.")]
Objects = Annotated[
    Path | None,
    Option(
        exists=True,
        help="Object outlines: a COCO JSON file, or a folder of masks named like the photos. "
        "An *instances*.json among the photos, or masks/ beside images/, is found by itself.",
    ),
]
NetworkOnly = Annotated[
    bool,
    Option("--network-only", help="Score one bare pass of the network, with its image head at 0.5, as papers do."),
]
FILING = "Filing the report"
Case = Annotated[str | None, Option(metavar="NAME", help="The case, printed on every page.", rich_help_panel=FILING)]
Examiner = Annotated[str | None, Option(metavar="NAME", help="Who answers for it.", rich_help_panel=FILING)]
Notes = Annotated[
    Path | None,
    Option(exists=True, dir_okay=False, metavar="FILE", help="Plain text, in UTF-8.", rich_help_panel=FILING),
]


def filing(case: str | None, examiner: str | None, notes: Path | None, report: Path | None) -> Filing:
    if not report and (case or examiner or notes):
        raise UsageError("--case, --examiner and --notes go into the report: add --report")
    return Filing(case, examiner, read_notes(notes) if notes else None, notes, shlex.join(["forensic", *sys.argv[1:]]))
