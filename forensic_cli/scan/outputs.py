"""Where each picture's mask, heatmap and overlay go."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from forensic_cli.errors import UsageError
from forensic_cli.files import FileKind, SealedKind, real
from forensic_cli.imaging.operations import encode, encode_png
from forensic_cli.imaging.overlay import Colour, draw_overlay
from forensic_cli.inputs.item import STREAM, Input

VIEWS = {view: SealedKind(view) for view in ("mask", "heatmap", "overlay")}
JPEG_SUFFIXES = (".jpg", ".jpeg")


@dataclass(frozen=True)
class OutputPlan:
    named: Mapping[str, str]  # by view, for a single picture
    folder: Path | None
    overwrite: bool = False

    def targets(self, item: Input) -> dict[str, str]:
        # The input's suffix stays in the name, so a.jpg and a.png do not collide.
        mirrored = {view: f"{self.folder / item.mirrored}.{view}.png" for view in VIEWS} if self.folder else {}
        return mirrored | dict(self.named) if takes_named(item) else mirrored

    def named_claims(self) -> list[tuple[Path, FileKind]]:
        """The scan holds these from start to end."""
        return [(Path(target), VIEWS[view]) for view, target in self.named.items() if target != STREAM]

    def mirrored_claims(self, item: Input) -> list[tuple[Path, FileKind]]:
        """These are held only while they are written, so that several scans can fill one folder."""
        named = self.named if takes_named(item) else {}
        return [(Path(target), VIEWS[view]) for view, target in self.targets(item).items() if view not in named]

    def is_output(self, path: str) -> bool:
        """An output folder inside the scanned one must not feed a scan, nor hide a photo that is merely named so."""
        if not self.folder or not (file := real(path)).is_relative_to(real(self.folder)):
            return False
        stem, _, view = file.name.removesuffix(".png").rpartition(".")
        if view not in VIEWS or file.suffix != ".png":
            return False
        return VIEWS[view].holds(file) or all(file.with_name(f"{stem}.{each}.png").exists() for each in VIEWS)

    def check(self, count: int) -> None:
        """Raise UsageError for a plan that makes no sense for so many inputs."""
        if self.named and count > 1:
            raise UsageError(f"--{next(iter(self.named))} takes one image, and several were given: use --out-dir")
        if list(self.named.values()).count(STREAM) > 1:
            raise UsageError("--mask, --heatmap and --overlay must each go to a different place")
        for view, target in self.named.items():
            allowed = (".png", *JPEG_SUFFIXES) if view == "overlay" else (".png",)
            if Path(target).suffix.lower() not in ("", *allowed):
                raise UsageError(f"--{view} {target}: the name must end in {' or '.join(allowed)}")


def takes_named(item: Input) -> bool:
    """A TIFF's named outputs are those of its first page. A container's own error has none."""
    return not item.containers or (not item.problem and (item.page is None or item.typed))


def render(view: str, target: str, pixels: np.ndarray, values: np.ndarray, colour: Colour) -> bytes:
    """`values`: the heatmap for that view, and the mask for the others."""
    shown = draw_overlay(pixels, values, colour) if view == "overlay" else values
    as_jpeg = target.lower().endswith(JPEG_SUFFIXES)
    return VIEWS[view].seal(encode(shown, "JPEG", quality=92) if as_jpeg else encode_png(shown))
