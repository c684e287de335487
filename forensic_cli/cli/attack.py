"""`forensic attack`"""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from forensic_cli.cli.options import Device, Models, NetworkOnly, Overwrite, Seed, Workers
from forensic_cli.cli.tables import print_table
from forensic_cli.cli.terminal import print_result, say, track
from forensic_cli.models.shipped import DEFAULT_MODEL


def _levels(text: str, metavar: str = "LEVELS") -> Any:
    return Option(metavar=metavar, help=text, rich_help_panel="Attacks")


def attack(
    target: Annotated[Path, Argument(metavar="DATASET|IMAGE", help="Any dataset that benchmark reads, or one image.")],
    out_dir: Annotated[
        Path, Option(file_okay=False, help="For the tables and plots. A stopped run goes on from there.")
    ],
    jpeg: Annotated[list[str] | None, _levels("JPEG qualities, such as 50,90.")] = None,
    noise: Annotated[list[str] | None, _levels("Gaussian noise variances on a 0..1 scale, such as 0.002.")] = None,
    resize: Annotated[list[str] | None, _levels("Ratios, such as 0.5.")] = None,
    blur: Annotated[list[str] | None, _levels("Gaussian sigmas in pixels, such as 1,2.")] = None,
    median: Annotated[list[str] | None, _levels("Odd window sizes, such as 3,5.")] = None,
    chain: Annotated[
        list[str] | None,
        _levels(
            "Steps such as gamma:0.8+jpeg:90; messenger; or honest, for all changes and overlays. Repeatable.",
            "STEPS",
        ),
    ] = None,
    save_images: Annotated[bool, Option("--save-images", help="Also write the attacked images and masks.")] = False,
    as_json: Annotated[bool, Option("--json", help="Print sweep.json in place of the table.")] = False,
    model: Models = None,
    network_only: NetworkOnly = False,
    overwrite: Overwrite = False,
    workers: Workers = None,
    seed: Seed = 0,
    device: Device = "auto",
) -> None:
    """Measure how results hold up under JPEG, noise, resizing, blur and median filters. With no levels: all five."""
    from forensic_cli.evaluation.attacks import plan_attacks

    levels = {"jpeg": jpeg, "noise": noise, "resize": resize, "blur": blur, "median": median}
    attacks = plan_attacks({name: given or [] for name, given in levels.items()}, chain or [])

    from forensic_cli.datasets.examples import describe_notes
    from forensic_cli.datasets.layouts import LIST_READERS, open_dataset
    from forensic_cli.evaluation.scorer import open_scorer
    from forensic_cli.evaluation.sweep import DatasetSweep, ImageSweep
    from forensic_cli.evaluation.sweep_files import open_sweep_folder
    from forensic_cli.evaluation.tables import sweep_tables
    from forensic_cli.pipeline.bundle import network_file

    models = model or [DEFAULT_MODEL]
    dataset = open_dataset(target) if target.is_dir() or target.suffix.lower() in LIST_READERS else None
    count = len(dataset.examples) if dataset else 1
    exported = [planned for planned in attacks if save_images and planned.steps]
    with open_scorer(models, [], device, network_only, count, workers) as scorer:
        sweep = DatasetSweep(dataset, scorer, seed, track) if dataset else ImageSweep(target, scorer, seed)
        with open_sweep_folder(out_dir, sweep, list(map(network_file, models)), exported, overwrite) as folder:
            if folder.levels:
                say(f"Keeping {len(folder.levels) // len(models)} finished levels in {out_dir}")
                folder.write()  # the interruption may have come between two files
            for planned in attacks:
                if not folder.has(planned):
                    folder.measure(planned)
                if planned in exported:
                    folder.export(planned)

    if as_json:
        print_result(json.dumps(folder.header | {"levels": folder.levels}))
    else:
        print_table(sweep_tables(sweep.name, folder.levels, sweep.shown, intervals=False)[0])
    notes = folder.levels[0].get("notes", {})
    for line in describe_notes(notes):
        say(f"{sweep.name}: {line}")
    raise Exit(int("image_unreadable" in notes))
