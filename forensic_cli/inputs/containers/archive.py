"""ZIP, and the Office files that are one."""

import io
import re
import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import IO

from forensic_cli.errors import reason
from forensic_cli.imaging.loader import FILE_LIMIT
from forensic_cli.inputs.containers.entries import MOST_MEMBERS, TOO_MANY, Entry, Opened, Unreadable
from forensic_cli.inputs.containers.formats import ZIP

_OFFICE = {"word/document.xml": "Word", "xl/workbook.xml": "Excel", "ppt/presentation.xml": "PowerPoint"}
_PREVIEWS = ("docProps/thumbnail.", "Thumbnails/thumbnail.", "__MACOSX/")
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)
_ENCRYPTED, _SIZE_FOLLOWS, _UTF8 = 0x1, 0x8, 0x800
_HEADER, _MEMBER = struct.Struct("<4s2xHH8xI4xHH"), b"PK\x03\x04"
_CHUNK = 1 << 16


def open_zip(file: IO[bytes]) -> Opened:
    _require_few(file)
    file.seek(0)
    begins_with_member = file.read(4) == _MEMBER
    try:
        archive = zipfile.ZipFile(file)
        members = archive.infolist()
        # In a file that is cut short, the last list may be that of a ZIP within it.
        if begins_with_member and min((member.header_offset for member in members), default=1):
            raise zipfile.BadZipFile
    except (zipfile.BadZipFile, ValueError, NotImplementedError):
        return Opened(ZIP, _salvaged(file))
    names = set(archive.namelist())
    format_ = next((_OFFICE[name] for name in _OFFICE if name in names), ZIP)
    is_document = "[Content_Types].xml" in names or {"mimetype", "content.xml"} <= names
    return Opened(format_, _entries(archive, is_document))


def _entries(archive: zipfile.ZipFile, is_document: bool) -> Iterator[Entry]:
    for member in archive.infolist():
        name = member.filename if member.flag_bits & _UTF8 else _spelt(member.filename)
        is_markup = is_document and name.endswith((".xml", ".rels"))
        if not (is_markup or name.endswith(("/", "\\")) or name.startswith(_PREVIEWS)):
            is_part = is_document and not re.search("/(media|embeddings)/", name)
            yield Entry(name, partial(_open, archive, member), member.file_size, is_part)


def _open(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    if member.flag_bits & _ENCRYPTED:
        raise Unreadable("encrypted: unpack it with its password")
    if member.compress_type not in _METHODS:
        method = zipfile.compressor_names.get(member.compress_type, member.compress_type)  # type: ignore[attr-defined]
        raise Unreadable(f"compressed by a method that is not read ({method}): unpack it first")
    return archive.open(member)


def _spelt(name: str) -> str:
    """macOS writes UTF-8 without saying so."""
    with suppress(UnicodeError):
        return name.encode("cp437").decode()
    return name


def _require_few(file: IO[bytes]) -> None:
    """Before the list is read, which takes a gigabyte for two million names."""
    file.seek(max(0, file.seek(0, io.SEEK_END) - 2 * _CHUNK))
    counts = re.findall(rb"PK\x06\x06.{28}(.{8}).{16}PK\x06\x07", file.read(), re.DOTALL)
    if counts and int.from_bytes(counts[-1], "little") > MOST_MEMBERS:
        raise Unreadable(TOO_MANY)


def _salvaged(file: IO[bytes]) -> Iterator[Entry]:
    """Without the list at its end, members are found by their own headers, as far as those follow each other."""
    place, cause = 0, "its list of members is missing or broken"
    try:
        while file.seek(place) >= 0 and len(head := file.read(_HEADER.size)) == _HEADER.size:
            signature, flags, method, size, name_length, extra_length = _HEADER.unpack(head)
            if signature != _MEMBER or flags & _ENCRYPTED or size > FILE_LIMIT:
                break
            name = _spelt(file.read(name_length).decode("cp437"))
            file.seek(extra_length, io.SEEK_CUR)
            if method == zipfile.ZIP_DEFLATED:
                content = _inflated(file)
            elif method != zipfile.ZIP_STORED or len(content := file.read(size)) < size:
                break
            place = file.tell()
            if flags & _SIZE_FOLLOWS:
                place += max(0, file.read(32).find(_MEMBER))
            if not name.endswith("/") and not name.startswith(_PREVIEWS):
                yield Entry.of(name, content)
    except (zlib.error, EOFError) as error:
        cause = reason(error)
    raise Unreadable(f"damaged ZIP: {cause}" + "; later members may be lost" * bool(place))


def _inflated(file: IO[bytes]) -> bytes:
    inflater, content = zlib.decompressobj(-zlib.MAX_WBITS), io.BytesIO()
    start = file.tell()
    while not inflater.eof:
        if not (chunk := file.read(_CHUNK)):
            raise EOFError("it is cut short")
        content.write(inflater.decompress(chunk))
        if content.tell() > min(FILE_LIMIT, FILE_LIMIT // 10 + 100 * (file.tell() - start)):
            raise EOFError("its list of members is missing, and one expands too far")
    file.seek(-len(inflater.unused_data), io.SEEK_CUR)
    return content.getvalue()
