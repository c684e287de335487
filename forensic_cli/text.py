"""Keeping users' text harmless wherever it is shown."""

from collections.abc import Sequence
from typing import Any


def printable(text: str) -> str:
    """Spell out control characters and undecodable bytes, so that a name cannot drive a terminal or pose as another."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def inert(cell: Any) -> Any:
    """Keep a spreadsheet from running a cell as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell


def shown_score(score: float) -> str:
    """Rounded down, so that only a forged picture shows 0.50."""
    return f"{int(score * 100) / 100:.2f}"


def shown_place(box: Sequence[int]) -> str:
    return "x {0}-{2}, y {1}-{3}".format(*box)
