"""Figures laid out as text, for the terminal and for Markdown alike."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from forensic_cli.datasets.examples import describe_notes
from forensic_cli.evaluation.summary import METRICS


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]


def benchmark_tables(records: Sequence[dict[str, Any]]) -> list[Table]:
    """For one dataset, with a column per record: all its images, then each kind if there are several."""
    first = records[0]
    groups = {first["name"]: list(records)}
    if len(first["by_kind"]) > 1:
        groups |= {f"{first['name']}, {kind}": [r["by_kind"][kind] for r in records] for kind in first["by_kind"]}
    header = ["Metric [95% interval]", *(record["label"] for record in records), "Trivial"]
    return [
        Table(
            f"{name}: {columns[0]['forged']} forged, {columns[0]['authentic']} authentic",
            header,
            [
                [
                    label,
                    *(_with_interval(column, metric) for column in columns),
                    figure(columns[0]["baselines"][metric]),
                ]
                for metric, label in METRICS.items()
                if columns[0][metric] is not None
            ],
        )
        for name, columns in groups.items()
    ]


def benchmark_remarks(records: Sequence[dict[str, Any]]) -> list[str]:
    """The counted irregularities, each once if all systems met it."""
    lines = [describe_notes(record["notes"]) for record in records]
    common = [line for line in lines[0] if all(line in others for others in lines)]
    own = [f"{r['label']}: {line}" for r, its in zip(records, lines, strict=True) for line in its if line not in common]
    return common + own


def figure(value: float | str | None) -> str:
    return "-" if value is None else value if isinstance(value, str) else f"{value:.3f}"


def to_markdown(table: Table) -> str:
    lines = [table.header, ["---"] * len(table.header), *table.rows]
    body = "\n".join(f"| {' | '.join(map(markdown_text, cells))} |" for cells in lines)
    return f"### {markdown_text(table.title)}\n\n{body}\n"


def markdown_text(text: str) -> str:
    return re.sub(r"([\\`*_<>|&]|(?<=\])\()", r"\\\1", " ".join(text.split()))


def _with_interval(figures: dict[str, Any], metric: str) -> str:
    interval = figures["intervals"][metric]
    return figure(figures[metric]) + (f" [{interval[0]:.3f}, {interval[1]:.3f}]" if interval else "")
