"""Recognising image files by their first bytes."""

import re
import struct
from collections.abc import Iterator
from pathlib import Path

from forensic_cli.imaging.jpeg import sample_bits

PILLOW_FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "AVIF", "HEIF", "BMP", "GIF")
FLOAT_TIFF = "floating-point TIFF is not supported: export it with 8 or 16 bits per channel"
RAW_REFUSAL = "camera RAW is not supported: analyse the camera's JPEG, or export this file as TIFF or JPEG"

# CR2, CR3, CRW, ORF, RW2, RAF, MRW, X3F and IIQ. The other makers' files, and DNG, begin like any TIFF.
_RAW = (
    rb"II\*\x00....CR\x02|....ftypcrx |II....HEAPCCDR|IIR[OS]\x08\x00|MMOR\x00\x00|IIU\x00"
    rb"|FUJIFILMCCD-RAW|\x00MRM|FOVb|(II\*\x00....)?IIII.waR"
)
_SIGNATURES = {
    "JPEG": rb"\xff\xd8\xff",
    "PNG": rb"\x89PNG\r\n",
    "TIFF": rb"II[*+]\x00|MM\x00[*+]",
    "WebP": rb"RIFF....WEBP",
    "AVIF": rb"....ftypavi[fs]",
    "HEIC": rb"....ftyp(hei[cxms]|hev[cxms]|mif1|msf1)",
    "BMP": rb"BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\x00\x00\x00",
    "GIF": rb"GIF8[79]a",
    "JPEG XL": rb"\xff\x0a|\x00\x00\x00\x0cJXL \r\n\x87\n",
}
_SUFFIX = re.compile(
    r"\.(jpe?g|jfif|mpo|png|tiff?|webp|avif|hei[cf]|hif|bmp|gif|jxl"
    r"|dng|cr[23w]|nef|nrw|arw|sr[2fw]|orf|rw[2l]|raf|pef|mrw|x3f|iiq|3fr|erf|mef|kdc)",
    re.IGNORECASE,
)
_HEAD_BYTES = 32


def seems_image(path: Path) -> bool:
    """Whether a file in a folder deserves a try. A broken or unreadable picture does, so that it gets reported."""
    return is_image(path, b"") or _starts_like_image(path)


def is_image(name: Path, head: bytes) -> bool:
    # macOS leaves "._" files beside photos on foreign drives, with the photo's suffix.
    return sniff(head) is not None or (bool(_SUFFIX.fullmatch(name.suffix)) and not name.name.startswith("._"))


def sniff(content: bytes) -> str | None:
    """The format's name, or "RAW"."""
    signatures = {"RAW": _RAW, **_SIGNATURES}
    return next((name for name, pattern in signatures.items() if re.match(pattern, content, re.DOTALL)), None)


def why_unidentified(content: bytes) -> str:
    """Name the cause when Pillow opens nothing."""
    if not content:
        return "the file is empty"
    name = sniff(content)
    if name is None:
        return f"not an image in a supported format ({', '.join(_SIGNATURES)})"
    if name == "JPEG" and sample_bits(content) == 12:
        return "12-bit JPEG is not supported: export it as 8-bit JPEG or 16-bit PNG"
    return f"damaged, truncated or unsupported {name} file"


def boxes(content: bytes) -> Iterator[tuple[bytes, int, int]]:
    """The outer boxes of a HEIC, AVIF or JPEG XL file: each one's name, and where its body starts and should end."""
    start = 0
    while start + 8 <= len(content):
        (length, name), head = struct.unpack_from(">I4s", content, start), 8
        if length == 1:
            length, head = int.from_bytes(content[start + 8 : start + 16]), 16
        length = length or len(content) - start
        if length < head:
            return
        yield name, start + head, start + length
        start += length


def boxes_overrun(content: bytes) -> bool:
    """Whether a HEIC or AVIF file ends before its picture data does. libheif would leave the lost tiles blank."""
    # Other overruns are makers' trailers, not boxes.
    return any(name == b"mdat" and end > len(content) for name, _, end in boxes(content))


def without_exif_item(content: bytes) -> bytes:
    """An AVIF file whose EXIF is of a type that decoders pass over. Its orientation is stored apart from that."""
    return re.sub(rb"(infe\x02.{7}|infe\x03.{9})Exif", rb"\1junk", content, count=1, flags=re.DOTALL)


def _starts_like_image(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return sniff(file.read(_HEAD_BYTES)) is not None
    except OSError:
        return True
