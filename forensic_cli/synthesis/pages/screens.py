"""Screenshots of phones and desktops."""

from collections.abc import Callable

import numpy as np

from forensic_cli.imaging.operations import Shape, scaled_shape, shape_of
from forensic_cli.synthesis.chance import log_uniform, pick
from forensic_cli.synthesis.drawing import (
    BLACK,
    SANS,
    WHITE,
    Canvas,
    any_colour,
    any_font,
    any_phrase,
    symbol_ink,
    text_ink,
)

AnyPhoto = Callable[[Shape], np.ndarray]


class Screen:
    """A theme, and the rows that apps are made of. Each row is drawn at `self.y` and moves that down."""

    def __init__(self, rng: np.random.Generator, shape: Shape, size: float) -> None:
        self.rng, self.size, self.y, self.left = rng, size, 0.0, 0.0
        dark = rng.random() < 0.4
        level = pick(rng, {0: 1, rng.uniform(10, 45): 2}) if dark else pick(rng, {255: 2, rng.uniform(225, 250): 1})
        ground = level + pick(rng, {0: 2, 4: 1}) * rng.normal(size=3)
        self.canvas = Canvas.blank(shape, ground)
        self.panel, self.ink = ground + (22 if dark else -16), np.full(3, 235 if dark else 25)
        self.accent, self.font = any_colour(rng) * rng.uniform(0.5, 1), any_font(rng, size, SANS)
        self.small = self.font.font_variant(size=max(6, int(size * 0.7)))

    def words(self, x: float, y: float, most: int, small: bool = False) -> None:
        ink = text_ink(any_phrase(self.rng, int(self.rng.integers(1, most + 1))), self.small if small else self.font)
        self.canvas.stamp(ink, x, y, self.ink, 0.6 if small else 1)

    def status_bar(self) -> None:
        self.canvas.stamp(self._time(), self.size, self.size * 0.4, self.ink)
        for place in (2, 3.2, 4.4):
            self.canvas.stamp(symbol_ink(self.rng, self.size * 0.8), self.canvas.width - place * self.size, 5, self.ink)
        self.y += 1.7 * self.size

    def title_bar(self) -> None:
        height = self.size * self.rng.uniform(2, 3.4)
        self.canvas.box(0, self.y, (height, self.canvas.width), self.accent if self.rng.random() < 0.5 else self.panel)
        self.canvas.stamp(symbol_ink(self.rng, self.size), self.size * 0.6, self.y + height / 4, self.ink)
        self.words(2.5 * self.size, self.y + height / 4, 3)
        self.y += height + self.size / 2

    def icons(self) -> None:
        for x in np.linspace(self.left, self.canvas.width, 2 * int(self.rng.integers(3, 7)) + 1)[1::2]:
            self.canvas.stamp(symbol_ink(self.rng, 1.4 * self.size), x - self.size * 0.7, self.y, self.ink, 0.8)
        self.y += 2.4 * self.size

    def bubble(self) -> None:
        ours, size = self.rng.random() < 0.5, self.size
        lines = [
            text_ink(any_phrase(self.rng, int(self.rng.integers(1, 4))), self.font)
            for _ in range(self.rng.integers(1, 3))
        ]
        height, width = len(lines) * 1.3 * size + size, max(line.shape[1] for line in lines) + 4 * size
        x = self.canvas.width - width - size if ours else self.left + size
        self.canvas.box(x, self.y, (height, width), self.accent if ours else self.panel, size * 0.7)
        for number, line in enumerate(lines):
            self.canvas.stamp(line, x + size * 0.6, self.y + size * (0.4 + 1.3 * number), WHITE if ours else self.ink)
        self.canvas.stamp(self._time(), x + width - 2.8 * size, self.y + height - 1.2 * size, self.ink, 0.6)
        self.y += height + size * 0.6

    def entry(self, photo: AnyPhoto | None, icon: np.ndarray) -> None:
        """A contact, a setting or a payment."""
        size, right = self.size, self.canvas.width - self.size
        if photo:
            self.canvas.photo(self.left + size, self.y, (2.6 * size,) * 2, photo((64, 64)), 1.3 * size)
        else:
            self.canvas.stamp(icon, self.left + size, self.y + size / 3, self.accent)
        self.words(self.left + 4.4 * size, self.y, 2)
        self.words(self.left + 4.4 * size, self.y + 1.4 * size, 5, small=True)
        amount = text_ink(f"{log_uniform(self.rng, 1, 3000):,.2f}", self.font)
        self.canvas.stamp(amount, right - amount.shape[1], self.y, self.ink)
        self.canvas.box(self.left + size, self.y + 3 * size, (1, right - self.left), self.panel)
        self.y += 3.5 * size

    def paragraph(self) -> None:
        for _ in range(self.rng.integers(1, 5)):
            self.words(self.left + self.size, self.y, int(self.canvas.width / self.size / 3.5) + 1)
            self.y += 1.45 * self.size
        self.y += self.size / 2

    def gallery(self, photo: AnyPhoto) -> None:
        count, gap = int(self.rng.integers(1, 5)), self.size * pick(self.rng, {0.15: 1, 0.8: 2})
        width = (self.canvas.width - self.left - gap) / count - gap
        shape = round(min(width * self.rng.uniform(0.55, 1.1), self.canvas.height / 2.5)), round(width)
        radius = pick(self.rng, {0: 1, self.size * 0.6: 1})
        for number in range(count):
            self.canvas.photo(self.left + gap + number * (width + gap), self.y, shape, photo(shape), radius)
        self.y += shape[0] + gap

    def footer(self) -> None:
        self.y = self.canvas.height - 2.8 * self.size
        self.canvas.box(0, self.y, (3 * self.size, self.canvas.width), self.panel)
        self.y += self.size / 2
        self.icons()

    def _time(self) -> np.ndarray:
        return text_ink(f"{self.rng.integers(24)}:{self.rng.integers(60):02}", self.small)


