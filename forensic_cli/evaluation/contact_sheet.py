"""A picture of a system's best and worst cases. Only their thumbnails are kept."""

from collections import defaultdict
from pathlib import PurePosixPath

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from forensic_cli.evaluation.scoring import Row
from forensic_cli.imaging.operations import encode_png, resize, resize_mask, shape_of, shrink_to
from forensic_cli.imaging.overlay import draw_overlay

CASES = 6
CELL, CAPTION, HEADING, GAP = 220, 34, 30, 8
TRUTH_COLOUR = (0, 220, 90)
BEST, WORST, ALARMING = "Best localized", "Worst localized", "Most suspect authentic images"


class ContactSheet:
    def __init__(self) -> None:
        self._cases: dict[str, list[tuple[float, Row]]] = defaultdict(list)
        self._thumbnails: dict[str, np.ndarray] = {}  # by image

    def consider(self, row: Row, pictures: tuple[np.ndarray, np.ndarray | None, np.ndarray] | None) -> None:
        """`pictures`: the image, its truth and its heatmap. A row that came without them may come again."""
        ranks = {} if row.forged else {ALARMING: row.score}
        if row.pixel_f1 is not None:
            ranks = {BEST: row.pixel_f1, WORST: -row.pixel_f1}
        for group, rank in ranks.items():
            cases = self._cases[group]
            if all(row.image != known.image for _, known in cases):
                cases[:] = sorted([*cases, (rank, row)], key=lambda case: -case[0])[:CASES]
        shown = self._shown()
        self._thumbnails = {image: small for image, small in self._thumbnails.items() if image in shown}
        if pictures and row.image in shown:
            self._thumbnails[row.image] = _thumbnail(*pictures)

    def lacking(self) -> set[str]:
        return self._shown() - self._thumbnails.keys()

    def _shown(self) -> set[str]:
        return {row.image for cases in self._cases.values() for _, row in cases}

    def render(self) -> bytes:
        shown = {
            group: [
                (row, self._thumbnails[row.image]) for _, row in self._cases[group] if row.image in self._thumbnails
            ]
            for group in (BEST, WORST, ALARMING)
        }
        groups = [group for group, cases in shown.items() if cases]
        heights = [HEADING + max(len(case[1]) for case in shown[group]) + CAPTION + GAP for group in groups]
        page = Image.new("RGB", (CASES * (CELL + GAP) + GAP, HEADING + sum(heights)), "white")
        pen, large, small = ImageDraw.Draw(page), ImageFont.load_default(16), ImageFont.load_default(12)
        pen.text((GAP, GAP), "Above: the image, with the true edit in green. Below: the heatmap.", "black", small)
        top = HEADING
        for group, height in zip(groups, heights, strict=True):
            pen.text((GAP, top + 6), group, "black", large)
            for column, (row, thumbnail) in enumerate(shown[group]):
                left = GAP + column * (CELL + GAP)
                page.paste(Image.fromarray(thumbnail), (left, top + HEADING))
                pen.text((left, top + HEADING + len(thumbnail) + 2), _caption(row), "black", small)
            top += height
        return encode_png(np.asarray(page))


def _thumbnail(pixels: np.ndarray, truth: np.ndarray | None, heatmap: np.ndarray) -> np.ndarray:
    small = shrink_to(pixels, CELL)
    shape = shape_of(small)
    if truth is not None:
        small = draw_overlay(small, resize_mask(truth, shape), TRUTH_COLOUR)
    return np.vstack([small, np.dstack([resize(heatmap, shape)] * 3)])


def _caption(row: Row) -> str:
    name = PurePosixPath(row.image).name.encode("unicode_escape").decode()[-30:]
    f1 = "" if row.pixel_f1 is None else f"F1 {row.pixel_f1:.2f}, "
    return f"{name}\n{f1}score {row.score:.2f}, {row.verdict}"
