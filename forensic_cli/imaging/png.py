"""PNG's chunks, for what Pillow leaves out or trips over."""

import zlib
from collections.abc import Iterator

TEXT_LIMIT = 32 << 20  # bytes of one unpacked chunk; Photoshop's list of a document's ancestors runs to megabytes
_SIGNATURE_BYTES = 8
_METADATA = (b"tEXt", b"zTXt", b"iTXt", b"iCCP", b"eXIf", b"tIME", b"pHYs")
_SMALL = 1 << 20  # bytes; in a file that failed to open, no more of a chunk is unpacked


def find_chunk(content: bytes, name: bytes) -> bytes | None:
    return next((bytes(chunk[8:-4]) for chunk in _chunks(content) if chunk[4:8] == name), None)


def without_bad_metadata(content: bytes) -> bytes:
    """Drops metadata that fails its checksum, or unpacks to too much, alone or with the rest."""
    room = {True: TEXT_LIMIT // 2, False: TEXT_LIMIT // 2}  # by whether it is packed, so that bombs spare plain text

    def is_bad(chunk: memoryview) -> bool:
        if chunk[4:8] not in _METADATA:
            return False
        packed = _packed_part(chunk)
        if room[bool(packed)] < 0 or zlib.crc32(chunk[4:-4]).to_bytes(4) != chunk[-4:]:
            return True
        try:
            size = len(zlib.decompressobj().decompress(packed, _SMALL + 1)) if packed else len(chunk)
        except zlib.error:
            size = _SMALL + 1
        room[bool(packed)] -= min(size, _SMALL)
        return size > _SMALL

    return b"".join([content[:_SIGNATURE_BYTES], *(chunk for chunk in _chunks(content) if not is_bad(chunk))])


def _packed_part(chunk: memoryview) -> bytes:
    name, after_keyword = chunk[4:8], bytes(chunk[8:-4]).partition(b"\0")[2]
    if name == b"iTXt":  # a flag, the method, the language and the keyword's translation come first
        return after_keyword[2:].split(b"\0", 2)[-1] if any(after_keyword[:1]) else b""
    return after_keyword[1:] if name in (b"zTXt", b"iCCP") else b""


def _chunks(content: bytes) -> Iterator[memoryview]:
    """Each with its length, name and checksum."""
    place = _SIGNATURE_BYTES
    while (name := content[place + 4 : place + 8]).isalpha():
        end = place + 12 + int.from_bytes(content[place : place + 4])
        yield memoryview(content)[place:end]
        place = len(content) if name == b"IEND" else end
