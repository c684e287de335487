"""Recognising containers, and naming what is neither one nor a picture."""

import re
from pathlib import PurePath

from forensic_cli.imaging.formats import sniff

HEAD = 1024  # bytes
PDF, ZIP, MAIL, OLE = "PDF", "ZIP", "e-mail", "OLE"
NO_PICTURES = "it holds no picture to analyse"

_MAIL_HEADERS = (
    rb"received|return-path|delivered-to|mime-version|message-id|dkim-signature|authentication-results|arc-seal"
    rb"|from|to|date|subject|content-type|x-[\w-]+"
)
_SIGNATURES = {
    ZIP: rb"(PK\x07\x08|PK00)?PK(\x03\x04|\x05\x06)",
    OLE: rb"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1",
    MAIL: rb"(?i)(\xef\xbb\xbf)?\s*(From [^\r\n]*\d\d:\d\d[^\r\n]*\r?\n)?(%b): ?[^\r\n]*\r?\n([ \t]|[\w-]+:)"
    % _MAIL_HEADERS,
    PDF: rb"(\xef\xbb\xbf)?\s*%PDF-\d",
}
_SUFFIXES = {".pdf": PDF, ".eml": MAIL, ".msg": OLE} | dict.fromkeys((".zip", ".docx", ".xlsx", ".pptx"), ZIP)
_UNREAD = {
    r"7z|rar|tar|t?gz|bz2|xz|zst": "an archive of a kind that is not read: unpack it first",
    r"doc|xls|ppt|rtf": "an old Office format, which is not read: save it as .docx, .xlsx or .pptx",
    r"pst|ost|tnef": "an Outlook store, which is not read: save its messages as .msg or .eml",
    r"emf|wmf|emz|svg|eps": "a drawing, which is not read: export it as PNG",
    r"mp4|mov|avi|mkv|webm|3gp": "a video, which is not read",
}


def container_format(name: str, head: bytes) -> str | None:
    """By content. Failing that by suffix, so that a broken one gets reported."""
    if sniff(head):
        return None
    found = next((format_ for format_, pattern in _SIGNATURES.items() if re.match(pattern, head)), None)
    path = PurePath(name)
    # macOS and Office leave these beside documents, with the document's suffix.
    return found or (None if path.name.startswith(("._", "~$")) else _SUFFIXES.get(path.suffix.lower()))


def head_of(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read(HEAD)
    except OSError:  # whoever opens it next reports that
        return b""


def why_skipped(name: str, otherwise: str = "not a picture") -> str:
    suffix = PurePath(name).suffix.lower()[1:]
    return next((why for suffixes, why in _UNREAD.items() if re.fullmatch(suffixes, suffix)), otherwise)
