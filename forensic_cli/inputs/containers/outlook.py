"""Microsoft's compound files: Outlook's .msg (MS-OXMSG), and objects that Office embeds."""

import io
import re
from collections.abc import Iterator
from functools import partial
from typing import IO

import olefile

from forensic_cli.inputs.containers.entries import Entry, Opened, Unreadable
from forensic_cli.inputs.containers.formats import OLE
from forensic_cli.inputs.containers.mail import LONGEST_FACT

_PROPERTY, _ATTACHMENT = "__substg1.0_", "__attach_version1.0_"
_DATA, _MESSAGE = _PROPERTY + "37010102", _PROPERTY + "3701000D"
_NAMES = ("3707", "3704", "3001")  # the long one, the short one, and the one that is displayed
_FACTS = {"from": "0C1A", "subject": "0037"}
_TEXT_TYPES = {"001F": "utf-16-le", "001E": "cp1252"}
_PACKAGE = "\x01Ole10Native"
# A package's size and flags, its label, its path, two numbers and a temporary path, and then its content's size.
_PACKAGED = re.compile(rb".{6}([^\0]*)\0[^\0]*\0.{8}[^\0]*\0(.{4})", re.DOTALL)


def open_compound(file: IO[bytes]) -> Opened:
    ole = olefile.OleFileIO(file)
    if ole.exists("EncryptedPackage"):
        raise Unreadable("encrypted Office file: save a copy without its password")
    if not any(path[0].startswith((_PROPERTY, _ATTACHMENT, "__properties")) for path in ole.listdir()):
        return Opened(OLE, _embedded(ole, []))
    facts = {key: text[:LONGEST_FACT] for key, tag in _FACTS.items() if (text := _text(ole, [], tag))}
    return Opened("Outlook message", _attachments(ole), facts)


def _attachments(ole: olefile.OleFileIO) -> Iterator[Entry]:
    """A forwarded message is no file of its own, so it appears as a folder."""
    for path in ole.listdir(storages=True):
        if path[-1] in (_DATA, _MESSAGE):
            holders = [path[: end + 1] for end, part in enumerate(path) if part.startswith(_ATTACHMENT)]
            name = "/".join(_name(ole, holder) for holder in holders)
            if path[-1] == _DATA:
                yield Entry(name, partial(_stream, ole, path), ole.get_size(path))
            else:
                yield from _embedded(ole, path, f"{name}/")
    if ole.parsing_issues:
        _require_whole(ole)


def _embedded(ole: olefile.OleFileIO, storage: list[str], prefix: str = "") -> Iterator[Entry]:
    for name in ("CONTENTS", "Package", _PACKAGE):
        if not ole.exists(path := [*storage, name]):
            continue
        content = _stream(ole, path).read()
        if name == _PACKAGE and (found := _PACKAGED.match(content)):
            name, content = found[1].decode("cp1252", "replace"), content[found.end() :]
            content = content[: int.from_bytes(found[2], "little")]
        yield Entry.of(prefix + name, content)


def _stream(ole: olefile.OleFileIO, path: list[str]) -> IO[bytes]:
    content = ole.openstream(path).read()
    if len(content) < ole.get_size(path):
        raise Unreadable("damaged: its container ends within it")
    return io.BytesIO(content)


def _require_whole(ole: olefile.OleFileIO) -> None:
    # Other issues are quirks of writers, and cost nothing.
    if any(re.search("incomplete|out of range|less than", message) for _, message in ole.parsing_issues):
        raise Unreadable("damaged Outlook message: it is cut short, so attachments may be lost")


def _name(ole: olefile.OleFileIO, attachment: list[str]) -> str:
    return next(filter(None, (_text(ole, attachment, tag) for tag in _NAMES)), "attachment").replace("/", "-")


def _text(ole: olefile.OleFileIO, storage: list[str], tag: str) -> str:
    for kind, encoding in _TEXT_TYPES.items():
        if ole.exists(path := [*storage, _PROPERTY + tag + kind]):
            return ole.openstream(path).read().decode(encoding, "replace").rstrip("\0")
    return ""
