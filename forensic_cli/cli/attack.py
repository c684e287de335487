"""`forensic attack`"""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from forensic_cli.cli.options import Device, Model, NetworkOnly, Seed
from forensic_cli.cli.tables import print_table
from forensic_cli.cli.terminal import print_result, say, track
from forensic_cli.models.shipped import DEFAULT_MODEL


def _levels(text: str, metavar: str = "LEVELS") -> Any:
    return Option(metavar=metavar, help=text, rich_help_panel="Attacks")


def attack(
    target: Annotated[Path, Argument(metavar="DATASET|IMAGE", help="Any dataset that benchmark reads, or one image.")],
    out_dir: Annotated[Path, Option(file_okay=False, help="For sweep.csv, .json and .png. Finished levels are kept.")],
    jpeg: Annotated[list[str] | None, _levels("JPEG qualities, such as 50,90.")] = None,
    noise: Annotated[list[str] | None, _levels("Gaussian noise variances on a 0..1 scale, such as 0.002.")] = None,
    resize: Annotated[list[str] | None, _levels("Ratios, such as 0.5.")] = None,
    blur: Annotated[list[str] | None, _levels("Gaussian sigmas in pixels, such as 1,2.")] = None,
    median: Annotated[list[str] | None, _levels("Odd window sizes, such as 3,5.")] = None,
    chain: Annotated[
        list[str] | None, _levels("Steps in a row, such as resize:0.5+jpeg:70, or messenger. Repeatable.", "STEPS")
    ] = None,
    save_images: Annotated[bool, Option("--save-images", help="Also write the attacked images and masks.")] = False,
    as_json: Annotated[bool, Option("--json", help="Print sweep.json in place of the table.")] = False,
    model: Model = DEFAULT_MODEL,
    network_only: NetworkOnly = False,
    seed: Seed = 0,
    device: Device = "auto",
) -> None:
    """Measure how results hold up under JPEG, noise, resizing, blur and median filters. With no levels: all five."""
    from forensic_cli.evaluation.attacks import plan_attacks

    levels = {"jpeg": jpeg, "noise": noise, "resize": resize, "blur": blur, "median": median}
    attacks = plan_attacks({name: given or [] for name, given in levels.items()}, chain or [])

    from forensic_cli.datasets.examples import describe_notes
    from forensic_cli.evaluation.sweep import open_sweep
    from forensic_cli.evaluation.sweep_files import SweepFolder
    from forensic_cli.evaluation.systems import open_model
    from forensic_cli.evaluation.tables import Table, figure

    sweep = open_sweep(target, open_model(model, device, network_only), seed, track)
    folder = SweepFolder(out_dir, sweep)
    if folder.levels:
        say(f"Keeping {len(folder.levels)} finished levels in {out_dir}")
        folder.write()  # the interruption may have come between two files
    for planned in attacks:
        if not folder.has(planned):
            folder.measure(planned)
        if save_images and planned.steps:
            folder.export(planned)

    if as_json:
        print_result(json.dumps(folder.header | {"levels": folder.levels}))
    else:
        rows = [[figure(level[key]) for key in ("attack", "level", *sweep.shown)] for level in folder.levels]
        print_table(Table(sweep.name, ["Attack", "Level", *sweep.shown.values()], rows))
    notes = folder.levels[0].get("notes", {})
    for line in describe_notes(notes):
        say(f"{sweep.name}: {line}")
    raise Exit(int("image_unreadable" in notes))
