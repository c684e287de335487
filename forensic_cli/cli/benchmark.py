"""`forensic benchmark`"""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from forensic_cli.cli.options import Device, NetworkOnly, Seed
from forensic_cli.cli.tables import print_table
from forensic_cli.cli.terminal import print_result, say, say_warning, track
from forensic_cli.files import refuse_to_overwrite, require_writable_folder
from forensic_cli.models.shipped import DEFAULT_MODEL
from forensic_cli.text import printable


def benchmark(
    paths: Annotated[
        list[Path],
        Argument(
            metavar="DATASET...",
            help="CASIA v1 or v2, Columbia, COVERAGE or IMD2020 as published; a folder with images/ and masks/; "
            "an IMDLBenCo .json list; or a manifest.csv.",
        ),
    ],
    model: Annotated[
        list[str] | None, Option(metavar="NAME|FILE", help="Repeat it to compare.", show_default=DEFAULT_MODEL)
    ] = None,
    predictions: Annotated[
        list[Path] | None,
        Option(exists=True, file_okay=False, help="Another tool's grey heatmaps, named like the images. Repeatable."),
    ] = None,
    network_only: NetworkOnly = False,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object in place of the tables.")] = False,
    out_dir: Annotated[
        Path | None,
        Option(file_okay=False, help="Write JSON, a per-image CSV, Markdown, a ROC plot and contact sheets."),
    ] = None,
    seed: Seed = 0,
    device: Device = "auto",
) -> None:
    """Score models, or another tool's heatmaps, on labelled datasets."""
    from forensic_cli.datasets.layouts import open_dataset
    from forensic_cli.evaluation import benchmark_files as files
    from forensic_cli.evaluation.answers import System
    from forensic_cli.evaluation.benchmark import evaluate
    from forensic_cli.evaluation.predictions import SavedPredictions
    from forensic_cli.evaluation.tables import benchmark_remarks, benchmark_tables

    datasets = [open_dataset(path) for path in paths]
    saved = [SavedPredictions(folder, datasets) for folder in predictions or []]
    systems: list[System] = list(saved)
    if model or not saved:
        from forensic_cli.evaluation.systems import open_model

        systems[:0] = [open_model(name, device, network_only) for name in model or [DEFAULT_MODEL]]
    names = _distinct([dataset.name for dataset in datasets])
    labels = _distinct([s.identity["name"] + " (network)" * (s.identity["mode"] == "network") for s in systems])
    if out_dir:
        written = [files.JSON, files.CSV, files.MARKDOWN, files.ROC]
        written += [files.sheet_name(name, label) for name in names for label in labels]
        inputs = [file for group in [d.files() for d in datasets] + [s.files for s in saved] for file in group]
        refuse_to_overwrite(inputs, (out_dir / name for name in written))
        require_writable_folder(out_dir)

    evaluations = []
    incomplete = False
    for name, dataset in zip(names, datasets, strict=True):
        evaluations.append(evaluate(dataset, systems, seed, track))
        records = [evaluation.record for evaluation in evaluations[-1]]
        for record, label in zip(records, labels, strict=True):
            record.update(name=name, label=label)
            incomplete |= bool(record["notes"].keys() & {"image_unreadable", "prediction_missing"})
        if out_dir:
            files.write_benchmark(out_dir, evaluations, seed)
        for table in [] if as_json else benchmark_tables(records):
            print_table(table)
        for remark in benchmark_remarks(records):
            (say if as_json else print_result)(printable(f"{name}: {remark}"))
        for warning in records[0]["warnings"]:
            say_warning(f"{name}: {warning}")
    if as_json:
        print_result(json.dumps(files.benchmark_json(evaluations, seed)))
    else:
        print_result('Trivial: an all-white mask, and "forged" for every image.')
    raise Exit(int(incomplete))


def _distinct(names: Sequence[str]) -> list[str]:
    return [f"{name} #{place}" if names.count(name) > 1 else name for place, name in enumerate(names, 1)]
