"""`forensic models`"""

import json
from typing import Annotated, Any

from typer import Option

from forensic_cli.cli.tables import print_table
from forensic_cli.cli.terminal import print_result
from forensic_cli.models.shipped import DEFAULT_MODEL, catalogue, identify_model, shipped_models


def models(as_json: Annotated[bool, Option("--json", help="Print a JSON line per model.")] = False) -> None:
    """List the models that ship, with their sizes and measured figures."""
    from forensic_cli.evaluation.tables import Table

    described = catalogue()
    entries: list[dict[str, Any]] = [
        {"name": name, "default": name == DEFAULT_MODEL, "path": str(path), "bytes": path.stat().st_size}
        | {"sha256": identify_model(path).sha256}
        | described[name]
        for name, path in shipped_models().items()
        if name in described
    ]
    if as_json:
        for entry in entries:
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
