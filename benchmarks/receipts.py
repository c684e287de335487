"""Measure how often a receipt with one changed character is called forged, with that character marked.

The edits are made with Pillow, apart from the synthesiser that the networks learn from.

usage: python benchmarks/receipts.py RECEIPTS [MODEL]
"""

import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
from copies import as_jpeg
from PIL import Image, ImageDraw, ImageFont
from skimage import filters, measure

from forensic_cli.imaging.folders import list_folder
from forensic_cli.imaging.loader import load_picture

QUALITY = 90
STYLES = "copied", "typed", "erased"


def characters(image):
    """Boxes of marks that have a figure's shape, and about the usual height."""
    grey = np.asarray(image.convert("L"))
    parts = measure.regionprops(measure.label(grey < filters.threshold_otsu(grey)))
    boxes = [(left, top, right, bottom) for top, left, bottom, right in (part.bbox for part in parts)]
    boxes = [box for box in boxes if box[3] - box[1] > 8 and 0.35 < (box[2] - box[0]) / (box[3] - box[1]) < 0.9]
    usual = np.percentile([box[3] - box[1] for box in boxes] or [0], 70)
    return [box for box in boxes if 0.85 * usual < box[3] - box[1] < 1.3 * usual]


def changed(image, boxes, style, rng):
    """The picture, and the box that was changed."""
    image, (target, source) = image.copy(), (boxes[place] for place in rng.choice(len(boxes), 2, replace=False))
    left, top, right, bottom = box = target[0] - 2, target[1] - 2, target[2] + 2, target[3] + 2
    if style == "copied":
        x, y = (source[0] + source[2] - right + left) // 2, (source[1] + source[3] - bottom + top) // 2
        image.paste(image.crop((x, y, x + right - left, y + bottom - top)), box)
        return image, box
    ink, paper = (tuple(map(int, row)) for row in np.percentile(np.reshape(image.crop(box), (-1, 3)), [8, 85], axis=0))
    image.paste(paper, box)
    if style == "typed":
        font = ImageFont.load_default(1.38 * (target[3] - target[1]))
        ImageDraw.Draw(image).text(((left + right) / 2, target[3]), str(rng.integers(10)), ink, font, "ms")
    return image, box


def cases(folder: Path):
    """Each: the style or "untouched", the file, and the changed box or None."""
    for number, path in enumerate(list_folder(folder).images):
        image, rng = Image.fromarray(load_picture(path).pixels), np.random.default_rng(number)
        yield "untouched", as_jpeg(image, QUALITY), None
        if len(boxes := characters(image)) > 1:
            edited, box = changed(image, boxes, style := STYLES[number % len(STYLES)], rng)
            yield style, as_jpeg(edited, QUALITY), box


def main(folder: Path, *model: str) -> None:
    from forensic_cli import Analyzer

    analyzer, outcomes = Analyzer(*model), defaultdict(list)
    for style, content, box in cases(folder):
        result = analyzer.detect(content)
        is_marked = box is None or (result.mask[box[1] : box[3], box[0] : box[2]].mean() > 0.3 > 3 * result.mask.mean())
        for row in (style, "changed") if style in ("copied", "typed") else (style,):
            outcomes[row].append(result.verdict == "forged" and is_marked)
    for row, values in sorted(outcomes.items()):
        print(f"{row:10}{sum(values)} of {len(values)} forged ({np.mean(values):.0%})")


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(Path(sys.argv[1]), *sys.argv[2:])
