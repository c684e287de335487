"""The files that `forensic benchmark --out-dir` writes."""

import re
from collections.abc import Sequence
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

from forensic_cli import __version__
from forensic_cli.evaluation import journal
from forensic_cli.evaluation.benchmark import Evaluation
from forensic_cli.evaluation.plots import roc_plot
from forensic_cli.evaluation.scoring import Row
from forensic_cli.evaluation.tables import benchmark_remarks, benchmark_tables, markdown_text, to_latex, to_markdown
from forensic_cli.files import FileKind, SealedKind, json_kind, table_kind, write_atomically, write_csv, write_json
from forensic_cli.results import SCHEMA

JSON, CSV, MARKDOWN, LATEX, ROC = "benchmark.json", "images.csv", "benchmark.md", "benchmark.tex", "roc.png"
COLUMNS = ("dataset", "model", *(field.name for field in fields(Row)))
SUMMARY, PLOT, SHEET = SealedKind("benchmark summary"), SealedKind("ROC plot"), SealedKind("contact sheet")
SUMMARY_IN_LATEX = SealedKind("benchmark summary", comment=b"%% %b\n")


def benchmark_claims(folder: Path, datasets: Sequence[str], labels: Sequence[str]) -> list[tuple[Path, FileKind]]:
    return [
        (folder / JSON, json_kind("a benchmark", "schema", "version", "seed", "datasets")),
        (folder / CSV, table_kind("a benchmark's table", COLUMNS, COLUMNS[:-1])),  # that of 0.2.0 has no content
        (folder / LATEX, SUMMARY_IN_LATEX),
        (folder / journal.JOURNAL, journal.KIND),
        (folder / MARKDOWN, SUMMARY),
        (folder / ROC, PLOT),
        *((folder / sheet_name(dataset, label), SHEET) for dataset in datasets for label in labels),
    ]


def benchmark_json(evaluations: Sequence[Sequence[Evaluation]], seed: int) -> dict[str, Any]:
    """`evaluations`: by dataset, then by system."""
    records = [evaluation.record for on_dataset in evaluations for evaluation in on_dataset]
    return {"schema": SCHEMA, "version": __version__, "seed": seed, "datasets": records}


def sheet_name(dataset: str, label: str) -> str:
    return re.sub(r"[^\w.-]+", "-", f"cases-{dataset}-{label}").strip("-") + ".png"


def write_benchmark(folder: Path, evaluations: Sequence[Sequence[Evaluation]], seed: int) -> None:
    named = {(e.record["name"], e.record["label"]): e for on_dataset in evaluations for e in on_dataset}
    write_json(folder / JSON, benchmark_json(evaluations, seed))
    rows = ({"dataset": name, "model": label, **asdict(row)} for (name, label), e in named.items() for row in e.rows)
    write_csv(folder / CSV, COLUMNS, rows)
    text = "\n".join(_markdown([e.record for e in on_dataset]) for on_dataset in evaluations)
    write_atomically(folder / MARKDOWN, SUMMARY.seal(text.encode(errors="backslashreplace")))
    tables = (table for on_dataset in evaluations for table in benchmark_tables([e.record for e in on_dataset]))
    write_atomically(folder / LATEX, SUMMARY_IN_LATEX.seal("\n".join(map(to_latex, tables)).encode()))
    curves = {f"{name}, {label}": e.record for (name, label), e in named.items()}
    write_atomically(folder / ROC, PLOT.seal(roc_plot(curves)))
    for (name, label), evaluation in named.items():
        write_atomically(folder / sheet_name(name, label), SHEET.seal(evaluation.sheet.render()))


def _markdown(records: Sequence[dict[str, Any]]) -> str:
    remarks = benchmark_remarks(records) + [f"Warning: {warning}" for warning in records[0]["warnings"]]
    listed = "".join(f"- {markdown_text(remark)}\n" for remark in remarks)
    return "\n".join([*map(to_markdown, benchmark_tables(records)), listed])
