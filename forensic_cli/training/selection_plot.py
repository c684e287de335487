"""How often Re-DTS chose each teacher, by kind of forgery."""

from collections.abc import Sequence
from typing import Any

from matplotlib.figure import Figure

from forensic_cli.outputs.figures import figure_png, literal


def selection_plot(log: Sequence[dict[str, Any]]) -> bytes:
    teachers = list(log[-1]["selection"])
    kinds = sorted({kind for entry in log for kind in entry["selection"][teachers[0]]})
    figure = Figure((max(6, 3.2 * len(kinds)), 3.6), layout="constrained")
    panels = figure.subplots(1, len(kinds), sharey=True, squeeze=False)[0]
    for axes, kind in zip(panels, kinds, strict=True):
        entries = [entry for entry in log if kind in entry["selection"][teachers[0]]]
        for teacher in teachers:
            rates = [entry["selection"][teacher][kind] for entry in entries]
            axes.plot([entry["step"] for entry in entries], rates, ".-", label=literal(teacher))
        axes.set(title=kind, xlabel="Step", ylim=(-0.02, 1.02))
    panels[0].set_ylabel("Selection rate")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)
    return figure_png(figure)
