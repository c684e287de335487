"""Figures laid out as text, for the terminal, Markdown and LaTeX alike."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from forensic_cli.datasets.examples import describe_notes
from forensic_cli.evaluation.summary import METRICS
from forensic_cli.text import printable


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]


def benchmark_tables(records: Sequence[dict[str, Any]]) -> list[Table]:
    """For one dataset, with a column per record: all its images, then each kind and content if there are several."""
    first = records[0]
    groups = {first["name"]: list(records)}
    for part in ("by_kind", "by_content"):
        if len(first[part]) > 1:
            groups |= {f"{first['name']}, {key}": [record[part][key] for record in records] for key in first[part]}
    labels = [record["label"] for record in records]
    header = ["Metric [95% interval]", *labels, *(f"{label} - {labels[0]}" for label in labels[1:]), "Trivial"]
    return [
        Table(
            f"{name}: {columns[0]['forged']} forged, {columns[0]['authentic']} authentic",
            header,
            [
                [
                    label,
                    *(_with_interval(column, metric) for column in columns),
                    *(_with_interval(column["differences"], metric) for column in columns[1:]),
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


def to_latex(table: Table) -> str:
    """With the booktabs package."""
    header, *rows = (" & ".join(map(_latex_text, cells)) + r" \\" for cells in (table.header, *table.rows))
    opening = r"\begin{table}", r"\centering", rf"\caption{{{_latex_text(table.title)}}}"
    columns = rf"\begin{{tabular}}{{l{'c' * (len(table.header) - 1)}}}"
    body = r"\toprule", header, r"\midrule", *rows, r"\bottomrule"
    return "\n".join([*opening, columns, *body, r"\end{tabular}", r"\end{table}", ""])


def sweep_tables(
    name: str, levels: Sequence[dict[str, Any]], metrics: Mapping[str, str], intervals: bool
) -> list[Table]:
    """A row for each level and model. With `intervals`, a second table compares the models with the first."""
    several = len({level["model"] for level in levels}) > 1
    keys = {"attack": "Attack", "level": "Level"} | ({"model": "Model"} if several else {})

    def row(level: dict[str, Any], figures: dict[str, Any]) -> list[str]:
        cells = (
            _with_interval(figures, key) if intervals and "intervals" in figures else figure(figures[key])
            for key in metrics
        )
        return [*(figure(level[key]) for key in keys), *cells]

    header = [*keys.values(), *metrics.values()]
    compared = [row(level, level["differences"]) for level in levels if intervals and level.get("differences")]
    first = Table(name, header, [row(level, level) for level in levels])
    return [first, Table(f"{name}, less {levels[0]['model']}", header, compared)] if compared else [first]


def markdown_text(text: str) -> str:
    return re.sub(r"([\\`*_<>|&]|(?<=\])\()", r"\\\1", " ".join(text.split()))


def _latex_text(text: str) -> str:
    spelt = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "[": "{[}", "*": "{*}"}
    spelt |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"} | {
        each: "\\" + each for each in "&%$#_{}"
    }
    return "".join(spelt.get(character, character) for character in printable(" ".join(text.split())))


def _with_interval(figures: dict[str, Any], metric: str) -> str:
    interval = figures["intervals"][metric]
    return figure(figures.get(metric)) + (f" [{interval[0]:.3f}, {interval[1]:.3f}]" if interval else "")
