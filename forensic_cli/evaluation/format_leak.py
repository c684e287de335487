"""Whether a dataset's labels can be read off the way its files were saved."""

from collections import Counter
from collections.abc import Sequence

WARN_FROM = 0.7  # balanced accuracy


def format_warning(encodings: Sequence[str], forged: Sequence[bool]) -> str | None:
    """`encodings` are from `describe_encoding`."""
    formats = [encoding.split()[0] for encoding in encodings]
    for clue, values in (("file format", formats), ("file format, with its JPEG tables,", encodings)):
        if (accuracy := _guessing_accuracy(values, forged)) >= WARN_FROM:
            return (
                f"the {clue} alone separates forged from authentic images with {accuracy:.0%} balanced accuracy, "
                "so image-level figures can reflect how the files were saved"
            )
    return None


def _guessing_accuracy(values: Sequence[str], forged: Sequence[bool]) -> float:
    """Guess each image's class from the *other* images saved like it. Otherwise unique tables would score 100%."""
    totals, counts = Counter(forged), Counter(zip(values, forged, strict=True))
    if min(totals[False], totals[True]) < 2:
        return 0.5
    accuracy = 0.0
    for (value, label), count in counts.items():
        own, other = (count - 1) / (totals[label] - 1), counts[value, not label] / totals[not label]
        accuracy += count / totals[label] * (0.5 if own == other else own > other) / 2
    return accuracy
