"""ROC plots and robustness curves, as PNG bytes."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from forensic_cli.evaluation.attacks import NO_ATTACK, STEPS
from forensic_cli.outputs.figures import figure_png, literal

MODEL_STYLES = (("-", "o"), ("--", "s"), (":", "^"), ("-.", "D"))  # line and marker; the colour is the metric's


def roc_plot(curves: Mapping[str, dict[str, Any]]) -> bytes:
    """A curve for each summary that has both classes."""
    figure = Figure((6, 6), layout="constrained")
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], ":", color="grey", label="chance")
    for label, summary in curves.items():
        if summary.get("roc"):
            axes.plot(*np.transpose(summary["roc"]), label=f"{literal(label)} (AUC {summary['image_auc']:.3f})")
    axes.set(xlabel="False-alarm rate", ylabel="Detection rate", xlim=(-0.01, 1), ylim=(0, 1.01), aspect="equal")
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right", fontsize="small")
    return figure_png(figure)


def sweep_plot(title: str, levels: Sequence[dict[str, Any]], metrics: Mapping[str, str]) -> bytes:
    """A panel per attack, from no attack on the left to the strongest on the right, with intervals where known."""
    clean = [level for level in levels if level["attack"] == NO_ATTACK]
    attacks = list(dict.fromkeys(level["attack"] for level in levels if level not in clean)) or [NO_ATTACK]
    models = list(dict.fromkeys(level["model"] for level in levels))
    columns = min(3, len(attacks))
    rows = -(-len(attacks) // columns)
    figure = Figure((max(7, 4 * columns), 3.1 * rows + 0.8 + 0.7 * (len(models) > 1)), layout="constrained")
    for place, attack in enumerate(attacks, 1):
        axes = figure.add_subplot(rows, columns, place)
        points = [level for level in levels if level["attack"] == attack and level not in clean]
        if step := STEPS.get(attack):
            points.sort(key=lambda level: float(level["level"]), reverse=step.falls)
        for model, (line, marker) in zip(models, cycle(MODEL_STYLES), strict=False):
            own = [point for point in clean + points if point["model"] == model]
            for colour, (metric, label) in enumerate(metrics.items()):
                values = np.array([point[metric] for point in own], float)
                if np.isnan(values).all():
                    continue
                name = label + f",{literal(model)}" * (len(models) > 1) if place == 1 else None
                axes.plot(values, marker + (line if step else ""), color=f"C{colour}", label=name, markersize=4)
                bounds = np.array([point.get("intervals", {}).get(metric) or [np.nan] * 2 for point in own])
                axes.vlines(range(len(own)), *bounds.T, color=f"C{colour}", alpha=0.4)
        ticks = [point["level"].replace("+", "\n") or "none" for point in own]
        axes.set_xticks(range(len(ticks)), ticks)
        axes.set(xlabel=step.label if step else attack, ylim=(-0.02, 1.02), xlim=(-0.4, len(ticks) - 0.6))
        axes.grid(alpha=0.3)
    figure.suptitle(literal(title))
    figure.legend(loc="outside lower center", ncols=len(models) if len(models) > 1 else len(metrics), frameon=False)
    return figure_png(figure)