def any_screen(rng: np.random.Generator, photo: AnyPhoto) -> np.ndarray:
    if phone := rng.random() < 0.65:
        width = int(rng.integers(400, 800))
        screen = Screen(rng, (int(width * rng.uniform(1.3, 2.25)), width), width / rng.uniform(20, 30))
        screen.status_bar()
    else:
        width = int(rng.integers(700, 1300))
        screen = Screen(rng, (int(width * rng.uniform(0.5, 0.8)), width), rng.uniform(11, 17))
    screen.title_bar()
    canvas = screen.canvas
    if not phone and rng.random() < 0.7:
        screen.left = width * rng.uniform(0.12, 0.25)
        canvas.box(0, screen.y, (canvas.height, screen.left), screen.panel)
        for y in np.arange(screen.y + screen.size, canvas.height * rng.uniform(0.4, 1), 2.2 * screen.size):
            screen.words(screen.size, y, 2)
    app, end = pick(rng, {"chat": 3, "list": 2, "feed": 4}), canvas.height * min(1, rng.uniform(0.4, 1.6))
    icon, faces = symbol_ink(rng, 1.8 * screen.size), photo if rng.random() < 0.3 else None
    while screen.y < end:
        row = app if rng.random() < 0.85 else "feed"
        if row == "chat":
            screen.bubble()
        elif row == "list":
            screen.entry(faces, icon)
        else:
            pick(rng, {screen.paragraph: 3, screen.icons: 1, lambda: screen.gallery(photo): 2})()
    if phone and rng.random() < 0.7:
        screen.footer()
    return canvas.pixels


def screenshot_of(pixels: np.ndarray, scale: float, rng: np.random.Generator) -> np.ndarray:
    """The picture in a gallery, a post or a window. The layout depends on its size alone."""
    height, width = scaled_shape(shape_of(pixels), scale)
    if phone := rng.random() < 0.65:
        margin = pick(rng, {0: 2, round(width * 0.04): 1})
        shape = max(round(width * rng.uniform(1.7, 2.2)), height + width // 2), width + 2 * margin
    else:
        margin = round(width * rng.uniform(0.08, 0.45))
        shape = round(height * rng.uniform(1.15, 1.4) + width / 8), width + 2 * margin
    screen = Screen(rng, shape, max(6, shape[1] / (rng.uniform(22, 30) if phone else rng.uniform(55, 90))))
    if viewer := rng.random() < 0.4:
        screen.canvas, screen.ink = Canvas.blank(shape, BLACK), np.full(3, 240)
    if phone:
        screen.status_bar()
    screen.title_bar()
    top = (shape[0] - height) * (0.5 if viewer else rng.uniform(0.3, 0.6))
    while not viewer and screen.y < top - 6 * screen.size:
        screen.paragraph()
    screen.y = top + height + screen.size / 2
    screen.icons()
    while not viewer and screen.y < shape[0]:
        screen.paragraph()
    if phone:
        screen.footer()
    screen.canvas.photo(margin, top, (height, width), pixels, pick(rng, {0: 3, screen.size * 0.7: margin > 0}))
    return screen.canvas.pixels
