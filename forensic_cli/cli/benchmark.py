"""`forensic benchmark`"""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from forensic_cli.cli.options import Device, Models, NetworkOnly, Overwrite, Seed, Workers
from forensic_cli.cli.tables import print_table
from forensic_cli.cli.terminal import print_result, say, say_warning, track
from forensic_cli.files import claim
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
    model: Models = None,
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
    overwrite: Overwrite = False,
    workers: Workers = None,
    seed: Seed = 0,
    device: Device = "auto",
) -> None:
    """Score models, or another tool's heatmaps, on labelled datasets."""
    from forensic_cli.datasets.layouts import open_dataset
    from forensic_cli.evaluation import benchmark_files as files
    from forensic_cli.evaluation.benchmark import evaluate
    from forensic_cli.evaluation.predictions import SavedPredictions
    from forensic_cli.evaluation.scorer import distinct, open_scorer
    from forensic_cli.pipeline.bundle import network_file

    datasets = [open_dataset(path) for path in paths]
    saved = [SavedPredictions(folder, datasets) for folder in predictions or []]
    models = model or ([] if saved else [DEFAULT_MODEL])
    names = distinct([dataset.name for dataset in datasets])
    count = sum(len(dataset.examples) for dataset in datasets)
    inputs = [file for group in [d.files() for d in datasets] + [s.files for s in saved] for file in group]
    evaluations = []
    incomplete = False
    with (
        open_scorer(models, saved, device, network_only, count, workers) as scorer,
        claim(
            files.benchmark_claims(out_dir, names, scorer.labels) if out_dir else [],
            [*inputs, *map(network_file, models)],
            overwrite,
        ),
    ):
        for name, dataset in zip(names, datasets, strict=True):
            evaluations.append(evaluate(dataset, scorer, seed, track))
            records = [evaluation.record for evaluation in evaluations[-1]]
            for record, label in zip(records, scorer.labels, strict=True):
                record.update(name=name, label=label)
                incomplete |= bool(record["notes"].keys() & {"image_unreadable", "prediction_missing"})
            if out_dir:
                files.write_benchmark(out_dir, evaluations, seed)
            _show(name, records, as_json)
    if as_json:
        print_result(json.dumps(files.benchmark_json(evaluations, seed)))
    else:
        print_result('Trivial: an all-white mask, and "forged" for every image.')
    raise Exit(int(incomplete))


def _show(name: str, records: Sequence[dict[str, Any]], as_json: bool) -> None:
    from forensic_cli.evaluation.tables import benchmark_remarks, benchmark_tables

    for table in [] if as_json else benchmark_tables(records):
        print_table(table)
    for remark in benchmark_remarks(records):
        (say if as_json else print_result)(printable(f"{name}: {remark}"))
    for warning in records[0]["warnings"]:
        say_warning(f"{name}: {warning}")
