"""TIFF's directories. Most camera RAW files are TIFFs that begin with a small preview, which Pillow would show."""

import hashlib
import io
import struct
import warnings
from collections.abc import Iterator
from typing import NamedTuple

from PIL.ExifTags import Base
from PIL.TiffImagePlugin import ImageFileDirectory_v2 as Directory

from forensic_cli.errors import ImageError
from forensic_cli.imaging.formats import FLOAT_TIFF, RAW_REFUSAL

MOST_PAGES = 10_000
_SENSOR_DATA = (32803, 34892)  # photometric interpretations: a colour filter array, and linear raw
_MAKERS_COMPRESSIONS = (262, 32767, 32769, 32770, 32772, 34713, 65000, 65535)
_FLOAT = 3


class Pages(NamedTuple):
    main: int  # the first that is no preview, counted from 0
    total: int
    damage: str | None
    later: list[int]  # the other pages that are whole, and no previews or masks


def survey(content: bytes) -> Pages:
    """Raises ImageError for RAW, and for other files whose picture we cannot read."""
    pages = list(_chain(content))
    nested = (_directory(content, place) for page in pages[:4] for place in _numbers(page, Base.SubIFDs)[:8])
    if any(_is_raw(directory) for directory in (*pages, *nested)):
        raise ImageError(RAW_REFUSAL)
    main = next((index for index, page in enumerate(pages) if not _is_preview(page)), None)
    if main is None and pages and (Base.SubIFDs in pages[0] or pages[-1].next):
        raise ImageError("only a preview can be read, as in a camera RAW file: export the picture as TIFF or JPEG")
    main = main or 0
    if pages and _FLOAT in _numbers(pages[main], Base.SampleFormat):
        raise ImageError(FLOAT_TIFF)
    lost = next((index for index, page in enumerate(pages) if index > main and not _is_whole(page, content)), None)
    damage = lost and f"The file is cut short or damaged from page {lost + 1}; page {main + 1} is whole."
    later = [index for index, page in enumerate(pages) if index > main and _is_page(page) and _is_whole(page, content)]
    return Pages(main, len(pages), damage or None, later)


def goes_on(path: str) -> bool:
    """Whether the first directory names a second. Only that much is read."""
    try:
        with open(path, "rb") as file, warnings.catch_warnings(action="ignore"):
            directory = _header(file.read(16))
            file.seek(directory.next)
            directory.next = 0
            directory.load(file)
            return bool(directory.next)
    except (OSError, ValueError, OverflowError, SyntaxError, struct.error):  # the loader will say what is wrong
        return False


def page_hash(page: Directory, content: bytes) -> str:
    """SHA-256 of its strips or tiles as they are stored."""
    digest = hashlib.sha256()
    for start, length in _pieces(page):
        digest.update(memoryview(content)[start : start + length])
    return digest.hexdigest()


def _chain(content: bytes) -> Iterator[Directory]:
    """A page that is announced but missing comes as an empty directory."""
    seen: set[int] = set()
    place = _header(content).next
    while place and place not in seen and len(seen) < MOST_PAGES:
        seen.add(place)
        yield (page := _directory(content, place))
        place = page.next


def _header(content: bytes) -> Directory:
    return Directory(content[: 16 if content[2:3] == b"+" else 8])


def _directory(content: bytes, place: int) -> Directory:
    directory, file = _header(content), io.BytesIO(content)
    directory.next = 0
    file.seek(min(place, len(content)))
    directory.load(file)
    return directory


def _numbers(directory: Directory, tag: int) -> list[int]:
    values = directory.get(tag)
    return [value for value in (values if isinstance(values, tuple) else [values]) if isinstance(value, int)]


def _is_raw(directory: Directory) -> bool:
    return (
        Base.DNGVersion in directory
        or directory.get(Base.PhotometricInterpretation) in _SENSOR_DATA
        or directory.get(Base.Compression) in _MAKERS_COMPRESSIONS
    )


def _is_preview(page: Directory) -> bool:
    return any(flags & 1 for flags in _numbers(page, Base.NewSubfileType))


def _is_page(page: Directory) -> bool:
    return bool(_pieces(page)) and not any(flags & 5 for flags in _numbers(page, Base.NewSubfileType))


def _pieces(page: Directory) -> list[tuple[int, int]]:
    starts = _numbers(page, Base.StripOffsets) or _numbers(page, Base.TileOffsets)
    lengths = _numbers(page, Base.StripByteCounts) or _numbers(page, Base.TileByteCounts)
    return list(zip(starts, lengths or [0] * len(starts), strict=False))


def _is_whole(page: Directory, content: bytes) -> bool:
    if not (pieces := _pieces(page)):
        return Base.JpegIFOffset in page  # an EXIF thumbnail
    return all(start + length <= len(content) for start, length in pieces)
