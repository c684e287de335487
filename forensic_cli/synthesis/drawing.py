"""Drawing text, symbols and shapes on a picture, as programs do."""

import string
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from forensic_cli.imaging.operations import Shape, resize, shape_of, to_uint8
from forensic_cli.synthesis.chance import pick

Colour = Sequence[float] | np.ndarray
Font = ImageFont.FreeTypeFont

WHITE, BLACK = (255, 255, 255), (0, 0, 0)
# They come with matplotlib, so every machine draws the same samples.
SANS = ("DejaVuSans", "DejaVuSans-Bold", "DejaVuSans-Oblique", "cmss10")
MONO = ("DejaVuSansMono", "DejaVuSansMono-Bold", "cmtt10")
SERIF = ("DejaVuSerif", "DejaVuSerif-Bold", "STIXGeneral", "STIXGeneralBol", "STIXGeneralItalic", "cmb10")
FONTS = SANS + MONO + SERIF
SYMBOLS = [*range(0x2600, 0x2670), *range(0x2729, 0x274B), *range(0x2794, 0x27AF), *range(0x1F600, 0x1F620)]


class Canvas:
    def __init__(self, pixels: np.ndarray) -> None:
        self.pixels = pixels.copy()
        self.height, self.width = self.shape = shape_of(pixels)
        self.covered = np.zeros(self.shape, bool)  # all that was drawn on

    @classmethod
    def blank(cls, shape: Shape, colour: Colour) -> "Canvas":
        return cls(np.asarray(Image.new("RGB", shape[::-1], tuple(to_uint8(np.array(colour)).tolist()))))

    def stamp(self, ink: np.ndarray, x: float, y: float, paint: Colour, opacity: float = 1) -> None:
        """`ink`: h×w uint8 coverage, whose corner goes to (x, y). `paint`: a colour, or h×w×3 pixels."""
        left, top = round(x), round(y)
        rows = slice(max(0, top), min(self.height, top + ink.shape[0]))
        columns = slice(max(0, left), min(self.width, left + ink.shape[1]))
        if rows.start >= rows.stop or columns.start >= columns.stop:
            return
        own = np.s_[rows.start - top : rows.stop - top, columns.start - left : columns.stop - left]
        paint = np.asarray(paint)
        layer = paint[own] if paint.ndim == 3 else np.full((*ink[own].shape, 3), to_uint8(paint))
        share = ink[own] * np.float32(opacity / 255)
        self.pixels[rows, columns] = cv2.blendLinear(layer, self.pixels[rows, columns], share, 1 - share)
        self.covered[rows, columns] |= ink[own] > 40

    def box(
        self, x: float, y: float, shape: Sequence[float], paint: Colour, radius: float = 0, opacity: float = 1
    ) -> None:
        self.stamp(box_ink(shape, radius), x, y, paint, opacity)

    def photo(self, x: float, y: float, shape: Sequence[float], pixels: np.ndarray, radius: float = 0) -> None:
        ink = box_ink(shape, radius)
        self.stamp(ink, x, y, resize(pixels, shape_of(ink)))

    def stroke(self, lines: Sequence[np.ndarray], width: float, paint: Colour, opacity: float = 1) -> None:
        """`lines`: each N×2, of (x, y). A width of 0 fills them."""
        corner = np.floor(np.vstack(lines).min(0) - width - 2)
        points = [np.rint(16 * (line - corner)).astype(np.int32) for line in lines]
        ink = np.zeros((np.vstack(points).max(0) // 16 + int(width) + 3)[::-1], np.uint8)
        if width:
            cv2.polylines(ink, points, False, 255, max(1, round(width)), cv2.LINE_AA, 4)
        else:
            cv2.fillPoly(ink, points, 255, cv2.LINE_AA, 4)
        self.stamp(ink, corner[0], corner[1], paint, opacity)


def box_ink(shape: Sequence[float], radius: float = 0) -> np.ndarray:
    height, width = (max(1, round(side)) for side in shape)
    sheet = Image.new("L", (width, height))
    ImageDraw.Draw(sheet).rounded_rectangle((0, 0, width - 1, height - 1), int(radius), 255)
    return cv2.blur(np.asarray(sheet), (2, 2)) if radius else np.asarray(sheet)


def text_ink(text: str, font: Font, margin: int = 0) -> np.ndarray:
    sheet = Image.new("L", (int(font.getlength(text)) + 2 * margin + 2, sum(font.getmetrics()) + 2 * margin))
    ImageDraw.Draw(sheet).text((margin, margin), text, 255, font)
    return np.asarray(sheet)


def symbol_ink(rng: np.random.Generator, size: float) -> np.ndarray:
    return text_ink(chr(rng.choice(SYMBOLS)), font_named(SANS[int(rng.integers(2))], max(6, int(size))))


def turned(ink: np.ndarray, degrees: float) -> np.ndarray:
    return np.asarray(Image.fromarray(ink).rotate(degrees, Image.Resampling.BILINEAR, expand=True))


def any_colour(rng: np.random.Generator) -> np.ndarray:
    """A bright one, as a program's palette offers."""
    hsv = np.array([[[rng.integers(180), rng.integers(150, 256), rng.integers(150, 256)]]], np.uint8)
    return cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB)[0, 0]


def any_word(rng: np.random.Generator) -> str:
    alphabet = pick(rng, {string.ascii_lowercase: 3, string.ascii_uppercase: 2, string.digits + ".,": 3})
    return "".join(alphabet[index] for index in rng.integers(len(alphabet), size=rng.integers(2, 8)))


def any_phrase(rng: np.random.Generator, words: int) -> str:
    """Common letters recur, as in any language."""
    letters = "eeeettaaooiinnsshrdlcumwfgypbvk"
    drawn = (rng.integers(len(letters), size=rng.integers(2, 9)) for _ in range(words))
    return " ".join("".join(letters[index] for index in word) for word in drawn).capitalize()


def any_font(rng: np.random.Generator, size: float, names: Sequence[str] = FONTS) -> Font:
    return font_named(names[int(rng.integers(len(names)))], max(6, int(size)))


@lru_cache(maxsize=400)
def font_named(name: str, size: int) -> Font:
    import matplotlib

    file = Path(matplotlib.get_data_path()) / "fonts" / "ttf" / f"{name}.ttf"
    return ImageFont.truetype(file, size, layout_engine=ImageFont.Layout.BASIC)
