"""The pictures of one image's part of the report."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np

from forensic_cli.comparison.compare import compare
from forensic_cli.errors import ImageError, UnrelatedError
from forensic_cli.imaging.loader import Picture, load_map
from forensic_cli.imaging.operations import shape_of, shrink_to
from forensic_cli.inputs.item import Input
from forensic_cli.inputs.revisit import find_again, load_unchanged
from forensic_cli.outputs import views
from forensic_cli.outputs.comparison import pair_pictures
from forensic_cli.outputs.views import Pictures
from forensic_cli.provenance.thumbnail import load_thumbnail
from forensic_cli.results import Record, ThumbnailStatus, Verdict

LARGE, SMALL = (1000, 320), (360, 160)  # the longest sides of the picture and of each view
TINY = 0.06  # of the picture's longer side; a smaller region gets a ring


def card_pictures(
    record: Record,
    item: Input,
    picture: Picture,
    mask: np.ndarray | None,
    seen: Mapping[str, np.ndarray],
    pairs: Mapping[str, Pictures],
    compact: bool,
) -> Pictures:
    """`seen`: each detector's view. Without a mask, the regions' boxes are drawn. `pairs`: by hash, those of its
    matches that are at hand."""
    is_suspect = record["verdict"] != Verdict.NO_EVIDENCE
    side, view_side = SMALL if compact and not (is_suspect or record["matches"] or item.cover) else LARGE
    shown, longest = shrink_to(picture.pixels, side), max(picture.size)
    small = shrink_to(shown, view_side)
    differs = (record["provenance"] or {}).get("thumbnail") == ThumbnailStatus.DIFFERS
    thumbnail = load_thumbnail(picture) if differs else None
    boxes = [region["box"] for region in record["regions"]]
    photo = views.data_url(shown, 70)
    return {
        "photo": photo,
        "small": photo if side == SMALL[0] else views.data_url(shrink_to(shown, SMALL[0]), 60),
        "outline": views.boxed(boxes) if mask is None else views.outline(mask, side),
        "boxed": mask is None,
        "rings": [_circle(box, longest) for box in boxes if _circle(box, 0)[1] < TINY * longest / 2],
        "arrows": [_arrow(copy, longest) for copy in record["copies"]],
        "close_ups": _close_ups(record, picture.pixels) if is_suspect else [],
        "views": {name: views.data_url(views.glowing(small, view), 50) for name, view in seen.items()},
        "error_levels": views.data_url(views.error_levels(picture.pixels, view_side), 40),
        "thumbnail": None if thumbnail is None else views.data_url(shrink_to(thumbnail.copy(), LARGE[1]), 80),
        "page": item.cover and views.encoded_url(item.cover.page, "jpeg"),
        "pairs": _with_stored_pairs(dict(pairs), record, picture),
    }


def stored_pictures(record: Record, item: Input | None, compact: bool) -> Pictures | None:
    """Without analysis. None unless the picture is the one that the record is about."""
    picture = load_unchanged(item, record["sha256"])
    if not item or not picture or shape_of(picture.pixels) != (record["height"], record["width"]):
        return None
    try:
        return card_pictures(record, item, picture, _stored_mask(record), {}, {}, compact)
    except MemoryError:
        return None


def _close_ups(record: Record, pixels: np.ndarray) -> list[Pictures]:
    """Each region that is not the whole picture, followed by what it was copied from."""
    whole, wanted = record["width"] * record["height"], []
    for number, region in enumerate(record["regions"], 1):
        if region["area"] < 0.9 * whole:
            wanted.append((f"Region {number}", region["box"]))
            copies = [copy for copy in record["copies"] if _holds_middle(region["box"], copy["target"])]
            wanted += [("Its source" if copy["directed"] else "Its twin", copy["source"]) for copy in copies[:1]]
    crops = views.close_ups(pixels, [box for _, box in wanted])
    return [crop | {"label": label} for (label, _), crop in zip(wanted, crops, strict=True)]


def _with_stored_pairs(pairs: dict[str, Pictures], record: Record, picture: Picture) -> dict[str, Pictures]:
    for match in record["matches"]:
        if match["sha256"] not in pairs and (
            original := find_again(match.get("location") or match["path"], match["sha256"])
        ):
            comparison = None
            with suppress(UnrelatedError):
                comparison = compare(original, picture)
            pairs[match["sha256"]] = pair_pictures(original, picture, comparison)
    return pairs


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


def _holds_middle(box: Sequence[int], other: Sequence[int]) -> bool:
    middle = _circle(other, 0)[0]
    return box[0] <= middle.real <= box[2] and box[1] <= middle.imag <= box[3]


def _circle(box: Sequence[int], longest: int) -> tuple[complex, float]:
    """Around a box, and clear of it by a little of the picture's longer side."""
    first, second = complex(*box[:2]), complex(*box[2:])
    return (first + second) / 2, abs(second - first) / 2 + longest / 80


def _arrow(copy: Record, longest: int) -> Pictures:
    """An SVG path from the source to the copy, with a head at both ends if either may be the copy. It covers neither,
    unless they lie too close."""
    (start, start_radius), (end, end_radius) = (_circle(copy[which], longest) for which in ("source", "target"))
    length = abs(end - start) or 1
    way, head = (end - start) / length, min(longest / 36, length / 5)
    room = min(1, 0.7 * length / (start_radius + end_radius))
    start, end, step = start + way * start_radius * room, end - way * end_radius * room, way * head
    strokes = [[start, end], [end - step * (1 + 0.5j), end, end - step * (1 - 0.5j)]]
    if not copy["directed"]:
        strokes.append([start + step * (1 + 0.5j), start, start + step * (1 - 0.5j)])
    path = "".join("M" + " ".join(f"{z.real:.0f},{z.imag:.0f}" for z in stroke) for stroke in strokes)
    return {"path": path, "source": views.boxed([copy["source"]])}
