"""A match or a comparison in plain words, from its record."""

from typing import Any


def describe_overlap(overlap: dict[str, Any]) -> str:
    """What was done to the original."""
    kept, turn = overlap["of_original"], overlap["turn"]
    steps = {
        f"cropped to {kept:.0%} of its area": kept < 0.98,
        f"scaled to {overlap['scale']:.0%}": abs(overlap["scale"] - 1) > 0.01,
        "mirrored": overlap["mirrored"],
        f"turned {abs(turn):.0f}° {'clockwise' if turn > 0 else 'anticlockwise'}": abs(turn) >= 0.5,
        f"set in a frame of which {1 - overlap['of_suspect']:.0%} has no counterpart": overlap["of_suspect"] < 0.98,
    }
    return ", ".join(step for step, taken in steps.items() if taken) or "at the same size"


def describe_changes(comparison: dict[str, Any]) -> str:
    if not (count := len(comparison["regions"])):
        return "nothing changed, beyond tone and compression"
    return f"changed in {count} place{'s' * (count > 1)}, {comparison['changed_share']:.2%} of the picture"


def describe_match(match: dict[str, Any]) -> str:
    if match["identical"]:
        return "the very same file"
    if not (comparison := match.get("comparison")):
        return describe_overlap(match["overlap"])
    coarse = " (judged by the index's preview, as the file is gone or changed)" * (comparison["against"] == "preview")
    return f"{describe_overlap(match['overlap'])}; {describe_changes(comparison)}{coarse}"
