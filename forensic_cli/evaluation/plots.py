"""ROC plots and robustness curves, as PNG bytes."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from forensic_cli.evaluation.attacks import NO_ATTACK, STEPS
from forensic_cli.evaluation.metrics import auc, roc_curve
from forensic_cli.evaluation.scoring import Row
from forensic_cli.report.figures import figure_png, literal


def roc_plot(curves: Mapping[str, Sequence[Row]]) -> bytes:
    """A curve for each entry that has both classes."""
    figure = Figure((6, 6), layout="constrained")
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], ":", color="grey", label="chance")
    for label, rows in curves.items():
        scores, forged = np.array([row.score for row in rows]), np.array([row.forged for row in rows])
        if (area := auc(scores, forged)) is not None:
            axes.plot(*roc_curve(scores, forged), label=f"{literal(label)} (AUC {area:.3f})")
    axes.set(xlabel="False-alarm rate", ylabel="Detection rate", xlim=(-0.01, 1), ylim=(0, 1.01), aspect="equal")
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right", fontsize="small")
    return figure_png(figure)


def sweep_plot(title: str, levels: Sequence[dict[str, Any]], metrics: Mapping[str, str]) -> bytes:
    """A panel per attack, from no attack on the left to the strongest on the right, with intervals where known."""
    clean = [level for level in levels if level["attack"] == NO_ATTACK]
    attacks = list(dict.fromkeys(level["attack"] for level in levels if level not in clean)) or [NO_ATTACK]
    columns = min(3, len(attacks))
    rows = -(-len(attacks) // columns)
    figure = Figure((max(7, 4 * columns), 3.1 * rows + 0.8), layout="constrained")
    for place, attack in enumerate(attacks, 1):
        axes = figure.add_subplot(rows, columns, place)
        points = [level for level in levels if level["attack"] == attack and level not in clean]
        if step := STEPS.get(attack):
            points.sort(key=lambda level: float(level["level"]), reverse=step.falls)
        points = clean + points
        for metric, label in metrics.items():
            values = np.array([point[metric] for point in points], float)
            if np.isnan(values).all():
                continue
            (line,) = axes.plot(values, "o-" if step else "o", label=label if place == 1 else None, markersize=4)
            bounds = np.array([point.get("intervals", {}).get(metric) or [np.nan] * 2 for point in points])
            axes.vlines(range(len(points)), *bounds.T, color=line.get_color(), alpha=0.4)
        ticks = [point["level"].replace("+", "\n") or "none" for point in points]
        axes.set_xticks(range(len(points)), ticks)
        axes.set(xlabel=step.label if step else attack, ylim=(-0.02, 1.02), xlim=(-0.4, len(points) - 0.6))
        axes.grid(alpha=0.3)
    figure.suptitle(literal(title))
    figure.legend(loc="outside lower center", ncols=len(metrics), frameon=False)
    return figure_png(figure)
