"""Writing in pictures: honest pages and signs, and words that were replaced."""

import cv2
import numpy as np
from PIL import Image, ImageDraw

from forensic_cli.imaging.operations import Shape, blur, grow, resize, shape_of, to_uint8
from forensic_cli.synthesis import blending, shapes
from forensic_cli.synthesis.chance import log_uniform, pick
from forensic_cli.synthesis.cutouts import Box
from forensic_cli.synthesis.drawing import any_font, any_word
from forensic_cli.synthesis.processing import add_grain
from forensic_cli.synthesis.scene import Edit, Scene

WORD = "word"  # the category of a page's subject


def page(rng: np.random.Generator, backdrop: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A page, sign or screen that fills the view and is lit like `backdrop`, and the box of one of its words."""
    shape = shape_of(backdrop)
    size = int(log_uniform(rng, 11, min(shape) / 3))
    font, sheet = any_font(rng, size), Image.new("L", shape[::-1])
    pen, boxes = ImageDraw.Draw(sheet), []
    for top in range(int(rng.integers(size)), shape[0], int(size * rng.uniform(1.2, 2.2))):
        left, font = rng.uniform(0, size), any_font(rng, size) if rng.random() < 0.2 else font
        while left < shape[1]:
            pen.text((left, top), word := any_word(rng), 255, font)
            boxes.append(pen.textbbox((left, top), word, font))
            left = boxes[-1][2] + size * pick(rng, {0.35: 6, 3: 1})
    left, top, right, bottom = map(int, boxes[int(rng.integers(len(boxes)))])
    subject = cv2.rectangle(np.zeros(shape, np.uint8), (left, top), (right, bottom), 1, -1)
    ink = np.asarray(sheet)
    paper, colour = _contrasting(rng)
    if rng.random() < 0.25:  # a screenshot
        return _printed(np.broadcast_to(paper, (*shape, 3)), ink, colour), subject > 0
    turn = cv2.getRotationMatrix2D((shape[1] / 2, shape[0] / 2), rng.normal(0, 3), 1)
    ink, subject = (cv2.warpAffine(layer, turn, shape[::-1]) for layer in (ink, subject))
    light = 1 + rng.uniform(0.02, 0.25) * (resize(resize(backdrop, (4, 4)), shape) / np.float32(128) - 1)
    pixels = _printed(np.broadcast_to(paper, (*shape, 3)), blur(ink, rng.uniform(0.4, 1.3)), colour)
    return add_grain(rng, to_uint8(pixels * light), log_uniform(rng, 1, 6)), subject > 0


def retype(rng: np.random.Generator, scene: Scene) -> Edit:
    """A word, or an even patch of a photo, is wiped and written over."""
    if scene.category == WORD and scene.subject is not None and scene.subject.any():
        patch = scene.subject
    else:
        patches = [shapes.label(rng, scene.shape) for _ in range(6)]
        patch = min(patches, key=lambda inside: scene.pixels[inside].std(0).sum())
    region = grow(patch, int(rng.integers(2, 6)))
    wiped = blending.membrane(scene.pixels.astype(np.float32), region)
    ground, old = wiped[region].mean(0), scene.pixels[region]
    distance = np.abs(old - ground).sum(1)
    colour = old[np.argsort(distance)[int(0.97 * len(old))]] if scene.category == WORD else (ground + 128) % 256
    ink = blur(_line(rng, scene.shape, Box.around(patch), words=4) * patch, rng.uniform(0.2, 0.8))
    layer = _printed(wiped, ink, colour + rng.normal(0, 8))
    if rng.random() < 0.3:
        layer = add_grain(rng, layer, rng.uniform(0.5, 3))
    return blending.paste(rng, scene.pixels, layer, region), region


def _line(rng: np.random.Generator, shape: Shape, box: Box, words: int) -> np.ndarray:
    """The ink of as much writing as fits in `box`."""
    font, text = any_font(rng, max(6, int(1.15 * box.height))), " ".join(any_word(rng) for _ in range(words))
    while len(text) > 1 and font.getlength(text) > box.width:
        text = text[:-1]
    sheet = Image.new("L", shape[::-1])
    ImageDraw.Draw(sheet).text((box.left, box.top), text, 255, font, anchor="lt")
    return np.asarray(sheet)


def _printed(ground: np.ndarray, ink: np.ndarray, colour: np.ndarray) -> np.ndarray:
    return to_uint8(ground + ink[..., None] / np.float32(255) * (colour.astype(np.float32) - ground))


def _contrasting(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    tint = pick(rng, {4: 3, 45: 1})
    light, dark = rng.normal(rng.uniform(170, 255), tint, 3), rng.normal(rng.uniform(0, 80), tint, 3)
    return (light, dark) if rng.random() < 0.75 else (dark, light)
