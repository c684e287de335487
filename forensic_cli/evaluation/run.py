"""A whole benchmark, for the command and for programs."""

import os
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from forensic_cli.datasets.layouts import open_dataset
from forensic_cli.evaluation import benchmark_files as files
from forensic_cli.evaluation.benchmark import evaluate
from forensic_cli.evaluation.predictions import SavedPredictions
from forensic_cli.evaluation.scorer import distinct, open_scorer
from forensic_cli.files import claim
from forensic_cli.models.shipped import DEFAULT_MODEL
from forensic_cli.pipeline.bundle import network_file
from forensic_cli.progress import Track, untracked

AnyPath = str | os.PathLike[str]


def benchmark(
    *paths: AnyPath,
    models: Sequence[AnyPath] = (),
    predictions: Sequence[AnyPath] = (),
    network_only: bool = False,
    out_dir: AnyPath | None = None,
    overwrite: bool = False,
    workers: int | None = None,
    seed: int = 0,
    device: str = "auto",
    track: Track = untracked,
    on_dataset: Callable[[list[dict[str, Any]]], None] = lambda _: None,
) -> dict[str, Any]:
    """What `forensic benchmark --json` prints. `on_dataset` gets each dataset's entries as they are finished."""
    datasets, folder = [open_dataset(Path(path)) for path in paths], Path(out_dir) if out_dir else None
    saved = [SavedPredictions(Path(each), datasets) for each in predictions]
    chosen = [os.fspath(model) for model in models] or ([] if saved else [DEFAULT_MODEL])
    names = distinct([dataset.name for dataset in datasets])
    count = sum(len(dataset.examples) for dataset in datasets)
    inputs = [file for group in [d.files() for d in datasets] + [s.files for s in saved] for file in group]
    evaluations = []
    with (
        open_scorer(chosen, saved, device, network_only, count, workers) as scorer,
        claim(
            files.benchmark_claims(folder, names, scorer.labels) if folder else [],
            [*inputs, *map(network_file, chosen)],
            overwrite,
        ),
        scorer.resuming(folder) if folder and not saved else nullcontext(),  # saved heatmaps may have changed
    ):
        for name, dataset in zip(names, datasets, strict=True):
            evaluations.append(evaluate(dataset, scorer, seed, track))
            records = [evaluation.record for evaluation in evaluations[-1]]
            for record, label in zip(records, scorer.labels, strict=True):
                record.update(name=name, label=label)
            if folder:
                files.write_benchmark(folder, evaluations, seed)
            on_dataset(records)
    return files.benchmark_json(evaluations, seed)
