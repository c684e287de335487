"""`forensic benchmark`"""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from forensic_cli.cli.options import Device, Models, NetworkOnly, Overwrite, Seed, Workers
from forensic_cli.cli.tables import print_table
from forensic_cli.cli.terminal import print_result, say, say_warning, track
from forensic_cli.text import printable


def benchmark(
    paths: Annotated[
        list[Path],
        Argument(
            metavar="DATASET...",
            help="CASIA v1 or v2, Columbia, COVERAGE or IMD2020 as published; a folder with images/ and masks/; "
            "real/ and fake/; an IMDLBenCo .json list; or a manifest.csv.",
        ),
    ],
    model: Models = None,
    predictions: Annotated[
        list[Path] | None,
        Option(exists=True, file_okay=False, help="Another tool's grey heatmaps, named like the images. Repeatable."),
    ] = None,
    network_only: NetworkOnly = False,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object in place of the tables.")] = False,
    out_dir: Annotated[
        Path | None,
        Option(file_okay=False, help="Write JSON, CSV, Markdown, LaTeX and plots. A stopped run goes on from there."),
    ] = None,
    overwrite: Overwrite = False,
    workers: Workers = None,
    seed: Seed = 0,
    device: Device = "auto",
) -> None:
    """Score models, or another tool's heatmaps, on labelled datasets."""
    from forensic_cli.evaluation.run import benchmark as run_benchmark

    result = run_benchmark(
        *paths,
        models=model or (),
        predictions=predictions or (),
        network_only=network_only,
        out_dir=out_dir,
        overwrite=overwrite,
        workers=workers,
        seed=seed,
        device=device,
        track=track,
        on_dataset=lambda records: _show(records[0]["name"], records, as_json),
    )
    print_result(json.dumps(result) if as_json else 'Trivial: an all-white mask, and "forged" for every image.')
    raise Exit(
        int(any(entry["notes"].keys() & {"image_unreadable", "prediction_missing"} for entry in result["datasets"]))
    )


def _show(name: str, records: Sequence[dict[str, Any]], as_json: bool) -> None:
    from forensic_cli.evaluation.tables import benchmark_remarks, benchmark_tables

    for table in [] if as_json else benchmark_tables(records):
        print_table(table)
    for remark in benchmark_remarks(records):
        (say if as_json else print_result)(printable(f"{name}: {remark}"))
    for warning in records[0]["warnings"]:
        say_warning(f"{name}: {warning}")
