"""What people add to a picture for all to see. None of it is a forgery."""

import math
from collections.abc import Callable

import cv2
import numpy as np

from forensic_cli.imaging.operations import blur, grow, resize, shape_of
from forensic_cli.synthesis.chance import log_uniform, pick
from forensic_cli.synthesis.drawing import (
    BLACK,
    MONO,
    SANS,
    WHITE,
    Canvas,
    Colour,
    any_colour,
    any_font,
    any_phrase,
    any_word,
    box_ink,
    symbol_ink,
    text_ink,
    turned,
)
from forensic_cli.synthesis.scene import Edit

# The corners of each digit's strokes on a seven-segment display, numbered in reading order.
SEGMENTS = ("015401", "15", "013245", "0132354", "02315", "102354", "104532", "015", "2015423", "320154")


def add_overlay(rng: np.random.Generator, pixels: np.ndarray, kind: str | None = None, size: float = 1) -> Edit:
    """The picture, and where it is covered. Without `kind`, any one or two. `size` scales the marks."""
    canvas = Canvas(pixels)
    for name in [kind] if kind else [pick(rng, ODDS) for _ in range(pick(rng, {1: 3, 2: 1}))]:
        OVERLAYS[name](rng, canvas, size * math.sqrt(canvas.covered.size) / 100)
    return canvas.pixels, canvas.covered


