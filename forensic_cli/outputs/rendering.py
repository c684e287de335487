"""What the HTML pages share."""

import base64
import hashlib
import os
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from forensic_cli import __version__
from forensic_cli.comparison.wording import describe_changes, describe_match, describe_overlap
from forensic_cli.inputs.item import file_of
from forensic_cli.outputs.filing import Filing
from forensic_cli.provenance.wording import describe_container, describe_provenance
from forensic_cli.results import REGION_CAVEAT, Record
from forensic_cli.text import printable, shown_place, shown_score

SCRIPT = Path(__file__).with_name("templates") / "page.js"


@cache
def templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("forensic_cli.outputs"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        printable=lambda text: printable(str(text)), score=shown_score, place=shown_place, css=_css_text
    )
    wordings = short_name, describe_changes, describe_container, describe_match, describe_overlap, describe_provenance
    environment.filters.update({wording.__name__: wording for wording in wordings})
    environment.globals["region_caveat"] = REGION_CAVEAT
    return environment


def render_page(template: str, filing: Filing, **values: Any) -> Iterator[bytes]:
    script = SCRIPT.read_text(encoding="utf-8")
    pieces = (
        templates()
        .get_template(template)
        .generate(
            filing=filing,
            made=datetime.now(UTC).strftime("%Y-%m-%d %H:%M UTC"),
            version=__version__,
            script=Markup(script),
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
            **values,
        )
    )
    return (piece.encode(errors="backslashreplace") for piece in pieces)


def short_name(record: Record) -> str:
    """Without its folders on disk."""
    file = file_of(record)
    return os.path.basename(file) + record["path"][len(file) :]


def _css_text(text: str) -> str:
    """Every character is escaped, so none can end the string or the style."""
    return "".join(f"\\{ord(character):06x}" for character in printable(text)[:80])
