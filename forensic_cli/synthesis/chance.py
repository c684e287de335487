"""Random draws that the edits share."""

import math
from collections.abc import Mapping
from typing import TypeVar

import numpy as np

Option = TypeVar("Option")


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def pick(rng: np.random.Generator, weights: Mapping[Option, float]) -> Option:
    odds = np.array(list(weights.values()), float)
    return list(weights)[rng.choice(len(odds), p=odds / odds.sum())]
