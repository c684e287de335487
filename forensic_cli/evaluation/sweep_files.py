"""A sweep's folder. It is brought up to date after every level."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from forensic_cli import __version__
from forensic_cli.errors import UsageError
from forensic_cli.evaluation import journal
from forensic_cli.evaluation.attacks import Attack
from forensic_cli.evaluation.plots import roc_plot, sweep_plot
from forensic_cli.evaluation.sweep import DatasetSweep, ImageSweep
from forensic_cli.evaluation.tables import sweep_tables, to_latex, to_markdown
from forensic_cli.files import (
    SealedKind,
    check_claims,
    claim,
    json_kind,
    table_kind,
    write_atomically,
    write_csv,
    write_json,
)
from forensic_cli.results import SCHEMA

JSON, CSV, PLOT, ATTACKED = "sweep.json", "sweep.csv", "sweep.png", "attacked"
ROC, MARKDOWN, LATEX = "sweep-roc.png", "sweep.md", "sweep.tex"
PLOT_KIND = SealedKind("sweep plot")
TABLES = {MARKDOWN: (SealedKind("sweep table"), to_markdown), LATEX: (SealedKind("sweep table", b"%% %b\n"), to_latex)}

Sweep = DatasetSweep | ImageSweep


@contextmanager
def open_sweep_folder(
    folder: Path, sweep: Sweep, models: Sequence[Path], exported: Sequence[Attack], overwrite: bool
) -> Iterator["SweepFolder"]:
    """`exported`: the attacks whose images will be saved. The lock on the sweep's files stands for those too."""
    if any(path.resolve().is_relative_to((folder / ATTACKED).resolve()) for path in sweep.inputs):
        raise UsageError(f"the input lies in {folder / ATTACKED}, where attacked images go: choose another --out-dir")
    inputs = [*sweep.inputs, *models]
    for attack in exported:
        check_claims(sweep.export_claims(attack, folder / ATTACKED / attack.slug), inputs, overwrite)
    headers = [_columns(kind, several) for kind in (DatasetSweep, ImageSweep) for several in (False, True)]
    outputs = [
        (folder / JSON, json_kind("a sweep", "schema", "version", "model", "data", "seed", "levels")),
        (folder / CSV, table_kind("a sweep's table", *headers)),
        (folder / PLOT, PLOT_KIND),
        (folder / ROC, PLOT_KIND),
        (folder / journal.JOURNAL, journal.KIND),
        *((folder / name, kind) for name, (kind, _) in TABLES.items()),
    ]
    with claim(outputs, inputs, overwrite), sweep.scorer.resuming(folder):
        yield SweepFolder(folder, sweep, overwrite)


class SweepFolder:
    def __init__(self, folder: Path, sweep: Sweep, overwrite: bool) -> None:
        self.folder, self.sweep = folder, sweep
        identities = [system.identity for system in sweep.scorer.systems]
        self.several = len(identities) > 1
        self.header = {
            "schema": SCHEMA,
            "version": __version__,
            "model": identities[0],
            "models": identities,
            "data": sweep.fingerprint(),
            "seed": sweep.seed,
        }
        self.levels: list[dict[str, Any]] = []  # by attack, then by model
        try:
            self.levels = self._earlier_levels()
        except UsageError:
            if not overwrite:
                raise

    def has(self, attack: Attack) -> bool:
        return any((level["attack"], level["level"]) == (attack.name, attack.level) for level in self.levels)

    def measure(self, attack: Attack) -> None:
        for label, figures in zip(self.sweep.scorer.labels, self.sweep.measure(attack), strict=True):
            self.levels.append({"attack": attack.name, "level": attack.level, "model": label, **figures})
        self.write()

    def export(self, attack: Attack) -> None:
        self.sweep.export(attack, self.folder / ATTACKED / attack.slug)

    def write(self) -> None:
        write_json(self.folder / JSON, self.header | {"levels": self.levels})
        write_csv(self.folder / CSV, _columns(type(self.sweep), self.several), self.levels)
        title = f"{', '.join(self.sweep.scorer.labels)} on {self.sweep.name}"
        write_atomically(self.folder / PLOT, PLOT_KIND.seal(sweep_plot(title, self.levels, self.sweep.plotted)))
        tables = sweep_tables(self.sweep.name, self.levels, self.sweep.shown, intervals=True)
        for name, (kind, written) in TABLES.items():
            write_atomically(
                self.folder / name, kind.seal("\n".join(map(written, tables)).encode(errors="backslashreplace"))
            )
        if any(level.get("roc") for level in self.levels):
            curves = {
                " ".join([each["model"]] * self.several + [each["attack"], each["level"]]): each for each in self.levels
            }
            write_atomically(self.folder / ROC, PLOT_KIND.seal(roc_plot(curves)))

    def _earlier_levels(self) -> list[dict[str, Any]]:
        file, remedy = self.folder / JSON, "add --overwrite to replace it, or choose another --out-dir"
        if not file.exists() and not (self.folder / CSV).exists():
            return []
        try:
            earlier = json.loads(file.read_bytes())
            levels = list(earlier["levels"])
            changed = [name for name, value in self.header.items() if earlier.get(name) != value]
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise UsageError(f"{self.folder} holds a sweep with no readable {JSON}: {remedy}") from error
        if changed:
            raise UsageError(f"{self.folder} holds a sweep that differs in {', '.join(changed)}: {remedy}")
        return levels


def _columns(kind: type[Sweep], several_models: bool) -> list[str]:
    return ["attack", "level", *["model"] * several_models, *kind.columns]