def _watermark(rng: np.random.Generator, canvas: Canvas, unit: float) -> None:
    style = pick(rng, {"corner": 2, "across": 3, "tiled": 2.5})
    size = unit * (log_uniform(rng, 5, 20) if style == "across" else log_uniform(rng, 2.5, 8))
    text = pick(rng, {"": 2, "© ": 1, "www.": 0.5, "@": 0.5}) + _words(rng, int(rng.integers(1, 3)))
    ink = _lettering(rng, text, size) if rng.random() < 0.85 else symbol_ink(rng, 2 * size)
    if style != "corner" and rng.random() < 0.6:
        ink = turned(ink, rng.uniform(15, 45) * pick(rng, {1: 3, -1: 1}))
    colour = pick(rng, {WHITE: 6, BLACK: 1, (128, 128, 128): 1.5, tuple(any_colour(rng)): 1})
    if canvas.pixels[::16, ::16].mean() > 215 and colour == WHITE:
        colour = (110, 110, 110)  # white would not show on paper
    opacity = rng.uniform(0.25, 0.8)
    if style != "tiled":
        canvas.stamp(ink, *_place(rng, canvas, ink, "corner" if style == "corner" else "middle"), colour, opacity)
        return
    down, across = (int(side * rng.uniform(0.9, 1.8) + 2 * size) for side in ink.shape)
    stagger = pick(rng, {0: 1, across // 2: 1})
    for row, y in enumerate(range(-int(rng.integers(down)), canvas.height, down)):
        for x in range(-(row % 2) * stagger - across // 4, canvas.width, across):
            canvas.stamp(ink, x, y, colour, opacity)


def _date_stamp(rng: np.random.Generator, canvas: Canvas, unit: float) -> None:
    day, month, year, hour, minute = rng.integers((1, 1, 1995, 0, 0), (29, 13, 2030, 24, 60))
    text = pick(rng, {"/": 1, "-": 1, ".": 1, " ": 1}).join(
        [f"{day:02}", f"{month:02}", str(year)][:: rng.choice((1, -1))]
    )
    text += f" {hour:02}:{minute:02}" * (rng.random() < 0.6)
    size = unit * log_uniform(rng, 2.2, 7)
    ink = _segments(text, size) if rng.random() < 0.3 else _lettering(rng, text, size, MONO + SANS)
    colour = pick(rng, {(255, 150, 20): 3, (255, 230, 0): 1.5, (255, 40, 20): 1, WHITE: 3})
    _write(rng, canvas, ink, *_place(rng, canvas, ink, "corner"), colour)


def _caption(rng: np.random.Generator, canvas: Canvas, unit: float) -> None:
    size = unit * log_uniform(rng, 2.8, 11)
    font, colour = any_font(rng, size, SANS) if rng.random() < 0.6 else any_font(rng, size), _marker(rng, white=6)
    lines = [
        text_ink(_words(rng, int(rng.integers(1, 6))), font, int(size / 5)) for _ in range(pick(rng, {1: 3, 2: 1}))
    ]
    width = max(line.shape[1] for line in lines)
    ink = np.vstack([np.pad(line, ((0, 0), (0, width - line.shape[1]))) for line in lines])
    x, y = _place(rng, canvas, ink, pick(rng, {"edge": 3, "corner": 1, "anywhere": 1.5}))
    ground = pick(rng, {"none": 4, "band": 2.5, "label": 2.5})
    if ground == "none":
        _write(rng, canvas, ink, x, y, colour)
        return
    paint, pad = pick(rng, {BLACK: 4, WHITE: 2, tuple(any_colour(rng)): 2}), size * rng.uniform(0, 0.4)
    left, width = (0, canvas.width) if ground == "band" else (round(x - pad), round(width + 2 * pad))
    radius = pick(rng, {0: 1, size / 3: ground == "label"})
    canvas.box(left, y - pad, (len(ink) + 2 * pad, width), paint, radius, pick(rng, {1: 1, rng.uniform(0.4, 0.85): 1}))
    canvas.stamp(ink, x, y, BLACK if np.mean(paint) > 150 else WHITE)


def _logo(rng: np.random.Generator, canvas: Canvas, unit: float) -> None:
    size, opacity = unit * log_uniform(rng, 5, 22), pick(rng, {1: 2, rng.uniform(0.5, 0.9): 1})
    badge = box_ink(
        (size, size * pick(rng, {1: 2, rng.uniform(1.2, 2.5): 1})), size * pick(rng, {0: 1, 0.2: 1, 0.5: 2})
    )
    x, y = _place(rng, canvas, badge, pick(rng, {"corner": 4, "anywhere": 1}))
    if rng.random() < 0.35:
        return _clip_art(rng, canvas, x, y, size, opacity)
    paint, colour = _marker(rng, white=2, red=1), _marker(rng, white=4, red=0)
    if rng.random() < 0.7:
        canvas.stamp(badge, x, y, paint, opacity)
        colour = colour if np.abs(np.subtract(colour, paint, dtype=float)).sum() > 200 else 255 - np.array(paint)
    mark = (
        symbol_ink(rng, size * 0.8) if rng.random() < 0.5 else _lettering(rng, any_word(rng)[:3].upper(), size * 0.45)
    )
    canvas.stamp(mark, x + (badge.shape[1] - mark.shape[1]) / 2, y + (size - len(mark)) / 2, colour, opacity)
    if rng.random() < 0.4:
        name = _lettering(rng, _words(rng, 1), size * rng.uniform(0.3, 0.6))
        left = x + badge.shape[1] * 1.1 if x < canvas.width / 2 else x - name.shape[1] - size * 0.1
        canvas.stamp(name, left, y + (size - len(name)) / 2, pick(rng, {WHITE: 1, tuple(paint): 1}), opacity)


def _clip_art(rng: np.random.Generator, canvas: Canvas, x: float, y: float, size: float, opacity: float = 1) -> None:
    """A mascot or a crest: overlapping shapes in a few inks, often outlined."""
    inks, outlined = [_marker(rng, white=2, red=1) for _ in range(rng.integers(2, 6))], rng.random() < 0.55
    for part in range(rng.integers(3, 14)):
        corners = rng.normal(0, 0.25 / (1 + part / 4), (int(rng.integers(3, 7)), 2)) + rng.uniform(0.3, 0.7, 2)
        line = np.vstack([corners, corners[:1]]).clip(0, 1) * size + (x, y)
        line = cv2.resize(line, (2, 40), interpolation=cv2.INTER_CUBIC) if rng.random() < 0.6 else line
        canvas.stroke([line], pick(rng, {0: 4, size / 25: 1}), inks[part % len(inks)], opacity)
        if outlined:
            canvas.stroke([line], size / 70, (25, 25, 25), opacity)


def _sticker(rng: np.random.Generator, canvas: Canvas, unit: float) -> None:
    """An emoji, a star or a code: a few clean colours."""
    size, style = unit * log_uniform(rng, 6, 26), pick(rng, {"face": 2, "star": 1.5, "symbol": 2, "code": 1, "art": 2})
    disc = box_ink((size, size), size / 2)
    x, y = _place(rng, canvas, disc, "anywhere")
    if style == "face":
        shades = np.linspace((255, 235, 90), pick(rng, {(250, 160, 20): 2, (255, 235, 90): 1}), len(disc))
        canvas.stamp(disc, x, y, np.repeat(shades[:, None], disc.shape[1], 1).astype(np.uint8))
        features = [_oval(0.35, 0.38, 0.03, 0.06), _oval(0.65, 0.38, 0.03, 0.06), _oval(0.5, 0.58, 0.25, 0.18)[:24]]
        canvas.stroke([line * size + (x, y) for line in features], size / 14, (90, 50, 10))
    elif style == "star":
        count = 2 * int(rng.integers(4, 14))
        tips = np.exp(2j * np.pi * np.arange(count) / count) * np.resize([1, rng.uniform(0.4, 0.8)], count) * size / 2
        canvas.stroke([np.column_stack([tips.real + x, tips.imag + y]) + size / 2], 0, any_colour(rng))
    elif style == "art":
        _clip_art(rng, canvas, x, y, size)
    elif style == "symbol":
        _write(rng, canvas, symbol_ink(rng, size), x, y, _marker(rng, white=1))
    else:
        cells = np.pad(rng.integers(2, size=(21, 21), dtype=np.uint8) * 255, 2, constant_values=255)
        canvas.photo(x, y, disc.shape, np.dstack([np.kron(cells, np.ones((4, 4), np.uint8))] * 3))


def _arrow(rng: np.random.Generator, canvas: Canvas, unit: float) -> None:
    tip = complex(*rng.uniform(0.2, 0.8, 2) * canvas.shape[::-1])
    back = unit * log_uniform(rng, 10, 40) * np.exp(2j * np.pi * rng.random())
    colour, wide = _marker(rng), rng.uniform(0.12, 0.25)

    def placed(points: list[complex]) -> np.ndarray:
        return (tip + back * np.array(points, complex)).view(float).reshape(-1, 2)

    width = unit * log_uniform(rng, 0.5, 2.2)
    if rng.random() < 0.5:
        canvas.stroke([placed([1, 0]), placed([0.28 + wide * 1j, 0, 0.28 - wide * 1j])], width, colour)
        return
    half = [0.35 + wide * 1j, 0.35 + wide * 1j * (neck := rng.uniform(0.15, 0.5)), 1 + wide * 1j * neck]
    outline = placed([0, *half, *np.conj(half[::-1]), 0])
    canvas.stroke([outline], 0, colour)
    if rng.random() < 0.3:
        canvas.stroke([outline], width / 3, pick(rng, {WHITE: 1, BLACK: 1}))


def _ring(rng: np.random.Generator, canvas: Canvas, unit: float) -> None:
    """An oval or a frame around something, by tool or by hand."""
    radii = unit * log_uniform(rng, 5, 25) * rng.uniform(0.7, 1.4, 2)
    line = _oval(0, 0, 1, 1)
    if (style := pick(rng, {"oval": 3, "frame": 2, "freehand": 1.5})) == "frame":
        line = np.array([(-1.0, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)])
    elif style == "freehand":
        line = line * (1 + rng.normal(0, 0.015, (len(line), 1)).cumsum(0))
    centre = rng.uniform(0.2, 0.8, 2) * canvas.shape[::-1]
    canvas.stroke([line * radii + centre], unit * log_uniform(rng, 0.4, 2), _marker(rng))


def _scribble(rng: np.random.Generator, canvas: Canvas, unit: float) -> None:
    """A pen's or a highlighter's."""
    steps = rng.normal(0, unit * log_uniform(rng, 3, 12), (int(rng.integers(2, 9)), 2)).cumsum(0)
    path = cv2.resize(steps, (2, 60), interpolation=cv2.INTER_CUBIC) + rng.uniform(0.2, 0.8, 2) * canvas.shape[::-1]
    if rng.random() < 0.3:
        canvas.stroke([path], unit * rng.uniform(2, 6), any_colour(rng), rng.uniform(0.3, 0.6))
    else:
        canvas.stroke([path], unit * log_uniform(rng, 0.5, 3.5), _marker(rng))


def _redaction(rng: np.random.Generator, canvas: Canvas, unit: float) -> None:
    """Plain to see, unlike paint in the colour of its surroundings."""
    colour = pick(rng, {BLACK: 6, WHITE: canvas.pixels[::16, ::16].mean() < 170, tuple(any_colour(rng)): 1})
    for _ in range(pick(rng, {1: 4, 2: 1, 3: 1})):
        height = unit * log_uniform(rng, 2.5, 13)
        bar = box_ink((height, min(height * log_uniform(rng, 1, 8), unit * 55)), pick(rng, {0: 5, height / 4: 1}))
        canvas.stamp(bar, *_place(rng, canvas, bar, "anywhere"), colour)


def _mosaic(rng: np.random.Generator, canvas: Canvas, unit: float) -> None:
    """A face or a number plate, made unreadable."""
    height = unit * log_uniform(rng, 7, 25)
    ink = box_ink((min(height, canvas.height), min(height * log_uniform(rng, 0.8, 3), canvas.width)))
    left, top = (round(at) for at in _place(rng, canvas, ink, "anywhere"))
    under = canvas.pixels[top : top + len(ink), left : left + ink.shape[1]]
    cell = max(3, height / rng.uniform(3, 9))
    coarse = resize(under, (max(1, round(len(under) / cell)), max(1, round(under.shape[1] / cell))))
    paint = cv2.resize(coarse, shape_of(under)[::-1], interpolation=cv2.INTER_NEAREST)
    canvas.stamp(ink[: len(paint), : paint.shape[1]], left, top, paint)


def _border(rng: np.random.Generator, canvas: Canvas, unit: float) -> None:
    ink, width = np.zeros(canvas.shape, np.uint8), max(1, round(unit * log_uniform(rng, 1, 12)))
    sides = pick(rng, {"all": 2, "rows": 1, "columns": 1})
    if sides != "columns":
        ink[:width] = ink[-width:] = 255
    if sides != "rows":
        ink[:, :width] = ink[:, -width:] = 255
    canvas.stamp(ink, 0, 0, pick(rng, {BLACK: 3, WHITE: 3, tuple(any_colour(rng)): 1}))


def _words(rng: np.random.Generator, count: int) -> str:
    return pick(rng, {(phrase := any_phrase(rng, count)): 2, phrase.upper(): 1})


def _lettering(rng: np.random.Generator, text: str, size: float, fonts: tuple[str, ...] = ()) -> np.ndarray:
    """Narrowed, widened or drawn in strokes, so that a few fonts stand for many."""
    if rng.random() < 0.15:
        text, face, weight = text.replace("©", "(c)"), int(rng.integers(8)), max(1, round(size / rng.uniform(8, 18)))
        (width, height), below = cv2.getTextSize(text, face, size / 30, weight)
        sheet = np.zeros((height + below + 6, width + 6), np.uint8)
        return cv2.putText(sheet, text, (3, height + 3), face, size / 30, 255, weight, cv2.LINE_AA)
    ink = text_ink(text, any_font(rng, size, fonts) if fonts else any_font(rng, size), 2 + int(size / 10))
    return resize(ink, (len(ink), max(1, round(ink.shape[1] * pick(rng, {1: 1, rng.uniform(0.65, 1.15): 1})))))


def _segments(text: str, size: float) -> np.ndarray:
    display = Canvas.blank((round(size * 1.4) + 1, round(size * 0.7 * (len(text) + 1)) + 1), BLACK)
    for place, digit in enumerate(text):
        if digit.isdigit():
            rows, columns = np.divmod([int(corner) for corner in SEGMENTS[int(digit)]], 2)
            line = np.column_stack([0.7 * place + 0.45 * columns + 0.3 - 0.04 * rows, 0.2 + rows / 2]) * size
            display.stroke([line], size / 8, WHITE)
    return display.pixels[..., 0]


def _write(rng: np.random.Generator, canvas: Canvas, ink: np.ndarray, x: float, y: float, colour: Colour) -> None:
    """Plain, outlined or with a shadow."""
    reach, contrast = max(1, min(ink.shape) // 22), WHITE if np.mean(colour) < 60 else BLACK
    if (style := pick(rng, {"plain": 4, "outline": 3, "shadow": 2})) == "outline":
        canvas.stamp(blur(grow(ink > 100, reach) * np.uint8(255), 0.6), x, y, contrast)
    elif style == "shadow":
        canvas.stamp(blur(ink, reach * rng.uniform(0.3, 1.2)), x + reach, y + reach, contrast, rng.uniform(0.5, 1))
    canvas.stamp(ink, x, y, colour)


def _marker(rng: np.random.Generator, white: float = 0.5, red: float = 4) -> Colour:
    pure = {(255, 0, 0): red, (235, 45, 40): red / 2, (255, 235, 0): 1.5, (0, 255, 0): 0.5, WHITE: white, BLACK: 0.6}
    return pick(rng, pure | {tuple(any_colour(rng)): 3})


def _oval(x: float, y: float, across: float, down: float) -> np.ndarray:
    angles = np.linspace(0, 2 * np.pi, 49)
    return np.column_stack([x + across * np.cos(angles), y + down * np.sin(angles)])


def _place(rng: np.random.Generator, canvas: Canvas, ink: np.ndarray, where: str) -> tuple[float, float]:
    room = np.subtract(canvas.shape, ink.shape)
    edges = np.abs(rng.integers(2, size=2) - rng.uniform(0, 0.08, 2))
    shares = {"corner": edges, "edge": (edges[0], 0.5), "middle": rng.normal(0.5, 0.1, 2), "anywhere": rng.random(2)}
    y, x = room * shares[where]
    return x, y


OVERLAYS: dict[str, Callable[[np.random.Generator, Canvas, float], None]] = {
    "watermark": _watermark,
    "date-stamp": _date_stamp,
    "caption": _caption,
    "logo": _logo,
    "sticker": _sticker,
    "arrow": _arrow,
    "ring": _ring,
    "scribble": _scribble,
    "redaction": _redaction,
    "mosaic": _mosaic,
    "border": _border,
}
ODDS = dict.fromkeys(OVERLAYS, 1.0) | {
    "watermark": 3,
    "caption": 2,
    "logo": 2,
    "redaction": 1.5,
    "scribble": 0.6,
    "border": 0.6,
}
ON_PAGES = {"watermark": 3, "arrow": 1, "ring": 1, "scribble": 1, "redaction": 2, "sticker": 0.5, "mosaic": 0.5}
# Any kind, or one of those that are hardest to see.
ON_PHOTOS: dict[str | None, float] = {None: 4.5, "watermark": 3, "mosaic": 1.5, "scribble": 1.5, "logo": 1}
