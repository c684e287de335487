"""Values from a file, which may be of any type and size."""

import json
from typing import Any

LONGEST_TEXT = 200


def clean(value: Any) -> str:
    """Short enough to show."""
    return value.partition("\0")[0].strip()[:LONGEST_TEXT] if isinstance(value, str) else ""


def as_dict(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def dicts_in(value: Any) -> list[dict[str, Any]]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def json_object(text: Any) -> dict[str, Any]:
    """Empty for anything else."""
    try:
        return as_dict(json.loads(text, strict=False) if isinstance(text, str) else text)
    except (ValueError, RecursionError):
        return {}
