"""`forensic models`"""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option, Typer

from forensic_cli.cli.tables import print_table
from forensic_cli.cli.terminal import print_result, say
from forensic_cli.errors import UsageError
from forensic_cli.files import claim
from forensic_cli.models.bases import LARGE_MODELS, bases_of, install
from forensic_cli.models.shipped import DEFAULT_MODEL, catalogue, identify_model, shipped_models

models = Typer()


@models.callback(invoke_without_command=True)
def show(
    context: Context,
    as_json: Annotated[bool, Option("--json", help="Print a JSON line per shipped model.")] = False,
    include_large: Annotated[bool, Option("--large", help="With --json: those to download too.")] = False,
) -> None:
    """List the models, with their sizes and measured figures, or download a large one."""
    if context.invoked_subcommand:
        return
    from forensic_cli.evaluation.tables import Table

    described = catalogue()
    entries: list[dict[str, Any]] = [
        {"name": name, "default": name == DEFAULT_MODEL, "path": str(path), "bytes": path.stat().st_size}
        | {"sha256": identify_model(path).sha256}
        | described[name]
        for name, path in shipped_models().items()
        if name in described
    ]
    large: list[dict[str, Any]] = [
        {"name": name, "summary": summary, "downloaded": all(base.path.is_file() for base in bases_of(name))}
        for name, summary in LARGE_MODELS.items()
    ]
    if as_json:
        for entry in entries + large * include_large:
            print_result(json.dumps(entry))
        return
    rows = [
        ["File", *(f"{entry['bytes'] / 1e6:.1f} MB" for entry in entries)],
        ["Parameters", *(f"{entry['parameters'] / 1e6:.1f} M" for entry in entries)],
    ]
    for dataset in entries[0]["figures"] if entries else ():
        measured = [entry["figures"][dataset] for entry in entries]
        rows.append([f"{dataset}: pixel F1", *(f"{each['pixel_f1']:.2f}" for each in measured)])
        rows.append(["  image AUC", *(f"{each['image_auc']:.2f}" for each in measured)])
        rows.append(["  forgeries called forged", *(f"{each['detection_rate']:.0%}" for each in measured)])
        rows.append(["  authentic called forged", *(f"{each['false_alarm_rate']:.1%}" for each in measured)])
    names = [entry["name"] + " (default)" * entry["default"] for entry in entries]
    print_table(Table("Shipped models, through detect", ["", *names], rows))
    for entry in entries:
        print_result(f"{entry['name']}: {entry['summary']}")
    for entry in large:
        state = "Downloaded." if entry["downloaded"] else f"First run `forensic models download {entry['name']}`."
        print_result(f"{entry['name']}: {entry['summary']} {state}")


@models.command()
def download(
    name: Annotated[str, Argument(help=f"One of: {', '.join(LARGE_MODELS)}.")],
    local: Annotated[
        Path | None,
        Option("--from", metavar="DIR", help="A folder with copies of the hub's files, in place of the network."),
    ] = None,
) -> None:
    """Fetch the pretrained encoders that a large model needs, and check them. Analysis stays offline."""
    if name not in LARGE_MODELS:
        why = "ships whole and needs no download" if name in shipped_models() else "is no model"
        raise UsageError(f"{name} {why}: those to download are {', '.join(LARGE_MODELS)}")

    from forensic_cli.models.checkpoint import has_base

    with claim([(base.path, None) for base in bases_of(name)], overwrite=True):
        for base in (base for base in bases_of(name) if not has_base(base)):
            say(f"Reading {base.hub_name}, {base.size / 1e6:,.0f} MB, from {local or 'huggingface.co'}")
            install(base, local)
    say(f"{name} is ready: give it to --model. Its encoders are in {bases_of(name)[0].path.parent}")
