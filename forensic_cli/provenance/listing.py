"""All of a picture's metadata, as text."""

import re
from collections.abc import Iterable
from typing import Any, cast

from PIL import ExifTags, IptcImagePlugin

from forensic_cli.imaging.decoding import open_image
from forensic_cli.imaging.jpeg import split_exif
from forensic_cli.imaging.loader import Picture
from forensic_cli.provenance.notes import exif_text
from forensic_cli.provenance.xmp import read_xmp

POSITION = "GPS"  # the group of all that tells where, whichever standard holds it
LONGEST_VALUE, MOST_VALUES = 2000, 1000  # characters; a group
_WHERE = re.compile(r"gps|latitude|longt?itude|altitude|location|\bcity|province|^state$|country|geotag", re.IGNORECASE)
_IPTC = {
    5: "ObjectName",
    25: "Keywords",
    40: "SpecialInstructions",
    55: "DateCreated",
    60: "TimeCreated",
    65: "OriginatingProgram",
    80: "By-line",
    90: "City",
    92: "Sub-location",
    95: "Province-State",
    100: "Country-Code",
    101: "Country",
    105: "Headline",
    110: "Credit",
    115: "Source",
    116: "CopyrightNotice",
    120: "Caption",
}
_POINTERS = (ExifTags.IFD.Exif, ExifTags.IFD.GPSInfo, ExifTags.IFD.Interop)
_PACKETS = (ExifTags.Base.XMLPacket, ExifTags.Base.IPTCNAA, ExifTags.Base.ImageResources, ExifTags.Base.MakerNote)


def list_metadata(picture: Picture, gps: bool) -> dict[str, dict[str, str]]:
    """By group and name. What is binary is given by its size, since a position may hide in it."""
    metadata = picture.metadata
    xmp = read_xmp([metadata.xmp, *metadata.more_xmp])
    groups: dict[str, Iterable[tuple[str, Any]]] = {
        "File": [("Format", picture.format)],
        "EXIF": (_tag(tag, value) for tag, value in metadata.tags.items() if tag not in _POINTERS),
        "XMP": xmp.own.items(),
        "XMP, of its parts": xmp.of_parts.items(),
        "IPTC": [],
        "Text": (_text(*each) for each in metadata.text.items()),
        POSITION: ((ExifTags.GPSTAGS.get(tag, f"0x{tag:04x}"), value) for tag, value in metadata.gps.items()),
    }
    if picture.luma_table is not None:
        groups["File"] = [*groups["File"], ("JPEG luma table", picture.luma_table.ravel().tolist())]
        groups["IPTC"] = _iptc(picture.content)
    listed: dict[str, dict[str, str]] = {group: {} for group in groups}
    for group, values in groups.items():
        for name, value in values:
            own = listed[POSITION if _WHERE.search(name) else group]
            if len(own) < MOST_VALUES and (text := _shown(value)):
                own[name] = text[:LONGEST_VALUE] + "…" * (len(text) > LONGEST_VALUE)
    return {group: values for group, values in listed.items() if values and (gps or group != POSITION)}


def _tag(tag: int, value: Any) -> tuple[str, Any]:
    name = ExifTags.TAGS.get(tag, f"0x{tag:04x}")
    if tag in _PACKETS:
        return name, _size(value)
    if name.startswith("XP") and isinstance(value, bytes):  # Windows writes these in UTF-16
        return name, value.decode("utf-16-le", "replace")
    return name, exif_text(value) if tag == ExifTags.Base.UserComment or isinstance(value, str) else value


def _text(key: str, text: str) -> tuple[str, str]:
    is_packet = key.lower().startswith(("xml:", "raw profile"))
    return key, _size(text) if is_packet else text


def _iptc(content: bytes) -> list[tuple[str, list[str]]]:
    try:
        fields = IptcImagePlugin.getiptcinfo(cast(Any, open_image(split_exif(content)[0]))) or {}
    except Exception:  # a broken block raises anything
        return []
    listed = []
    for (part, number), value in fields.items():
        if part == 2 and 0 < number < 200 and value:
            values = value if isinstance(value, list) else [value]
            listed.append(
                (_IPTC.get(number, f"2:{number}"), [each.decode(errors="replace") for each in values if each])
            )
    return listed


def _shown(value: Any) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(map(_shown, value[:LONGEST_VALUE]))
    if isinstance(value, bytes):
        return _size(value) if len(value) > 8 else value.decode() if value.isalnum() else value.hex(" ")
    return "" if value is None else str(value).strip("\0 ")


def _size(value: Any) -> str:
    return f"({len(value)} bytes)" if hasattr(value, "__len__") else ""
