"""One image's part of the report."""

import os
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import jinja2
import numpy as np

from forensic_cli.errors import ImageError
from forensic_cli.imaging.loader import Picture, load_map, load_picture
from forensic_cli.imaging.operations import shape_of, shrink_to
from forensic_cli.outputs import views
from forensic_cli.provenance.thumbnail import load_thumbnail
from forensic_cli.provenance.wording import describe_provenance
from forensic_cli.results import DECLARED_AI, Finding, Record, ThumbnailStatus, Verdict
from forensic_cli.text import printable, shown_score

LARGE, SMALL = (1000, 320), (360, 160)  # the longest sides of the picture and of each view


@cache
def templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("forensic_cli.outputs"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(printable=printable, score=shown_score)
    return environment


def plain_card(record: Record, pictures: dict[str, Any] | None = None) -> str:
    facts = describe_provenance(record["provenance"])
    declared = record["evidence"].get(DECLARED_AI, {}).get("status") == Finding.FOUND
    return (
        templates().get_template("card.html").render(record=record, pictures=pictures, facts=facts, declared=declared)
    )


def illustrated_card(
    record: Record, picture: Picture, mask: np.ndarray | None, seen: Mapping[str, np.ndarray], compact: bool
) -> str:
    """`seen`: each detector's view. Without a mask, the regions' boxes are drawn."""
    side, view_side = SMALL if compact and record["verdict"] == Verdict.NO_EVIDENCE else LARGE
    shown = shrink_to(picture.pixels, side)
    small = shrink_to(shown, view_side)
    differs = (record["provenance"] or {}).get("thumbnail") == ThumbnailStatus.DIFFERS
    thumbnail = load_thumbnail(picture) if differs else None
    boxes = "".join("M{0},{1}H{2}V{3}H{0}Z".format(*region["box"]) for region in record["regions"])
    pictures = {
        "photo": views.data_url(shown, 70),
        "outline": boxes if mask is None else views.outline(mask, side),
        "boxed": mask is None,
        "arrows": [_arrow(copy, max(shape_of(picture.pixels)) / 36) for copy in record["copies"]],
        "views": {name: views.data_url(views.glowing(small, view), 50) for name, view in seen.items()},
        "error_levels": views.data_url(views.error_levels(picture.pixels, view_side), 40),
        "thumbnail": None if thumbnail is None else views.data_url(shrink_to(thumbnail.copy(), view_side), 80),
    }
    return plain_card(record, pictures)


def stored_card(record: Record, compact: bool) -> str | None:
    """Without analysis. None unless the file is still there, and is the one that the record is about."""
    if not record["verdict"] or not os.path.isfile(record["path"]):
        return None
    try:
        picture = load_picture(Path(record["path"]))
        if (picture.sha256, *shape_of(picture.pixels)) != (record["sha256"], record["height"], record["width"]):
            return None
        return illustrated_card(record, picture, _stored_mask(record), {}, compact)
    except (ImageError, MemoryError):
        return None


def _stored_mask(record: Record) -> np.ndarray | None:
    """A later run may have put another picture's mask there, so it must agree with the stored regions."""
    name, regions = record["files"]["mask"], record["regions"]
    if not regions or not name or not os.path.isfile(name):
        return None
    try:
        mask = load_map(Path(name))[..., 0] > 0
    except ImageError:
        return None
    stats = cv2.connectedComponentsWithStats(mask.view(np.uint8))[2][1:].tolist()
    parts = {(left, top, left + width, top + height, area) for left, top, width, height, area in stats}
    agrees = all((*region["box"], region["area"]) in parts for region in regions)
    return mask if agrees and mask.shape == (record["height"], record["width"]) else None


def _arrow(copy: dict[str, Any], head: float) -> dict[str, Any]:
    """An SVG path from the source's middle to the copy's, with a head at both ends if either may be the copy."""
    start, end = (complex(*np.reshape(copy[which], (2, 2)).mean(0)) for which in ("source", "target"))
    step = head * (end - start) / (abs(end - start) or 1)
    strokes = [[start, end], [end - step * (1 + 0.5j), end, end - step * (1 - 0.5j)]]
    if not copy["directed"]:
        strokes.append([start + step * (1 + 0.5j), start, start + step * (1 - 0.5j)])
    path = "".join("M" + " ".join(f"{z.real:.0f},{z.imag:.0f}" for z in stroke) for stroke in strokes)
    return {"path": path, "source": copy["source"]}
