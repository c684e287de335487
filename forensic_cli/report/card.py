"""One image's part of the report."""

from functools import cache
from typing import Any

import jinja2
import numpy as np

from forensic_cli.imaging.loader import Picture
from forensic_cli.imaging.operations import shrink_to
from forensic_cli.provenance.thumbnail import load_thumbnail
from forensic_cli.provenance.wording import describe_provenance
from forensic_cli.report import views
from forensic_cli.results import Result, ThumbnailStatus, Verdict
from forensic_cli.text import printable, shown_score

LARGE, SMALL = (1000, 320), (360, 160)  # the longest sides of the picture and of each view
CUE_TITLES = {
    "network": "Network",
    "copy-move": "Copy-move",
    "jpeg-grid": "JPEG grid",
    "double-jpeg": "Double JPEG",
    "demosaicing": "Sensor pattern",
    "noise": "Noise",
}


@cache
def templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("forensic_cli.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(printable=printable, score=shown_score)
    return environment


def plain_card(record: dict[str, Any], pictures: dict[str, Any] | None = None) -> str:
    facts = describe_provenance(record["provenance"])
    return (
        templates().get_template("card.html").render(record=record, pictures=pictures, facts=facts, titles=CUE_TITLES)
    )


def illustrated_card(record: dict[str, Any], picture: Picture, result: Result, compact: bool) -> str:
    side, view_side = SMALL if compact and result.verdict is Verdict.NO_EVIDENCE else LARGE
    shown = shrink_to(picture.pixels, side)
    small = shrink_to(shown, view_side)
    thumbnail = load_thumbnail(picture) if result.provenance.thumbnail is ThumbnailStatus.DIFFERS else None
    pictures = {
        "photo": views.data_url(shown, 70),
        "outline": views.outline(result.mask, side),
        "arrows": [_arrow(copy, max(result.mask.shape) / 36) for copy in record["copies"]],
        "views": {name: views.data_url(views.glowing(small, view), 50) for name, view in result.views.items()},
        "error_levels": views.data_url(views.error_levels(picture.pixels, view_side), 40),
        "thumbnail": None if thumbnail is None else views.data_url(shrink_to(thumbnail.copy(), view_side), 80),
    }
    return plain_card(record, pictures)


def _arrow(copy: dict[str, Any], head: float) -> dict[str, Any]:
    """An SVG path from the source's middle to the copy's, with a head at both ends if either may be the copy."""
    start, end = (complex(*np.reshape(copy[which], (2, 2)).mean(0)) for which in ("source", "target"))
    step = head * (end - start) / (abs(end - start) or 1)
    strokes = [[start, end], [end - step * (1 + 0.5j), end, end - step * (1 - 0.5j)]]
    if not copy["directed"]:
        strokes.append([start + step * (1 + 0.5j), start, start + step * (1 - 0.5j)])
    path = "".join("M" + " ".join(f"{z.real:.0f},{z.imag:.0f}" for z in stroke) for stroke in strokes)
    return {"path": path, "source": copy["source"]}
