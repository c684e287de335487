"""XMP, wherever a format or a careless converter stores it. Pillow reports one place for each format."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from PIL import ExifTags, Image

_STANDARD, _EXTENDED = b"http://ns.adobe.com/xap/1.0/\0", b"http://ns.adobe.com/xmp/extension/\0"
_PHOTOSHOP_RESOURCE = 0x0424
_PNG_KEYS = ("XML:com.adobe.xmp", "Raw profile type xmp", "Raw profile type APP1")
_GIF_BLOCK = b"!\xff\x0bXMP DataXMP"


def xmp_packets(image: Image.Image, tags: dict[int, Any], content: bytes) -> list[bytes]:
    """Those of the picture itself, not of a preview or a gain map within its file."""
    found = [
        image.info.get("xmp"),
        *(_from_png(key, image.info.get(key)) for key in _PNG_KEYS),
        *_from_jpeg(getattr(image, "applist", [])),
        tags.get(ExifTags.Base.XMLPacket),
        resources.get(_PHOTOSHOP_RESOURCE) if isinstance(resources := image.info.get("photoshop"), dict) else None,
        _from_gif(content) if image.format == "GIF" else None,
    ]
    packets = (each.encode(errors="replace") if isinstance(each, str) else each for each in found)
    return list(dict.fromkeys(packet for packet in packets if packet and isinstance(packet, bytes)))


def _from_png(key: str, text: Any) -> bytes | str | None:
    if not isinstance(text, str):
        return None
    if key.startswith("Raw"):  # ImageMagick's: a name, a length and hexadecimal digits
        try:
            profile = bytes.fromhex(text.split(maxsplit=2)[2])
        except (ValueError, IndexError):
            return None
        return profile.removeprefix(_STANDARD) if key.endswith("xmp") or profile.startswith(_STANDARD) else None
    try:  # Pillow takes a tEXt chunk for Latin-1, and XMP is in UTF-8
        return text.encode("latin-1").decode()
    except UnicodeError:
        return text


def _from_jpeg(segments: list[tuple[str, bytes]]) -> Iterator[bytes]:
    """A segment holds 64 KiB. The rest comes in pieces, each after its packet's hash and length and its own place."""
    pieces = defaultdict(list)
    for name, body in segments:
        if name == "APP1" and body.startswith(_STANDARD):
            yield body.removeprefix(_STANDARD)
        elif name == "APP1" and body.startswith(_EXTENDED):
            body = body.removeprefix(_EXTENDED)
            pieces[body[:32]].append((body[36:40], body[40:]))
    for own in pieces.values():
        yield b"".join(piece for _, piece in sorted(own))


def _from_gif(content: bytes) -> bytes | None:
    """The packet is not cut into blocks as other extensions are. A ramp of bytes ends it."""
    found = re.search(re.escape(_GIF_BLOCK) + rb"([^\x00\x01]*)", content)
    return found[1] if found else None
