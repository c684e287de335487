"""A sweep's folder. It is brought up to date after every level, so an interruption loses only the level in hand."""

import json
from pathlib import Path
from typing import Any

from forensic_cli import __version__
from forensic_cli.errors import UsageError
from forensic_cli.evaluation.attacks import Attack
from forensic_cli.evaluation.plots import sweep_plot
from forensic_cli.evaluation.sweep import DatasetSweep, ImageSweep
from forensic_cli.files import refuse_to_overwrite, require_writable_folder, write_atomically, write_csv, write_json
from forensic_cli.results import SCHEMA

JSON, CSV, PLOT, ATTACKED = "sweep.json", "sweep.csv", "sweep.png", "attacked"


class SweepFolder:
    def __init__(self, folder: Path, sweep: DatasetSweep | ImageSweep) -> None:
        self.folder, self.sweep = folder, sweep
        self.header = {
            "schema": SCHEMA,
            "version": __version__,
            "model": sweep.system.identity,
            "data": sweep.fingerprint(),
            "seed": sweep.seed,
        }
        refuse_to_overwrite(sweep.inputs, (folder / name for name in (JSON, CSV, PLOT)))
        if any(path.resolve().is_relative_to((folder / ATTACKED).resolve()) for path in sweep.inputs):
            raise UsageError(
                f"the input lies in {folder / ATTACKED}, where attacked images go: choose another --out-dir"
            )
        require_writable_folder(folder)
        self.levels = self._earlier_levels()

    def has(self, attack: Attack) -> bool:
        return any((level["attack"], level["level"]) == (attack.name, attack.level) for level in self.levels)

    def measure(self, attack: Attack) -> None:
        self.levels.append({"attack": attack.name, "level": attack.level, **self.sweep.measure(attack)})
        self.write()

    def export(self, attack: Attack) -> None:
        self.sweep.export(attack, self.folder / ATTACKED / attack.slug)

    def write(self) -> None:
        write_json(self.folder / JSON, self.header | {"levels": self.levels})
        write_csv(self.folder / CSV, ["attack", "level", *self.sweep.columns], self.levels)
        title = f"{self.sweep.system.identity['name']} on {self.sweep.name}"
        write_atomically(self.folder / PLOT, sweep_plot(title, self.levels, self.sweep.plotted))

    def _earlier_levels(self) -> list[dict[str, Any]]:
        file = self.folder / JSON
        if not file.exists() and not (self.folder / CSV).exists():
            return []
        try:
            earlier = json.loads(file.read_bytes())
            changed = [name for name, value in self.header.items() if earlier[name] != value]
            levels = list(earlier["levels"])
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise UsageError(
                f"{self.folder} holds a sweep with no readable {JSON}: choose another --out-dir"
            ) from error
        if changed:
            raise UsageError(
                f"{self.folder} holds a sweep that differs in {', '.join(changed)}: choose another --out-dir"
            )
        return levels
