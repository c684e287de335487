"""PNG's chunks, for what Pillow leaves out or trips over."""

import zlib
from collections.abc import Iterator

TEXT_LIMIT = 32 << 20  # bytes of one unpacked chunk; Photoshop's list of a document's ancestors runs to megabytes
_SIGNATURE_BYTES = 8
_METADATA = (b"tEXt", b"zTXt", b"iTXt", b"iCCP", b"eXIf", b"tIME", b"pHYs")
_SMALL = TEXT_LIMIT // 1032  # deflate packs no tighter


def find_chunk(content: bytes, name: bytes) -> bytes | None:
    return next((bytes(chunk[8:-4]) for chunk in _chunks(content) if chunk[4:8] == name), None)


def without_bad_metadata(content: bytes) -> bytes:
    """Drops metadata that fails its checksum or may unpack beyond the limit."""

    def is_bad(chunk: memoryview) -> bool:
        return chunk[4:8] in _METADATA and (len(chunk) > _SMALL or zlib.crc32(chunk[4:-4]).to_bytes(4) != chunk[-4:])

    return b"".join([content[:_SIGNATURE_BYTES], *(chunk for chunk in _chunks(content) if not is_bad(chunk))])


def _chunks(content: bytes) -> Iterator[memoryview]:
    """Each with its length, name and checksum."""
    place = _SIGNATURE_BYTES
    while (name := content[place + 4 : place + 8]).isalpha():
        end = place + 12 + int.from_bytes(content[place : place + 4])
        yield memoryview(content)[place:end]
        place = len(content) if name == b"IEND" else end
