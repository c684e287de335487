"""What a picture meets on its way, honest changes and overlays included, and what a forger adds to hide the traces."""

import re
import zlib
from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from forensic_cli.errors import UsageError
from forensic_cli.imaging.loader import Picture, load_picture
from forensic_cli.imaging.operations import (
    Shape,
    blur,
    encode,
    encode_png,
    jpeg_round_trip,
    resize,
    resize_mask,
    scaled_shape,
    shape_of,
    shrink_to,
    to_uint8,
)
from forensic_cli.synthesis.changes import CHANGES, Change, moved_mask
from forensic_cli.synthesis.overlays import OVERLAYS, add_overlay

NO_ATTACK, CHAIN = "none", "chain"
NAMED_CHAINS = {"messenger": "fit:1280+jpeg:75"}
HONEST = "honest"  # stands for all of the chains below: none of them should raise the false alarms
_HONEST_STEPS = (
    "brightness:1.2", "contrast:1.2", "gamma:0.8", "saturation:1.5", "filter:0.7", "vignette:0.5", "enhance:2",
    "sharpen:1", "denoise:30", "resize:0.7", "turn:4", "portrait:0.8", "screenshot:1", "jpeg:75",
    *(f"{name}:1" for name in OVERLAYS),
)  # fmt: skip
# A fine last save keeps the traces of the picture's earlier ones, which is the hardest case.
HONEST_CHAINS = [f"{step}+jpeg:92" for step in _HONEST_STEPS]


@dataclass(frozen=True)
class Step:
    label: str
    range: str  # the valid levels, in words
    valid: Callable[[float], bool]
    apply: Callable[[np.ndarray, float, np.random.Generator], np.ndarray]
    defaults: str = ""
    falls: bool = False  # a lower level is a stronger attack
    moves: bool = False  # things end up elsewhere in the frame


def _add_noise(pixels: np.ndarray, variance: float, rng: np.random.Generator) -> np.ndarray:
    return to_uint8(pixels + np.float32(255 * variance**0.5) * rng.standard_normal(pixels.shape, np.float32))


# The defaults of the first three are D-Net's.
STEPS = {
    "jpeg": Step(
        "JPEG quality",
        "a whole number from 1 to 100",
        lambda level: 1 <= level <= 100 and level.is_integer(),
        lambda pixels, level, _: jpeg_round_trip(pixels, int(level)),
        "90,80,70,60,50",
        falls=True,
    ),
    "noise": Step(
        "Gaussian noise variance",
        "above 0 and at most 1 (a variance on a 0..1 scale)",
        lambda level: 0 < level <= 1,
        _add_noise,
        "0.002,0.004,0.006,0.008,0.01",
    ),
    "resize": Step(
        "Resize ratio",
        "above 0 and at most 4",
        lambda level: 0 < level <= 4,
        lambda pixels, level, _: resize(pixels, scaled_shape(shape_of(pixels), level)),
        "0.9,0.8,0.7,0.6,0.5",
        falls=True,
    ),
    "blur": Step(
        "Gaussian blur sigma",
        "above 0 and at most 50 (sigma, in pixels)",
        lambda level: 0 < level <= 50,
        lambda pixels, level, _: blur(pixels, level),
        "0.5,1,2",
    ),
    "median": Step(
        "Median window",
        "an odd number from 3 to 99",
        lambda level: 3 <= level <= 99 and level % 2 == 1,
        lambda pixels, level, _: cv2.medianBlur(pixels, int(level)),
        "3,5,7",
    ),
    "fit": Step(
        "Longest side",
        "a whole number of pixels from 16",
        lambda level: level >= 16 and level.is_integer(),
        lambda pixels, level, _: shrink_to(pixels, int(level)),
        falls=True,
    ),
}


def _honest_change(change: Change) -> Step:
    low, high = change.limits
    return Step(
        change.label, f"from {low:g} to {high:g}", lambda level: low <= level <= high, change.apply, moves=change.moves
    )


def _overlay(name: str) -> Step:
    return Step(
        f"Size of the {name}",
        "from 0.25 to 4 (times its usual size)",
        lambda level: 0.25 <= level <= 4,
        lambda pixels, level, rng: add_overlay(rng, pixels, name, level)[0],
    )


