"""A picture of a system's best and worst cases. Only their thumbnails are kept."""

from collections import defaultdict
from pathlib import PurePosixPath

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from forensic_cli.evaluation.scoring import Row
from forensic_cli.imaging.operations import encode_png, resize, resize_mask, shape_of, shrink_to
from forensic_cli.outputs.overlay import draw_overlay

CASES = 6
CELL, CAPTION, HEADING, GAP = 220, 34, 30, 8
TRUTH_COLOUR = (0, 220, 90)
BEST, WORST, ALARMING = "Best localized", "Worst localized", "Most suspect authentic images"


class ContactSheet:
    def __init__(self) -> None:
        self._cases: dict[str, list[tuple[float, Row, np.ndarray]]] = defaultdict(list)

    def consider(self, row: Row, pixels: np.ndarray, truth: np.ndarray | None, heatmap: np.ndarray) -> None:
        ranks = {} if row.forged else {ALARMING: row.score}
        if row.pixel_f1 is not None:
            ranks = {BEST: row.pixel_f1, WORST: -row.pixel_f1}
        for group, rank in ranks.items():
            cases = self._cases[group]
            if len(cases) < CASES or rank > cases[-1][0]:
                cases.append((rank, row, _thumbnail(pixels, truth, heatmap)))
                cases.sort(key=lambda case: -case[0])
                del cases[CASES:]

    def render(self) -> bytes:
        groups = [group for group in (BEST, WORST, ALARMING) if self._cases.get(group)]
        heights = [HEADING + max(len(case[2]) for case in self._cases[group]) + CAPTION + GAP for group in groups]
        page = Image.new("RGB", (CASES * (CELL + GAP) + GAP, HEADING + sum(heights)), "white")
        pen, large, small = ImageDraw.Draw(page), ImageFont.load_default(16), ImageFont.load_default(12)
        pen.text((GAP, GAP), "Above: the image, with the true edit in green. Below: the heatmap.", "black", small)
        top = HEADING
        for group, height in zip(groups, heights, strict=True):
            pen.text((GAP, top + 6), group, "black", large)
            for column, (_, row, thumbnail) in enumerate(self._cases[group]):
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
