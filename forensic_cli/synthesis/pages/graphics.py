"""Charts, posters and patterns."""

import numpy as np

from forensic_cli.imaging.operations import resize_map, to_uint8
from forensic_cli.synthesis.chance import log_uniform, pick
from forensic_cli.synthesis.drawing import WHITE, Canvas, any_colour, any_font, any_phrase, symbol_ink, text_ink
from forensic_cli.synthesis.pages.screens import AnyPhoto


def any_graphic(rng: np.random.Generator, photo: AnyPhoto) -> np.ndarray:
    shape = int(rng.integers(380, 800)), int(rng.integers(420, 900))
    draw = pick(rng, {_chart: 2, _poster: 3, _pattern: 1.5, _grid: 1})
    if draw in (_chart, _grid) or rng.random() < 0.3:
        canvas = Canvas.blank(shape, pick(rng, {WHITE: 3, (245, 243, 235): 1, (25, 28, 35): 0.7}))
    else:
        corners = any_colour(rng) * rng.uniform(0.3, 1) + rng.normal(0, pick(rng, {0: 1, 35: 1}), (2, 2, 3))
        canvas = Canvas(resize_map(to_uint8(corners + rng.uniform(0, 120)), shape))
    draw(rng, canvas, photo)
    return canvas.pixels


def _chart(rng: np.random.Generator, canvas: Canvas, _: AnyPhoto) -> None:
    height, width = canvas.shape
    font, grey = any_font(rng, height / rng.uniform(25, 45)), (128, 128, 128)
    canvas.stamp(text_ink(any_phrase(rng, 4), font), width * 0.2, height * 0.03, grey)
    for number, y in enumerate(np.linspace(0.88, 0.12, int(rng.integers(4, 9))) * height):
        canvas.box(width * 0.1, y, (1, width * 0.85), grey, opacity=0.5)
        canvas.stamp(text_ink(str(number * 10), font), width * 0.03, y - font.size / 2, grey)
    places, bars = np.linspace(0.14, 0.88, int(rng.integers(4, 20))) * width, rng.random() < 0.5
    for series in range(rng.integers(1, 4)):
        colour, values = any_colour(rng), rng.uniform(0.05, 0.7, len(places)) * height
        if not bars:
            canvas.stroke([np.column_stack([places, 0.88 * height - values])], rng.uniform(1, 4), colour)
        for x, value in zip(places, values, strict=True) if bars else ():
            thickness = (places[1] - places[0]) / 3.5
            canvas.box(x + series * thickness, 0.88 * height - value, (value, thickness), colour)


def _poster(rng: np.random.Generator, canvas: Canvas, photo: AnyPhoto) -> None:
    size, palette = (
        np.array(canvas.shape[::-1]),
        [any_colour(rng) for _ in range(3)] + [np.full(3, 255), np.full(3, 20)],
    )
    for _ in range(rng.integers(2, 12)):
        (x, y), side, colour = (
            rng.uniform(-0.1, 0.9, 2) * size,
            size.min() * log_uniform(rng, 0.08, 0.6),
            rng.choice(palette),
        )
        part = pick(rng, {"box": 2, "polygon": 2, "symbol": 3, "photo": 0.5})
        if part == "box":
            canvas.box(x, y, (side, side * log_uniform(rng, 0.6, 2)), colour, side * pick(rng, {0: 1, 0.1: 1, 0.5: 1}))
        elif part == "polygon":
            canvas.stroke([rng.normal((x, y), side / 2, (int(rng.integers(3, 6)), 2))], 0, colour)
        elif part == "symbol":
            canvas.stamp(symbol_ink(rng, side), x, y, colour)
        else:
            canvas.photo(x, y, (side, side), photo((round(side),) * 2), side * pick(rng, {0: 1, 0.5: 1}))
    for y in rng.uniform(0, 0.9, rng.integers(0, 5)) * canvas.height:
        ink = text_ink(
            any_phrase(rng, int(rng.integers(1, 4))), any_font(rng, size.min() * log_uniform(rng, 0.04, 0.15))
        )
        canvas.stamp(ink, (canvas.width - ink.shape[1]) * rng.random(), y, rng.choice(palette))


def _pattern(rng: np.random.Generator, canvas: Canvas, _: AnyPhoto) -> None:
    pitch = int(log_uniform(rng, 24, 150))
    motifs = [(symbol_ink(rng, pitch * 0.8), any_colour(rng)) for _ in range(rng.integers(1, 4))]
    for row, y in enumerate(range(0, canvas.height, pitch)):
        for column, x in enumerate(range(-(row % 2) * (pitch // 2), canvas.width, pitch)):
            ink, colour = motifs[(row + column) % len(motifs)]
            canvas.stamp(ink, x, y, colour)


def _grid(rng: np.random.Generator, canvas: Canvas, _: AnyPhoto) -> None:
    pitch, (rows, columns) = int(log_uniform(rng, 6, 90)), np.ogrid[: canvas.height, : canvas.width]
    if rng.random() < 0.25:
        lines = (rows // pitch + columns // pitch) % 2 == 0
    else:
        lines = np.minimum(rows % pitch, columns % pitch) < pick(rng, {1: 2, 2: 1})
    canvas.stamp(lines * np.uint8(255), 0, 0, any_colour(rng) * pick(rng, {0: 1, 1: 1}), rng.uniform(0.3, 1))