STEPS |= {name: _honest_change(change) for name, change in CHANGES.items()} | {
    name: _overlay(name) for name in OVERLAYS
}


@dataclass(frozen=True)
class Attack:
    steps: tuple[tuple[str, float], ...] = ()

    @property
    def name(self) -> str:
        return CHAIN if len(self.steps) > 1 else self.steps[0][0] if self.steps else NO_ATTACK

    @property
    def level(self) -> str:
        return "+".join(f"{name}:{level:g}" if self.name == CHAIN else f"{level:g}" for name, level in self.steps)

    @property
    def slug(self) -> str:
        return "_".join(f"{name}-{level:g}" for name, level in self.steps) or NO_ATTACK

    def apply(self, pixels: np.ndarray, seed: int, image_name: str) -> np.ndarray:
        """The noise depends on the seed and the name alone, not on what else is in the sweep."""
        rng = _chance(seed, image_name)
        for name, level in self.steps:
            pixels = STEPS[name].apply(pixels, level, rng)
        return pixels

    def on_mask(self, mask: np.ndarray, pixels: np.ndarray, seed: int, image_name: str, shape: Shape) -> np.ndarray:
        """Where the mask of `pixels` lies in the attacked picture, which has `shape`."""
        if any(STEPS[name].moves for name, _ in self.steps):
            rng = _chance(seed, image_name)
            for name, level in self.steps:
                mask = moved_mask(STEPS[name].apply, mask, level, rng) if STEPS[name].moves else mask
                pixels = STEPS[name].apply(pixels, level, rng)
                mask = resize_mask(mask, shape_of(pixels))
        return resize_mask(mask, shape)

    def on_picture(self, picture: Picture, seed: int, image_name: str) -> Picture:
        """As if the file from `as_file` were opened, since the compression cues read more than its pixels."""
        if not self.steps:
            return picture
        if self.steps[-1][0] == "jpeg":
            return load_picture(self.as_file(picture.pixels, seed, image_name)[1])
        return Picture(self.apply(picture.pixels, seed, image_name), format="PNG")

    def as_file(self, pixels: np.ndarray, seed: int, image_name: str) -> tuple[str, bytes]:
        """A suffix and content that decode to what `apply` gives: a real JPEG if that is the last step, else PNG."""
        if self.steps and self.steps[-1][0] == "jpeg":
            before = Attack(self.steps[:-1]).apply(pixels, seed, image_name)
            return ".jpg", encode(before, "JPEG", quality=int(self.steps[-1][1]), subsampling="4:2:0")
        return ".png", encode_png(self.apply(pixels, seed, image_name))


def _chance(seed: int, image_name: str) -> np.random.Generator:
    return np.random.default_rng([seed, zlib.crc32(ascii(image_name).encode())])


def plan_attacks(levels: dict[str, list[str]], chains: list[str]) -> list[Attack]:
    """No attack, then each comma-separated level by step, then each chain. With nothing given, the defaults."""
    if not chains and not any(levels.values()):
        levels = {name: [step.defaults] for name, step in STEPS.items() if step.defaults}
    singles = [(_step(name, text),) for name, lists in levels.items() for text in ",".join(lists).split(",") if lists]
    chains = [each for text in chains for each in (HONEST_CHAINS if text == HONEST else [text])]
    return list(dict.fromkeys(Attack(steps) for steps in [(), *singles, *map(_chain, chains)]))


def _chain(text: str) -> tuple[tuple[str, float], ...]:
    parts = [re.split("[:=]", part.strip()) for part in re.split("[+,]", NAMED_CHAINS.get(text, text))]
    if any(len(part) != 2 or part[0] not in STEPS for part in parts):
        raise UsageError(
            f"--chain {text}: expected {HONEST}, {', '.join(NAMED_CHAINS)}, or steps such as resize:0.5+jpeg:70 "
            f"from {', '.join(STEPS)}"
        )
    return tuple(_step(*part) for part in parts)


def _step(name: str, text: str) -> tuple[str, float]:
    try:
        if STEPS[name].valid(level := float(text)):
            return name, level
    except ValueError:
        pass
    raise UsageError(f"a {name} level must be {STEPS[name].range}, not '{text}'")
