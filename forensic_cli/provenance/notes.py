"""The free texts of a file, wherever they are stored. Generators put their settings in these."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from PIL.ExifTags import Base

from forensic_cli.imaging.metadata import Metadata
from forensic_cli.provenance.values import json_object
from forensic_cli.provenance.xmp import Xmp

MOST_CHARACTERS = 4 << 20  # of all notes together
MOST_NOTES = 1000
CAPTION, COMMENT = "description", "comment"
# EXIF has no keywords, so ComfyUI writes its own before the text, in the camera's tags.
KEYED = re.compile(r"(prompt|workflow):\s*(?=\{)", re.IGNORECASE)
_EXIF = {
    Base.UserComment: COMMENT,
    Base.MakerNote: "maker",
    Base.ImageDescription: CAPTION,
    Base.Make: "camera",
    Base.Model: "camera",
}
_XMP = {"UserComment": COMMENT, "parameters": "parameters", "description": CAPTION, "AIGC": "aigc"}
_CAPTIONS = {"title", "caption", "imagedescription", "exif:imagedescription"}


@dataclass(frozen=True)
class Note:
    key: str  # in lower case
    text: str

    @cached_property
    def json(self) -> dict[str, Any]:
        return json_object(self.text) if self.text.startswith("{") else {}


def gather_notes(metadata: Metadata, xmp: Xmp) -> tuple[list[Note], bool]:
    """And whether any was left out for its size. The shortest come first, so a huge one costs only itself."""
    found = [(CAPTION if key.lower() in _CAPTIONS else key.lower(), text) for key, text in metadata.text.items()]
    found = [(key, text) for key, text in found if not key.startswith(("xml:", "raw profile"))]
    found += [(key, exif_text(metadata.tags.get(tag))) for tag, key in _EXIF.items()]
    found += [(key, text) for name, key in _XMP.items() for text in xmp.own.get(name, [])]
    notes: list[Note] = []
    room = MOST_CHARACTERS
    for key, text in sorted(found, key=lambda each: len(each[1])):
        if (room := room - len(text)) < 0 or len(notes) == MOST_NOTES:
            return notes, True
        if text := text.strip("\0\ufeff \r\n\t"):
            keyed = KEYED.match(text)
            notes.append(Note(keyed[1].lower(), text[keyed.end() :]) if keyed else Note(key, text))
    return notes, False


def exif_text(value: Any) -> str:
    """Writers disagree on UTF-16's byte order, and some put UTF-8 under its name."""
    if isinstance(value, str):
        value = value.encode("latin-1", "replace")
    if not isinstance(value, bytes):
        return ""
    body = re.sub(rb"\A(ASCII\0{3}|UNICODE\0|\0{8})", b"", value)
    if value.startswith(b"UNICODE") and b"\0" in body.rstrip(b"\0"):
        big = body[::2].count(0) > body[1::2].count(0)
        return body.decode("utf-16-be" if big else "utf-16-le", "replace")
    return body.decode(errors="replace")
