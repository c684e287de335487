"""Where each picture's mask, heatmap and overlay go, and the guard that keeps them off the inputs."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from forensic_cli.errors import UsageError
from forensic_cli.files import refuse_to_overwrite
from forensic_cli.imaging.operations import encode, encode_png
from forensic_cli.report.overlay import VERDICT_COLOURS, draw_overlay
from forensic_cli.results import Result
from forensic_cli.scan.inputs import STREAM, Input

VIEWS = ("mask", "heatmap", "overlay")
JPEG_SUFFIXES = (".jpg", ".jpeg")


@dataclass(frozen=True)
class OutputPlan:
    named: Mapping[str, str]  # by view, for a single picture
    folder: Path | None

    def targets(self, item: Input) -> dict[str, str]:
        # The input's suffix stays in the name, so a.jpg and a.png do not collide.
        mirrored = {view: f"{self.folder / item.mirrored}.{view}.png" for view in VIEWS} if self.folder else {}
        return mirrored | dict(self.named)

    def is_output(self, path: str) -> bool:
        """An output folder inside the scanned one must not feed a scan."""
        if self.folder is None:
            return False
        real = Path(os.path.realpath(path))
        named_so = real.name.endswith(tuple(f".{view}.png" for view in VIEWS))
        return named_so and real.is_relative_to(os.path.realpath(self.folder))

    def check(self, inputs: Sequence[Input], model: Path) -> None:
        """Raise UsageError, before any work, for a plan that would lose something."""
        if self.named and len(inputs) > 1:
            raise UsageError(f"--{next(iter(self.named))} takes one image, and several were given: use --out-dir")
        if len({os.path.realpath(target) for target in self.named.values()}) < len(self.named):
            raise UsageError("--mask, --heatmap and --overlay must each go to a different place")
        sources = [0 if item.name == STREAM else item.name for item in inputs]
        targets = (target for item in inputs for target in self.targets(item).values() if target != STREAM)
        refuse_to_overwrite([*sources, model], targets)
        for view, target in self.named.items():
            allowed = (".png", *JPEG_SUFFIXES) if view == "overlay" else (".png",)
            if Path(target).suffix.lower() not in ("", *allowed):
                raise UsageError(f"--{view} {target}: the name must end in {' or '.join(allowed)}")


def render(view: str, target: str, pixels: np.ndarray, result: Result) -> bytes:
    if view != "overlay":
        return encode_png(result.mask if view == "mask" else result.heatmap)
    overlay = draw_overlay(pixels, result.mask, VERDICT_COLOURS[result.verdict])
    return encode(overlay, "JPEG", quality=92) if target.lower().endswith(JPEG_SUFFIXES) else encode_png(overlay)
