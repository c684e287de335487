"""Text in the lowest bit of the alpha channel, where NovelAI and an add-on to A1111 keep a copy of their settings."""

import zlib

import numpy as np
from PIL import Image

LIMIT = 1 << 20  # bytes, packed or not
_PLAIN, _PACKED = b"stealth_pnginfo", b"stealth_pngcomp"
_HEAD = len(_PLAIN) + 4  # then the length in bits


def hidden_text(image: Image.Image) -> str:
    if image.mode != "RGBA" or image.format not in ("PNG", "WEBP"):
        return ""
    head = _first_bytes(image, _HEAD)
    size = int.from_bytes(head[len(_PLAIN) :]) // 8
    if not head.startswith((_PLAIN, _PACKED)) or size > LIMIT:
        return ""
    body = _first_bytes(image, _HEAD + size)[_HEAD:]
    try:
        body = zlib.decompressobj(wbits=31).decompress(body, LIMIT) if head.startswith(_PACKED) else body
    except zlib.error:
        return ""
    return body.decode(errors="replace")


def _first_bytes(image: Image.Image, count: int) -> bytes:
    """The bits run down each column in turn."""
    rows, columns = min(image.height, 8 * count), min(image.width, -(-8 * count // image.height))
    alpha = np.asarray(image.crop((0, 0, columns, rows)).getchannel("A"))
    return np.packbits(alpha.T.ravel()[: 8 * count] & 1).tobytes()
