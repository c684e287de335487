"""A comparison as a record, and as pictures side by side."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from forensic_cli import __version__
from forensic_cli.comparison.alignment import lay
from forensic_cli.comparison.compare import Comparison
from forensic_cli.imaging.loader import Picture
from forensic_cli.imaging.operations import resize, shape_of, shrink_to
from forensic_cli.imaging.overlay import VERDICT_COLOURS
from forensic_cli.inputs.item import Input
from forensic_cli.outputs import views
from forensic_cli.outputs.filing import Filing
from forensic_cli.outputs.rendering import render_page
from forensic_cli.outputs.views import Pictures
from forensic_cli.results import SCHEMA, Record, Verdict

CHANGED = VERDICT_COLOURS[Verdict.FORGED]
SIDE, MOST_CLOSE_UPS = 800, 6


def comparison_record(
    items: Sequence[Input], pictures: Sequence[Picture], comparison: Comparison | None, files: Mapping[str, str]
) -> Record:
    original, suspect = (
        {"path": item.name, "sha256": each.sha256, "width": each.size[0], "height": each.size[1]}
        for item, each in zip(items, pictures, strict=True)
    )
    unrelated: Record = {"changed": None, "changed_share": None, "regions": [], "overlap": None}
    return {
        "schema": SCHEMA,
        "original": original,
        "suspect": suspect,
        **(comparison.as_record() if comparison else unrelated),
        "files": {view: files.get(view) for view in ("mask", "overlay")},
        "tool": {"version": __version__, "command": "compare"},
        "error": None,
    }


def comparison_page(record: Record, original: Picture, suspect: Picture, found: Comparison, filing: Filing) -> bytes:
    photo = views.data_url(shrink_to(suspect.pixels, SIDE), 75)
    pair = pair_pictures(original, suspect, found)
    return b"".join(render_page("comparison.html", filing, record=record, photo=photo, pair=pair))


def pair_pictures(original: Picture, suspect: Picture, comparison: Comparison | None) -> Pictures:
    """The original, and each change before and after."""
    pair: Pictures = {"original": views.data_url(shrink_to(original.pixels, SIDE), 75), "outline": "", "close_ups": []}
    if comparison and comparison.changed:
        boxes = [region.box for region in comparison.regions[:MOST_CLOSE_UPS]]
        before = _in_frame_of(suspect.pixels, original.pixels, comparison.placement)
        close_ups = zip(views.close_ups(before, boxes), views.close_ups(suspect.pixels, boxes), strict=True)
        pair |= {"outline": views.outline(comparison.mask, SIDE), "close_ups": list(close_ups)}
    return pair


def _in_frame_of(suspect: np.ndarray, original: np.ndarray, placement: np.ndarray) -> np.ndarray:
    laid = lay(original, suspect, placement, math.inf)
    return resize(laid.original * laid.shared[..., None], shape_of(suspect))
