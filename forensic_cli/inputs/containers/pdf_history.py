"""Who wrote a PDF, when, and how often it was added to."""

import ctypes
import re
from itertools import pairwise
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from forensic_cli.inputs.containers.mail import LONGEST_FACT

_DATE = re.compile(r"(?:D:)?(\d{4})(\d\d)(\d\d)(\d\d)(\d\d)(\d\d)?(?:(Z)|([+-]\d\d)'?(\d\d)?)?")


def read_history(document: pdfium.PdfDocument, content: bytes) -> dict[str, Any]:
    def told(key: str) -> str | None:
        try:
            return document.get_metadata_value(key).strip()[:LONGEST_FACT] or None
        except UnicodeError:
            return None

    return {
        "producer": told("Producer"),
        "creator": told("Creator"),
        "created": _date(told("CreationDate")),
        "modified": _date(told("ModDate")),
        "later_revisions": _later_revisions(document, content),
        "signatures": max(0, raw.FPDF_GetSignatureCount(document)),
    }


def _date(text: str | None) -> str | None:
    if not text or not (found := _DATE.match(text)):
        return text
    year, month, day, hour, minute, second, utc, hours, minutes = found.groups()
    zone = "+00:00" if utc else f"{hours}:{minutes or '00'}" if hours else ""
    return f"{year}-{month}-{day} {hour}:{minute}:{second or '00'}{zone}"


def _later_revisions(document: pdfium.PdfDocument, content: bytes) -> int:
    """Each save that adds to a file ends with a trailer. Two more come from a single save, and do not count: that of
    a file laid out for the web, and the one without objects that Word writes."""
    count = raw.FPDF_GetTrailerEnds(document, None, 0)
    ends = (ctypes.c_uint * count)()
    raw.FPDF_GetTrailerEnds(document, ends, count)
    start = content.find(b"%PDF-")
    added = sum(b"endobj" in content[start + first : start + last] for first, last in pairwise(ends))
    return max(0, added - (b"/Linearized" in content[start : start + 1024]))
