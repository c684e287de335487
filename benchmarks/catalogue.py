"""Write weights/catalogue.json, which `forensic models` shows, from benchmarks of the shipped models.

usage: python benchmarks/catalogue.py BENCHMARK.json...
"""

import json
import sys
from pathlib import Path

from forensic_cli.files import sha256_of, write_json
from forensic_cli.models.checkpoint import load_checkpoint
from forensic_cli.models.shipped import shipped_models
from forensic_cli.pipeline.bundle import open_kit

SUMMARIES = {
    "cue-net": "The most accurate. Cue-Net on DINOv2-S.",
    "cue-net-fast": "For large scans on a CPU. Cue-Net on ConvNeXt V2 Atto, distilled by Re-DTS.",
    "d-net": "For research. The D-Net paper's network, too weak for a vote: it gives only the heatmap.",
}
DATASETS = {"casia1": "CASIA v1 (part)", "columbia": "Columbia", "imd2020": "IMD2020 (part)"}
FIGURES = ("pixel_f1", "image_auc", "detection_rate", "false_alarm_rate")


def main(files):
    records = [record for file in files for record in json.loads(file.read_bytes())["datasets"]]
    measured = {(r["model"]["bundle_sha256"], r["name"]): r for r in records if r["model"]["mode"] == "detect"}
    catalogue = {}
    for name, path in shipped_models().items():
        digest, bundle = sha256_of(path), open_kit(name).identity.sha256
        catalogue[name] = {
            "summary": SUMMARIES[name],
            "measured_sha256": digest,
            "measured_bundle_sha256": bundle,
            "parameters": sum(parameter.numel() for parameter in load_checkpoint(path).network.parameters()),
            "figures": {
                title: {figure: round(measured[bundle, dataset][figure], 4) for figure in FIGURES}
                for dataset, title in DATASETS.items()
            },
        }
    write_json(path.with_name("catalogue.json"), catalogue)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(list(map(Path, sys.argv[1:])))
