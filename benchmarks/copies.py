"""Copies of a picture as people make them, with Pillow alone. For reuse.py and compare.py."""

import io
import math

import numpy as np
from PIL import Image, ImageDraw, ImageEnhance, ImageFont, ImageOps


def cropped(image, rng, share=0.4):
    stretch = math.exp(rng.uniform(-1, 1) * min(0.3, -math.log(share) / 2))
    width, height = round(image.width * share**0.5 * stretch), round(image.height * share**0.5 / stretch)
    left, top = rng.integers(image.width - width + 1), rng.integers(image.height - height + 1)
    return image.crop((left, top, left + width, top + height))


def shrunk(image, rng, least=320):
    """To between a quarter and 70% of its sides, but not under `least` pixels on the longer."""
    factor = min(0.9, max(rng.uniform(0.25, 0.7), least / max(image.size)))
    return image.resize((round(image.width * factor), round(image.height * factor)), Image.Resampling.LANCZOS)


def turned(image, rng):
    angle = rng.choice([90, 180, 270, rng.uniform(-15, 15), rng.uniform(-180, 180)])
    return image.rotate(angle, Image.Resampling.BICUBIC, expand=bool(angle % 90 == 0 or rng.integers(2)))


def captioned(image, rng):
    """In a bar that is added or laid over, or as outlined letters at the top and the bottom."""
    style, bar = rng.integers(3), round(image.height * rng.uniform(0.1, 0.2))
    image = ImageOps.expand(image, (0, 0, 0, bar * (style == 0)), "white")
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(max(8, min(bar * 0.6, image.width / 14)))
    if style == 1:
        draw.rectangle((0, image.height - bar, *image.size), "black")
    for y in (image.height - bar / 2, bar / 2)[: 1 + (style == 2)]:
        text = f"DAMAGE, CLAIM {rng.integers(10**6)}"
        draw.text(
            (image.width / 2, y),
            text,
            "white" if style else "black",
            font,
            "mm",
            stroke_width=2 * (style == 2),
            stroke_fill="black",
        )
    return image


def toned(image, rng):
    for enhancer in (ImageEnhance.Brightness, ImageEnhance.Contrast, ImageEnhance.Color):
        image = enhancer(image).enhance(rng.uniform(0.75, 1.25))
    gamma = rng.uniform(0.8, 1.25)
    return image.point([round(255 * (level / 255) ** gamma) for level in range(256)] * 3)


def mixed(image, rng):
    image = shrunk(cropped(image, rng, rng.uniform(0.4, 0.9)), rng)
    for change in (lambda image, _: ImageOps.mirror(image), turned, captioned):
        image = change(image, rng) if rng.integers(2) else image
    return image


def as_jpeg(image, quality):
    file = io.BytesIO()
    image.save(file, "JPEG", quality=int(quality))
    return file.getvalue()


CHANGES = {
    "cropped to 40%": cropped,
    "shrunk": shrunk,
    "mirrored": lambda image, _: ImageOps.mirror(image),
    "turned": turned,
    "captioned": captioned,
    "toned": toned,
    "saved again": lambda image, _: image,
    "several of these": mixed,
}


def copy_of(pixels: np.ndarray, change: str, rng) -> bytes:
    quality = rng.integers(30, 60) if change == "saved again" else rng.integers(60, 91)
    return as_jpeg(CHANGES[change](Image.fromarray(pixels), rng), quality)
